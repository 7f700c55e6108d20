"""Expressions as operations.

("constant", value)                  ("typed", type)                    ("name", name)
("attribute", of, name, site)        ("index", of, key, site)           ("slice", of, bounds, site)
("call", callee, arguments, keywords, site)                             ("spread", value, site)
("binary", operator, left, right, site)                                 ("compare", operator, left, right)
("not", value)    ("logic", is_and, left, right)    ("choose", test, yes, no)    ("blend", parts)
("format", parts, site)              ("display", type, items, site)     ("dict", pairs, site)
("collect", type, block, site)       ("yield", value, site)             ("bind", name, value, site)
("function", Function)
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from keyword import iskeyword
from sys import intern
from typing import TYPE_CHECKING, Any, ClassVar

from reproof.model.facts.flow import SITE_BITS, Block, Function, Hint, Operation, Parameter, Site
from reproof.model.patterns import regex
from reproof.model.text import Span, Text
from reproof.syntax import python

if TYPE_CHECKING:
    from tree_sitter import Node

UNKNOWN: Operation = ("typed", "")
NONE: Operation = ("constant", None)
_TEXT: Operation = ("typed", "text")
_LITERALS: dict[str, Operation] = {
    "true": ("constant", True),
    "false": ("constant", False),
    "none": NONE,
    "float": ("typed", "float"),
}
_COLLECTIONS = {"list": "list", "set": "set", "tuple": "tuple", "expression_list": "tuple"}
_COLLECTIONS |= {"pattern_list": "tuple", "tuple_pattern": "tuple", "list_pattern": "tuple"}
_COMPREHENSIONS = {"list_comprehension": "list", "generator_expression": "list"}
_COMPREHENSIONS |= {"set_comprehension": "set", "dictionary_comprehension": "dict"}
# Only what could be a key, a mode or an option's name is kept.
_SHORT_STRING = regex(r"[\w:.|+-]{0,24}")
_NAMES = regex(r"\w+(?![\w.])")
_LONGEST_DISPLAY = 64
_LONGEST_CHAIN = 200


def parts_of(node: Node) -> list[Node]:
    parts = node.named_children
    for part in parts:
        if part.is_extra:
            return [each for each in parts if not each.is_extra or each.is_error]
    return parts


def first_part(node: Node) -> Node | None:
    """Half-typed code gives nodes that have none."""
    return node.named_child(0) if node.named_child_count else None


# Equal leaves are one object, which makes a flow smaller and quicker to store.
@lru_cache(maxsize=1 << 8)
def _integer(written: str) -> Operation:
    return ("constant", int(written)) if len(written) < 12 and written.isdecimal() else ("typed", "int")


@lru_cache(maxsize=1 << 12)
def _short_string(written: str) -> Operation:
    value = written.lstrip("rRbBuUfF").strip("'\"")
    return ("constant", value) if _SHORT_STRING.fullmatch(value) else _TEXT


@lru_cache(maxsize=1 << 12)
def _name(written: str) -> Operation:
    return "name", intern(written.encode("latin-1").decode("utf-8", "replace"))


@lru_cache(maxsize=1 << 12)
def _chain(written: str) -> tuple[Operation, tuple[str, ...], tuple[tuple[str, int], ...]] | None:
    """For `a.b.c`: the first name, all its words, and each attribute with the length of the chain up to its end."""
    before, dot, last = written.rpartition(".")
    if not (last.isidentifier() and last.isascii()):
        return None
    if not dot:
        return None if iskeyword(last) else (_name(last), (intern(last),), ())
    chain = _chain(before)
    return chain and (chain[0], (*chain[1], intern("." + last)), (*chain[2], (intern(last), len(written))))


class Expressions:
    def __init__(self, path: str, *, is_notebook: bool) -> None:
        self.path = path
        self.cell_spans: list[Span] = []
        self.words: list[str] = []
        self.calls: list[str] = []
        self.assigned: list[str] = []
        self.has_yield = False
        self._is_notebook = is_notebook
        self._borrowed_site: Site | None = None
        self._base = 0
        self.begin(Text(path, ""))

    def begin(self, text: Text) -> None:
        self.text = text
        # One character for each byte, so that a node's range applies to it.
        self._bytes = text.utf8.decode("latin-1")
        self._has_byte_sites = not self._is_notebook and self._borrowed_site is None

    def source(self, node: Node) -> str:
        written = self._bytes[node.start_byte : node.end_byte]
        return written if written.isascii() else python.source_of(self.text, node)

    def site(self, node: Node) -> Site:
        if self._has_byte_sites:
            return (node.start_byte << SITE_BITS) + node.end_byte - self._base
        if self._borrowed_site is not None:
            return self._borrowed_site
        self.cell_spans.append(python.span_of(self.text, node))
        return len(self.cell_spans) - 1

    def expression(self, node: Node | None) -> Operation:
        if node is None:
            return UNKNOWN
        kind = node.type
        if kind == "identifier":
            operation = _name(self._bytes[node.start_byte : node.end_byte])
            self.words.append(operation[1])
            return operation
        if reduce := self._BY_TYPE.get(kind):
            return reduce(self, node)
        return _LITERALS.get(kind) or self._blend(node)

    def field(self, node: Node, name: str) -> Operation:
        return self.expression(node.child_by_field_name(name))

    def target(self, node: Node | None) -> Operation:
        """An expression that is assigned to."""
        target = self.expression(node)
        if target[0] == "name":
            self.assigned.append(target[1])
            return target
        pending = [target]
        for each in pending:
            if each[0] == "name":
                self.assigned.append(each[1])
            elif each[0] in ("display", "spread"):
                pending += each[2] if each[0] == "display" else each[1:2]
        return target

    def hint(self, node: Node | None) -> Hint:
        return () if node is None else tuple(map(intern, _NAMES.findall(self.source(node))[:6]))

    def parameters(self, node: Node | None) -> tuple[Parameter, ...]:
        parameters = []
        kind = ""
        for child in parts_of(node) if node else ():
            if child.type == "keyword_separator":
                kind = "keyword"
            elif child.type != "positional_separator":
                is_bare = child.type == "identifier" or child.type.endswith("pattern")
                written = self.source(child if is_bare else first_part(child) or child)
                name = intern(written.lstrip("* "))
                stars = written[: len(written) - len(name)].strip()
                default = None if is_bare else child.child_by_field_name("value")
                hint = () if is_bare else self.hint(child.child_by_field_name("type"))
                parameters.append(Parameter(name, stars or kind, default and self.expression(default), hint))
                kind = "keyword" if stars else kind
        return tuple(parameters)

    def _blend(self, node: Node) -> Operation:
        return "blend", tuple(map(self.expression, parts_of(node)))

    def _inner(self, node: Node) -> Operation:
        parts = parts_of(node)
        return self.expression(parts[0]) if parts else UNKNOWN

    def _integer(self, node: Node) -> Operation:
        return _integer(self._bytes[node.start_byte : node.end_byte])

    def _string(self, node: Node) -> Operation:
        written = self.source(node)
        if written[0] not in "'\"" and "{" in written:
            fields = [part for part in node.named_children if part.type == "interpolation"]
            if fields:
                return "format", tuple(self.field(part, "expression") for part in fields), self.site(node)
        operation = _short_string(written) if len(written) < 32 else _TEXT
        if operation[1] == "PYTHONHASHSEED":
            self.words.append(operation[1])
        return operation

    def _strings(self, node: Node) -> Operation:
        formats = tuple(part for part in map(self.expression, parts_of(node)) if part[0] == "format")
        return ("format", formats, self.site(node)) if formats else _TEXT

    def _attribute(self, node: Node) -> Operation:
        start, end = node.byte_range
        # A chain of plain names is read from the text, which is several times faster than from its nodes.
        written = self._bytes[start:end] if self._has_byte_sites and end - start < _LONGEST_CHAIN else "("
        if "(" not in written and (chain := _chain(written)):
            operation, words, steps = chain
            self.words += words
            site = (start << SITE_BITS) + start - self._base
            for name, length in steps:
                operation = "attribute", operation, name, site + length
            return operation
        children = node.children
        name = self.source(children[-1])
        self.words.append(intern("." + name))
        return "attribute", self.expression(children[0]), intern(name), self.site(node)

    def _subscript(self, node: Node) -> Operation:
        of, *keys = parts_of(node)
        if len(keys) == 1 and keys[0].type == "slice":
            return "slice", self.expression(of), tuple(map(self.expression, parts_of(keys[0]))), self.site(node)
        key = self.expression(keys[0]) if len(keys) == 1 else ("blend", tuple(map(self.expression, keys)))
        return "index", self.expression(of), key, self.site(node)

    def _call(self, node: Node) -> Operation:
        children = node.children
        callee = self.expression(children[0])
        if callee[0] == "spread":
            # The grammar reads `*f(x)` in a display as a call of `*f`.
            return "spread", self._call_of(callee[1], children[-1], node), self.site(node)
        return self._call_of(callee, children[-1], node)

    def _call_of(self, callee: Operation, listed: Node, node: Node) -> Operation:
        nodes = [listed] if listed.type != "argument_list" else parts_of(listed) if listed.child_count > 2 else []
        called = ""
        if callee[0] == "name":
            self.calls.append(called := callee[1])
            if called in ("eval", "exec") and nodes and (code := self._literal_code(nodes[0], node)):
                return code
        elif callee[0] == "attribute":
            self.calls.append(called := callee[2])
            if called == "seed" and callee[1][0] in ("name", "attribute"):
                self.words.append("seed " + callee[1][1 if callee[1][0] == "name" else 2])
        arguments, keywords = [], []
        for child in nodes:
            kind = child.type
            if kind == "keyword_argument":
                sides = child.children
                keywords.append((intern(self.source(sides[0])), self.expression(sides[-1])))
            elif kind == "dictionary_splat":
                keywords.append(("", self._inner(child)))
            else:
                arguments.append(self.expression(child))
        if called == "namedtuple" and len(arguments) > 1 and nodes[1].type == "string":
            fields = tuple(("constant", name) for name in _NAMES.findall(self.source(nodes[1])))
            arguments[1] = "display", "tuple", fields, self.site(node)
        elif called == "getattr" and callee[0] == "name" and len(arguments) > 1 and _is_name(arguments[1]):
            self.words.append("." + arguments[1][1])
        elif called in ("__import__", "import_module") and arguments and _is_name(arguments[0]):
            self.words += arguments[0][1].split(".")
        return "call", callee, tuple(arguments), tuple(keywords), self.site(node)

    def _literal_code(self, literal: Node, call: Node) -> Operation | None:
        """What `eval` of a plain string stands for. Everything in it is cited at the call."""
        if literal.type != "string" or literal.named_child_count != 3 or self._borrowed_site is not None:
            return None
        code = Text(self.path, self.source(literal.named_children[1]).strip())
        root = python.parse(code)
        if literal.named_children[1].type != "string_content" or root.has_error:
            return None
        outer, self._borrowed_site = self.text, self.site(call)
        self.begin(code)
        try:
            return self.embedded(root)
        finally:
            self._borrowed_site = None
            self.begin(outer)

    def embedded(self, root: Node) -> Operation:
        raise NotImplementedError

    def _spread(self, node: Node) -> Operation:
        return "spread", self._inner(node), self.site(node)

    def _binary(self, node: Node) -> Operation:
        children = node.children
        operator = children[1] if len(children) == 3 else node.child_by_field_name("operator")
        left, right = self.expression(children[0]), self.expression(children[-1])
        if _is_view(left) or _is_view(right):
            self.words.append("set")
        return "binary", intern(operator.type if operator else ""), left, right, self.site(node)

    def _unary(self, node: Node) -> Operation:
        value = self.field(node, "argument")
        is_negative_literal = value[0] == "constant" and type(value[1]) is int and self.source(node)[0] == "-"
        return ("constant", -value[1]) if is_negative_literal else value

    def _not(self, node: Node) -> Operation:
        return "not", self.field(node, "argument")

    def _logic(self, node: Node) -> Operation:
        operator = node.child_by_field_name("operator")
        return "logic", bool(operator and operator.type == "and"), self.field(node, "left"), self.field(node, "right")

    def _compare(self, node: Node) -> Operation:
        first = len(self.words)
        operands = list(map(self.expression, parts_of(node)))
        if "set" in self.words[first:]:
            # A set that is only compared or searched has no order to show.
            self.words[first:] = [word for word in self.words[first:] if word != "set"]
        operator = node.child_by_field_name("operators")
        if len(operands) != 2 or operator is None:
            return "compare", "<", ("blend", tuple(operands)), UNKNOWN
        return "compare", intern(operator.type), *operands

    def _choose(self, node: Node) -> Operation:
        yes, test, no, *_ = (*map(self.expression, parts_of(node)), UNKNOWN, UNKNOWN, UNKNOWN)
        return "choose", test, yes, no

    def _display(self, node: Node) -> Operation:
        kind, items = _COLLECTIONS[node.type], tuple(map(self.expression, parts_of(node)))
        if kind == "set":
            self.words.append("set")
        if len(items) > _LONGEST_DISPLAY:
            items = _without_repeats(items)
        return "display", kind, items, self.site(node)

    def _dictionary(self, node: Node) -> Operation:
        pairs: tuple[tuple[Operation | None, Operation], ...]
        pairs = tuple(self._pair(part) if part.type == "pair" else (None, self._inner(part)) for part in parts_of(node))
        if len(pairs) > _LONGEST_DISPLAY:
            pairs = tuple(dict.fromkeys((key and _typed(key), _typed(value)) for key, value in pairs))
        return "dict", pairs, self.site(node)

    def _pair(self, node: Node) -> tuple[Operation, Operation]:
        return self.field(node, "key"), self.field(node, "value")

    def _comprehension(self, node: Node) -> Operation:
        kind, site = _COMPREHENSIONS[node.type], self.site(node)
        element, *clauses = parts_of(node)
        item = ("display", "tuple", self._pair(element), site) if element.type == "pair" else self.expression(element)
        block: Block = (("do", ("yield", item, site), 0),)
        for clause in reversed(clauses):
            if clause.type == "for_in_clause":
                over = clause.child_by_field_name("right") or clause
                target = self.target(clause.child_by_field_name("left"))
                block = (("for", target, self.expression(over), block, (), (), self.site(over)),)
            else:
                block = (("if", self._inner(clause), block, ()),)
        if kind == "set":
            self.words.append("set")
        return "collect", kind, block, site

    def _yield(self, node: Node) -> Operation:
        self.has_yield = True
        is_delegated = any(child.type == "from" for child in node.children)
        return "yield", self._spread(node) if is_delegated else self._inner(node), self.site(node)

    def _bind(self, node: Node) -> Operation:
        name = self.target(node.child_by_field_name("name"))
        return "bind", name, self.field(node, "value"), self.site(node)

    def _lambda(self, node: Node) -> Operation:
        site, parameters = self.site(node), self.parameters(node.child_by_field_name("parameters"))
        self.assigned += (parameter.name for parameter in parameters)
        return "function", Function("", site, parameters, (("return", self.field(node, "body"), site),), 1)

    _BY_TYPE: ClassVar[dict[str, Callable[[Any, Node], Operation]]] = {
        "integer": _integer,
        "string": _string,
        "concatenated_string": _strings,
        "attribute": _attribute,
        "subscript": _subscript,
        "call": _call,
        "binary_operator": _binary,
        "unary_operator": _unary,
        "not_operator": _not,
        "boolean_operator": _logic,
        "comparison_operator": _compare,
        "conditional_expression": _choose,
        "dictionary": _dictionary,
        "yield": _yield,
        "named_expression": _bind,
        "lambda": _lambda,
        **dict.fromkeys(("list_splat", "list_splat_pattern"), _spread),
        **dict.fromkeys(("parenthesized_expression", "await", "as_pattern_target", "as_pattern"), _inner),
        **dict.fromkeys(_COLLECTIONS, _display),
        **dict.fromkeys(_COMPREHENSIONS, _comprehension),
    }


def _is_name(operation: Operation) -> bool:
    return operation[0] == "constant" and isinstance(operation[1], str)


def _is_view(operation: Operation) -> bool:
    """Whether this is `x.keys()` or `x.items()`, on which an operator makes a set."""
    return operation[0] == "call" and operation[1][0] == "attribute" and operation[1][2] in ("keys", "items")


def _typed(operation: Operation) -> Operation:
    if operation[0] != "constant":
        return operation
    return _TEXT if isinstance(operation[1], str) else ("typed", "int")


def _without_repeats(items: Block) -> Block:
    """A long table of literals says no more than two of each type."""
    distinct = tuple(dict.fromkeys(map(_typed, items)))
    return (*distinct, distinct[0])
