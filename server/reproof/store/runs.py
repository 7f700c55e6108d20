"""The records of `reproduce` and `prove`: one JSON file for each command, in the project's state folder."""

from __future__ import annotations

import json
import os
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from reproof import __version__
from reproof.model.errors import cause_of
from reproof.model.runs import Record
from reproof.store.state import make_private, write_whole

FORMAT_VERSION = 1


class RecordError(Exception):
    """A record is damaged, or comes from a later release."""


def save(path: str, record: Record) -> None:
    make_private(os.path.dirname(path))
    document = {"format_version": FORMAT_VERSION, "reproof_version": __version__, **to_json(record)}
    write_whole(path, json.dumps(document).encode(), durable=True)


def load(path: str) -> Record:
    try:
        with open(path, "rb") as file:
            document = json.load(file)
        if document["format_version"] > FORMAT_VERSION:
            raise RecordError("a later release of reproof wrote it")
        record: Record = _from_json(Record, document)
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise RecordError(cause_of(error)) from None
    return record


def to_json(value: Any) -> Any:
    """A value of the model as objects and arrays."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    return [to_json(item) for item in value] if isinstance(value, tuple) else value


def _from_json(kind: Any, value: Any) -> Any:
    """The reverse of `to_json`. An absent key takes its default, which is how records of earlier releases open."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return None if value is None else _from_json(next(one for one in arguments if one is not NoneType), value)
    if origin is Literal and value in arguments:
        return value
    if origin is tuple and isinstance(value, list):
        return tuple(_from_json(arguments[0], item) for item in value)
    if origin is dict and isinstance(value, dict):
        return {key: _from_json(arguments[1], item) for key, item in value.items()}
    if hasattr(kind, "_fields") and isinstance(value, dict):
        return kind(**{name: _from_json(hint, value[name]) for name, hint in _fields(kind).items() if name in value})
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    raise TypeError(f"{type(value).__name__} where {getattr(kind, '__name__', kind)} belongs")


@cache
def _fields(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)
