"""One way to walk TOML, YAML and JSON, with a span for every key and value."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from reproof.model.text import Span, Text


class InvalidSyntaxError(Exception):
    """The text does not parse. A reader may let this escape: the file then gets RC011 and a coverage gap."""

    def __init__(self, at: Span, syntax: str, detail: str) -> None:
        super().__init__(f"{at}: not valid {syntax}: {detail}")
        self.at = at
        self.syntax = syntax
        self.detail = detail


class Node:
    """A value in a document. This base class is the absent value, which is false.

    Asking a node for what it is not gives nothing and never raises, so `root["a"]["b"].strings()` is safe on any input.
    """

    data: Any = None
    """The plain value of a scalar. For TOML and JSON, that of a table or list as well."""
    is_mapping = False
    is_list = False
    is_plain = False
    """Whether this is a YAML scalar with no quotes and no tag."""

    def __bool__(self) -> bool:
        return type(self) is not Node

    def __getitem__(self, key: str) -> Node:
        return next((node for name, node in self.items() if name == key), ABSENT)

    def __contains__(self, key: str) -> bool:
        return bool(self[key])

    __iter__ = None

    def items(self) -> Iterator[tuple[str, Node]]:
        return iter(())

    def elements(self) -> Iterator[Node]:
        return iter(())

    def strings(self) -> Iterator[Node]:
        """This node if it is a string, or the strings of this list."""
        return (node for node in (self, *self.elements()) if isinstance(node.data, str))

    def walk(self) -> Iterator[tuple[str, Node]]:
        """Every node below this one, with its key or, in a list, the list's key."""
        pending = [("", self)]
        seen = set()
        while pending:
            key, node = pending.pop()
            if node is not self:
                yield key, node
            if (identity := node.identity) is None or identity not in seen:
                seen.add(identity)
                pending += reversed([*node.items(), *((key, element) for element in node.elements())])

    @property
    def identity(self) -> int | None:
        """What YAML aliases of one value have in common."""
        return None

    @property
    def string(self) -> str:
        """The value of a string, else the empty string. Every YAML scalar but null is a string, as written."""
        return self.data if isinstance(self.data, str) else ""

    @property
    def text(self) -> Text:
        """The string's value, whose spans land between the quotes."""
        raise LookupError("an absent value has no text")

    @property
    def at(self) -> Span:
        """The value as written, with its quotes."""
        raise LookupError("an absent value has no place")

    @property
    def key_at(self) -> Span:
        """The key that leads to this value, or the value itself where there is none."""
        return self.at


ABSENT = Node()


class DataNode(Node):
    """A node over the dicts and lists that a parser gave. A subclass knows where they are written."""

    def __init__(self, data: Any) -> None:
        self.data = data
        self.is_mapping = isinstance(data, dict)
        self.is_list = isinstance(data, list)

    def __getitem__(self, key: str) -> Node:
        return self._child(key) if self.is_mapping and key in self.data else ABSENT

    def items(self) -> Iterator[tuple[str, Node]]:
        return ((key, self._child(key)) for key in (self.data if self.is_mapping else ()))

    def elements(self) -> Iterator[Node]:
        return map(self._child, range(len(self.data) if self.is_list else 0))

    def _child(self, step: str | int) -> Node:
        raise NotImplementedError
