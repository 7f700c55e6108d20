"""JSON as `json.dumps(indent=2)` writes it. Before Python 3.14 an indent keeps that function from its fast encoder."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cache
from typing import Any

_SCALARS = frozenset({str, int, float, bool})


def indented(value: Any, margin: str = "\n") -> str:
    if not value or not isinstance(value, dict | list | tuple):
        return _on_lines(margin)(value)
    inner = margin + "  "
    if _SCALARS.issuperset(map(type, filter(None, value.values() if isinstance(value, dict) else value))):
        body = _on_lines(inner)(value)[1:-1]
    elif isinstance(value, dict):
        body = f",{inner}".join([f"{json.dumps(str(key))}: {indented(each, inner)}" for key, each in value.items()])
    else:
        body = f",{inner}".join([indented(each, inner) for each in value])
    return f"{{{inner}{body}{margin}}}" if isinstance(value, dict) else f"[{inner}{body}{margin}]"


@cache
def _on_lines(margin: str) -> Callable[[Any], str]:
    """Writes a list or a dict that holds no other, with each member on a line of its own."""
    return json.JSONEncoder(separators=(f",{margin}", ": "), check_circular=False).encode
