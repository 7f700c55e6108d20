"""The lines that a value can come from. A long script that only saves a file need not be parsed whole to name it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

from reproof.model.patterns import regex
from reproof.readers.python_tokens import INLINE, Logical, logical_lines
from reproof.syntax.skim import occurrences

# These two find all that they should, and some more.
_VARIABLE = regex(r"""(?<![\w.])[^\W\d]\w*+(?![("'])""")
_MAY_BE_BOUND = regex(r"""(?<![\w.])(\w++)(?![.(\["'])[\s\\]*+([:=]?)""")
_CLAUSES = ("else", "elif", "except", "finally", "case")
_MOST_NAMES = 50


def lines_behind(text: str, calls: Iterable[int], values: Iterable[int]) -> list[tuple[int, int]] | None:
    """The lines with some calls, those that may bind a variable in `values`, and the headers above them all.

    `values` are the offsets where arguments of the calls start. None if it is as well to parse everything.
    """
    lines = [*logical_lines(text)]
    starts = [start for _, start, _ in lines]
    if not lines or any(indent == INLINE for indent, _, _ in lines):
        return None

    def line_at(offset: int) -> int:
        return max(bisect_right(starts, offset) - 1, 0)

    kept = set(map(line_at, calls))
    pending = [name for at in values for name in _VARIABLE.findall(lines[line_at(at)][2], at - starts[line_at(at)])]
    followed: set[str] = set()
    while pending and len(followed) < _MOST_NAMES:
        if (name := pending.pop()) not in followed:
            followed.add(name)
            assigning: set[int] = set()
            for at in occurrences(text, name):
                if (found := _MAY_BE_BOUND.match(text, at)) and found[1] == name:
                    kept.add(line_at(at))
                    assigning.update([line_at(at)] if found[2] else ())
            pending += (name for number in assigning for name in _VARIABLE.findall(lines[number][2]))
    return None if pending else [_range_of(text, line) for line in _with_headers(lines, kept)]


def _with_headers(lines: list[Logical], kept: set[int]) -> list[Logical]:
    found = []
    # The next line up that is indented by less than one of these is needed: a header, or the clause before another.
    wanted: list[int] = []
    for number in reversed(range(len(lines))):
        indent, _, code = lines[number]
        is_header = bool(wanted) and indent < wanted[-1]
        # A `try` is not valid without its handler.
        if is_header or number in kept or code.startswith(("except", "finally")):
            found.append(lines[number])
            while wanted and indent < wanted[-1]:
                wanted.pop()
            wanted.append(indent + code.startswith(_CLAUSES))
    return found[::-1]


def _range_of(text: str, line: Logical) -> tuple[int, int]:
    _, start, code = line
    return text.rfind("\n", 0, start) + 1, text.find("\n", start + len(code)) + 1 or len(text)
