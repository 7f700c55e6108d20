"""A skim of every module and notebook for the drift rules: short tuples of floats, and the names defined."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from math import isfinite

from reproof.model import paths
from reproof.model.facts.reuse import FloatTuple, TopLevelNames
from reproof.model.text import Source, Text
from reproof.reuse import lexer

_LONGEST_TUPLE = 8
_MOST_ROWS = 6
_LONGEST_LABEL = 80

# Drift is only told in a value with three digits of its own, and few files have one beside another number.
_TRIGGER = re.compile(r"\.(?:\d\d|(?<=\d\d\.)\d)[\d_eE+-]*+(?:\s*+,\s*+(?:[-+.\d]|#)|(?<=\d{3})\s*+[\])])")
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_TUPLE = re.compile(rf"[\[(](?<![\w\])].)\s*+({_NUMBER}(?:\s*+,\s*+{_NUMBER}){{1,{_LONGEST_TUPLE - 1}}})[\s,]*+[\])]")
_TOP_LEVEL_NAME = re.compile(r"\n(?:def|class|async def) +(\w+)")


def read(source: Source) -> Iterator[FloatTuple | TopLevelNames]:
    if paths.is_test(source.path):
        return
    names: list[str] = []
    for code in lexer.code_of(source):
        names += _TOP_LEVEL_NAME.findall("\n" + code.text)
        if _TRIGGER.search(code.text):
            yield from _float_tuples(code)
    if names:
        yield TopLevelNames(source.path, frozenset(map(zlib.crc32, map(str.encode, names))))


def _float_tuples(code: Text) -> Iterator[FloatTuple]:
    for run in _runs(lexer.blanked(code.text)):
        rows = [tuple(map(float, found[1].split(","))) for found in run]
        if len(set(rows)) > _MOST_ROWS:
            continue
        for found, values in zip(run, rows, strict=True):
            if found[1].count(".") * 2 > len(values) and all(map(isfinite, values)):
                yield FloatTuple(code.span(*found.span()), values)


def _runs(blank: str) -> Iterator[list[re.Match[str]]]:
    """Tuples of numbers, with those that follow one another like the rows of a table together."""
    run: list[re.Match[str]] = []
    for found in _TUPLE.finditer(blank):
        if run and not _is_next_row(blank[run[-1].end() : found.start()]):
            yield run
            run = []
        run.append(found)
    yield run


def _is_next_row(between: str) -> bool:
    """Rows are items of one collection, so a comma ends the line of each."""
    lines = [line for line in map(str.strip, between.split("\n")) if line]
    return 0 < len(lines) <= 2 and "," in lines[0] and sum(map(len, lines)) <= _LONGEST_LABEL
