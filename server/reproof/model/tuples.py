"""`typing.NamedTuple`, less what it costs to define one.

The standard one compiles a constructor and each annotation of every class, and a scan loads about 150 classes. Here
all with the same number of fields share one compiled constructor, which makes a definition much cheaper.
"""

from __future__ import annotations

import copyreg
from collections import namedtuple
from collections.abc import Iterable
from functools import cache
from operator import attrgetter
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, Self

_POSITIONS = [f"at{position}" for position in range(32)]
# A field's getter knows only its position, so it works on any tuple.
_Positions = namedtuple("_Positions", _POSITIONS)  # type: ignore[misc]
_GETTERS = [getattr(_Positions, name) for name in _POSITIONS]
_SCOPE = {"new": tuple.__new__}
# A cold scan pickles thousands of these tuples, and this runs no Python code.
_REDUCE = attrgetter("__class__", "_plain")


@cache
def _constructor(count: int) -> CodeType:
    names = "".join(f"{name}, " for name in _POSITIONS[:count])
    code: CodeType = eval(f"lambda cls, {names}: new(cls, ({names}))").__code__
    return code


class _Definer(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> _Definer:
        kind: Any = super().__new__(cls, name, bases, {"__slots__": (), **body})
        if fields := tuple(kind.__annotations__):
            defaults = {field: body[field] for field in fields if field in body}
            if tuple(defaults) != fields[len(fields) - len(defaults) :]:
                raise TypeError(f"a field of {name} has no default, and follows one that has")
            code = _constructor(len(fields)).replace(co_varnames=("_cls", *fields), co_qualname=name)
            kind.__new__ = staticmethod(FunctionType(code, _SCOPE, "__new__", tuple(defaults.values())))
            kind._fields = kind.__match_args__ = fields  # type: ignore[misc]
            for position, field in enumerate(fields):
                setattr(kind, field, _GETTERS[position])
            copyreg.pickle(kind, _REDUCE)
        return kind  # type: ignore[no-any-return]


class _NamedTuple(tuple[Any, ...], metaclass=_Definer):
    if TYPE_CHECKING:
        _fields: tuple[str, ...]

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Self:
        return cls(*values)

    def _replace(self, /, **changes: Any) -> Self:
        changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
        if changes:
            raise TypeError(f"{type(self).__name__} has no field {next(iter(changes))!r}")
        return changed

    __replace__ = _replace

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    _plain = property(tuple)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"


if TYPE_CHECKING:
    from typing import NamedTuple
else:
    NamedTuple = _NamedTuple

__all__ = ["NamedTuple"]
