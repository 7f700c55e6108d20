"""TOML: tomli gives values and errors, and tree-sitter the ranges, once one is asked for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import tomli

from reproof.model import limits
from reproof.model.errors import UnreadableError
from reproof.model.text import Span, Text
from reproof.syntax.tree import ABSENT, InvalidSyntaxError, Node

if TYPE_CHECKING:
    import tree_sitter

Route = tuple[str | int, ...]
Range = tuple[int, int]


def parse(text: Text) -> Node:
    root = text.parsed.get("toml")
    if not isinstance(root, Node):
        root = text.parsed["toml"] = _parse(text)
    return root


def _parse(text: Text) -> Node:
    try:
        return _TomlNode(_Ranges(text), (), tomli.loads(text.text))
    except tomli.TOMLDecodeError as error:
        end = text.text.find("\n", error.pos)
        detail = error.msg[:1].lower() + error.msg[1:]
        raise InvalidSyntaxError(text.span(error.pos, end if end >= 0 else None), "TOML", detail) from None
    except RecursionError:
        raise UnreadableError("its TOML is nested too deeply") from None
    except ValueError as error:
        raise UnreadableError(f"its TOML holds a value that is too large: {error}"[:120]) from None


class _TomlNode(Node):
    def __init__(self, ranges: _Ranges, route: Route, data: Any) -> None:
        if len(route) > limits.NESTING:
            raise UnreadableError("its TOML is nested too deeply")
        self._ranges = ranges
        self._route = route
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
        return _TomlNode(self._ranges, (*self._route, step), self.data[step])

    @property
    def text(self) -> Text:
        source = self._ranges.text
        start, end = self._ranges.of(self._route)[1]
        raw = source.text[start:end]
        quotes = 3 if raw.startswith(('"""', "'''")) else int(raw.startswith(('"', "'")))
        return source.decoded(self.string, start + quotes, end - quotes, escapes=raw.startswith('"'))

    @property
    def at(self) -> Span:
        return self._ranges.text.span(*self._ranges.of(self._route)[1])

    @property
    def key_at(self) -> Span:
        return self._ranges.text.span(*self._ranges.of(self._route)[0])


@cache
def _language() -> tree_sitter.Language:
    import tree_sitter
    import tree_sitter_toml

    return tree_sitter.Language(tree_sitter_toml.language())


def syntax_tree(text: Text) -> tree_sitter.Node:
    import tree_sitter

    root = text.parsed.get("tree")
    if not isinstance(root, tree_sitter.Node):
        root = text.parsed["tree"] = tree_sitter.Parser(_language()).parse(text.utf8).root_node
    return root


class _Ranges:
    """The key and value range of each route. A table's value is its header."""

    def __init__(self, text: Text) -> None:
        self.text = text

    def of(self, route: Route) -> tuple[Range, Range]:
        # The grammar knows TOML 1.0, so what is newer falls back on the place of its parent.
        while route and route not in self._table:
            route = route[:-1]
        return self._table.get(route, ((0, 0), (0, 0)))

    @cached_property
    def _table(self) -> dict[Route, tuple[Range, Range]]:
        table: dict[Route, tuple[Range, Range]] = {}
        lengths: dict[Route, int] = {}
        for node in syntax_tree(self.text).named_children:
            if node.type == "pair":
                self._add_pair(table, (), node)
            elif node.type in ("table", "table_array_element"):
                header, *pairs = node.named_children
                route = self._add_header(table, lengths, header, is_array=node.type != "table")
                for pair in pairs:
                    self._add_pair(table, route, pair)
        return table

    def _add_header(
        self,
        table: dict[Route, tuple[Range, Range]],
        lengths: dict[Route, int],
        header: tree_sitter.Node,
        *,
        is_array: bool,
    ) -> Route:
        route: Route = ()
        place = self._range(header), self._range(header)
        names = self._names(header)
        for number, name in enumerate(names, 1):
            route = (*route, name)
            table.setdefault(route, place)
            if is_array and number == len(names):
                lengths[route] = lengths.get(route, 0) + 1
            if route in lengths:
                route = (*route, lengths[route] - 1)
        table[route] = place
        return route

    def _add_pair(self, table: dict[Route, tuple[Range, Range]], route: Route, pair: tree_sitter.Node) -> None:
        parts = [child for child in pair.named_children if child.type != "comment"]
        if pair.type != "pair" or len(parts) != 2:
            return
        key = self._range(parts[0])
        for name in self._names(parts[0]):
            route = (*route, name)
            table.setdefault(route, (key, key))
        self._add_value(table, route, key, parts[1])

    def _add_value(
        self, table: dict[Route, tuple[Range, Range]], route: Route, key: Range, value: tree_sitter.Node
    ) -> None:
        table[route] = key, self._range(value)
        if len(route) > limits.NESTING:
            return
        children = [child for child in value.named_children if child.type != "comment"]
        for number, child in enumerate(children):
            if value.type == "array":
                self._add_value(table, (*route, number), self._range(child), child)
            elif value.type == "inline_table":
                self._add_pair(table, route, child)

    def _names(self, key: tree_sitter.Node) -> list[str]:
        written = self.text.utf8[key.start_byte : key.end_byte].decode()
        if '"' not in written and "'" not in written:
            return [name.strip() for name in written.split(".")]
        try:
            nested: Any = tomli.loads(f"{written} = 0")
        except tomli.TOMLDecodeError:
            return [written]
        names = []
        while isinstance(nested, dict):
            ((name, nested),) = nested.items()
            names.append(name)
        return names

    def _range(self, node: tree_sitter.Node) -> Range:
        return self.text.offset_of_byte(node.start_byte), self.text.offset_of_byte(node.end_byte)
