"""Patterns that were compiled when the package was built, since `re`'s compiler takes a tenth of a short scan.

`re` has no public way to store a compiled pattern, so this uses its private parts. A pattern is stored only if it comes
back equal to what `re.compile` gives. For any other, and under any other version of Python, `re.compile` is used.
"""

from __future__ import annotations

import marshal
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

# A pattern's source and flags.
Written = tuple[str | bytes, int]

_INTERNALS: Any = re
_ENGINE = getattr(getattr(re, "_constants", None), "MAGIC", 0)

NAME = f"patterns.{sys.implementation.cache_tag}-{_ENGINE}.bin"
PATH = os.path.join(os.path.dirname(os.path.dirname(__file__)), NAME)


def compiled(source: str | bytes, flags: int) -> re.Pattern[Any]:
    stored = _table().get((source, flags))
    return (stored and _restored(source, stored)) or re.compile(source, flags)


def table_of(patterns: Iterable[Written]) -> bytes:
    """What the file at `PATH` is to hold."""
    table = {}
    for source, flags in patterns:
        with suppress(Exception):
            stored = _stored(source, flags)
            if _restored(source, stored) == re.compile(source, flags):
                table[source, int(flags)] = stored
    return marshal.dumps(table)


@cache
def _table() -> dict[Written, bytes]:
    try:
        with open(PATH, "rb") as file:
            return dict(marshal.loads(file.read()))
    except (OSError, EOFError, ValueError, TypeError):
        return {}


def _stored(source: str | bytes, flags: int) -> bytes:
    tree = _INTERNALS._parser.parse(source, int(flags))
    code = [*map(int, _INTERNALS._compiler._code(tree, int(flags)))]
    numbers = tree.state.groupdict
    names = {number: name for name, number in numbers.items()}
    groups = tree.state.groups
    return marshal.dumps((int(flags | tree.state.flags), code, groups - 1, numbers, (*map(names.get, range(groups)),)))


def _restored(source: str | bytes, stored: bytes) -> re.Pattern[Any] | None:
    try:
        pattern: re.Pattern[Any] = _INTERNALS._compiler._sre.compile(source, *marshal.loads(stored))
    except Exception:
        return None
    return pattern
