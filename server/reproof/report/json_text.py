"""JSON as `json.dumps(indent=2)` writes it. Before Python 3.14 an indent keeps that function from its fast encoder."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby
from typing import Any

_SCALARS = frozenset({str, int, float, bool})
_one_line = json.JSONEncoder().encode


def indented(value: Any, margin: str = "\n") -> str:
    if not value or not isinstance(value, (dict, list, tuple)):
        return str(value) if type(value) is int else _one_line(value)
    inner = margin + "  "
    if _is_flat(value.values() if isinstance(value, dict) else value):
        members = [_on_lines(inner)(value)[1:-1]]
    elif isinstance(value, dict):
        members = [f"{_one_line(str(key))}: {indented(each, inner)}" for key, each in value.items()]
    else:
        members = []
        for are_records, group in groupby(value, _is_record):
            run = list(group)
            members += [_records(run, inner)] if are_records else [indented(each, inner) for each in run]
    body = f",{inner}".join(members)
    return f"{{{inner}{body}{margin}}}" if isinstance(value, dict) else f"[{inner}{body}{margin}]"


def _is_flat(members: Iterable[Any]) -> bool:
    return _SCALARS.issuperset(map(type, filter(None, members)))


def _is_record(value: Any) -> bool:
    return type(value) is dict and bool(value) and _is_flat(value.values())


def _records(records: list[dict[str, Any]], margin: str) -> str:
    """Flat dicts in one pass. No string holds a raw line end, so a brace after one starts the next dict."""
    inner = margin + "  "
    body = _on_lines(inner)(records)[2:-2].replace(f"}},{inner}{{", f"{margin}}},{margin}{{{inner}")
    return f"{{{inner}{body}{margin}}}"


@cache
def _on_lines(margin: str) -> Callable[[Any], str]:
    """Writes a list or a dict that holds no other, with each member on a line of its own."""
    return json.JSONEncoder(separators=(f",{margin}", ": "), check_circular=False).encode
