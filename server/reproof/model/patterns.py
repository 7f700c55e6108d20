"""Regular expressions that are compiled when first used. There are hundreds, and a scan needs only some."""

from __future__ import annotations

import re
from typing import AnyStr, cast


class Deferred:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern = source
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Stands in for `re.compile` at the top of a module. Call its methods; the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", Deferred(source, flags))
