"""Values of the wrong type. A node gives nothing for what it is not, so unchecked they would pass unnoticed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from reproof.model.facts.common import Gap
from reproof.syntax.tree import Node

Shape = dict[str, Any] | list[Any] | type[str]
"""A table of shapes, in which `*` stands for any key; a list, with the shape of its elements or none; or a string."""


def misfits(root: Node, shape: Shape) -> Iterator[Gap]:
    """A gap for the first value that does not have its shape. One that is absent, null or a template has any."""
    return islice(_misfits(root, shape, "the document"), 1)


def _misfits(node: Node, shape: Shape, name: str) -> Iterator[Gap]:
    if not (node.is_mapping or node.is_list or node.data is not None) or "${{" in node.string:
        return
    if isinstance(shape, dict) and node.is_mapping:
        for key, value in node.items():
            if (inner := shape.get(key, shape.get("*"))) is not None:
                yield from _misfits(value, inner, key)
    elif isinstance(shape, list) and node.is_list:
        for element in node.elements() if shape else ():
            yield from _misfits(element, shape[0], f"an entry of {name}")
    elif not (shape is str and isinstance(node.data, str)):
        wanted = "a table" if isinstance(shape, dict) else "a list" if isinstance(shape, list) else "a string"
        yield Gap(node.at.path, f"not fully read: {name} is not {wanted} (line {node.at.line})")
