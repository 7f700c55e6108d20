"""Regular expressions that are compiled when first used. There are hundreds, and a scan needs only some."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, AnyStr, cast

from reproof.model import pattern_table

_METHODS = ("search", "match", "fullmatch", "finditer", "findall", "sub", "subn", "split", "groups")


class Pattern:
    """Once compiled, it has the methods of `re.Pattern` as attributes."""

    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern = source
        self._flags = flags


class _Deferred(Pattern):
    def __getattr__(self, name: str) -> Any:
        self.compile()
        return getattr(self, name)

    def compile(self) -> None:
        compiled = pattern_table.compiled(self.pattern, self._flags)
        for name in _METHODS:
            setattr(self, name, getattr(compiled, name))
        # A class with `__getattr__` slows every use of an attribute.
        self.__class__ = Pattern  # type: ignore[assignment]


_made: list[_Deferred] = []


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Stands in for `re.compile` at the top of a module. Call its methods; the functions of `re` do not take it."""
    _made.append(_Deferred(source, flags))
    return cast("re.Pattern[AnyStr]", _made[-1])


def written() -> list[pattern_table.Written]:
    """The patterns of the modules loaded so far."""
    return [(pattern.pattern, pattern._flags) for pattern in _made]


def compile_ahead() -> Iterator[None]:
    """Compile the patterns of the modules loaded so far, with a pause after each."""
    for pattern in _made:
        _Deferred.compile(pattern)
        yield
