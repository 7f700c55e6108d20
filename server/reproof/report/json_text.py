"""JSON as `json.dumps(indent=2)` writes it. Before Python 3.14 that function takes three times as long."""

from __future__ import annotations

import json
from collections.abc import Callable
from json.encoder import encode_basestring_ascii
from typing import Any

_SCALARS: dict[type, Callable[[Any], str]] = {
    str: encode_basestring_ascii,
    int: str,
    bool: {True: "true", False: "false"}.__getitem__,
    type(None): {None: "null"}.__getitem__,
}


def indented(value: Any, margin: str = "\n") -> str:
    if not value or not isinstance(value, dict | list | tuple):
        return json.dumps(value)
    inner = margin + "  "
    members = [
        write(member) if (write := _SCALARS.get(type(member))) else indented(member, inner)
        for member in (value.values() if isinstance(value, dict) else value)
    ]
    if not isinstance(value, dict):
        return f"[{inner}{(',' + inner).join(members)}{margin}]"
    pairs = map(": ".join, zip(map(encode_basestring_ascii, map(str, value)), members, strict=True))
    return f"{{{inner}{(',' + inner).join(pairs)}{margin}}}"
