"""Statements as operations.

("do", value, base)            ("assign", targets, value, site, base)  ("update", target, operator, value, site, base)
("if", test, yes, no)          ("for", target, over, block, otherwise, assigned, site)
("while", test, block, otherwise, assigned)                            ("try", block, handlers, last)
("with", entered, block)       ("return", value, site)                 ("leave", "break" | "continue" | "raise")
("import", name, module, member)                                       ("outer", "global" | "nonlocal", names)
("define", Function)           ("class", Class)                        ("delete", target)

Where `base` is not 0, the statement's sites are counted back from its end. Statements that are written alike, in any
file, then share all but that number, and are reduced once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from sys import intern
from typing import TYPE_CHECKING, Any, ClassVar

from reproof.model.facts.flow import SITE_BITS, Block, Class, Function, Operation, Parameter, Unit
from reproof.model.text import Text
from reproof.readers.flow.expressions import NONE, UNKNOWN, Expressions, first_part, parts_of
from reproof.syntax import python

if TYPE_CHECKING:
    from tree_sitter import Node

_MAIN_GUARDS = (
    ("compare", "==", ("name", "__name__"), ("constant", "__main__")),
    ("compare", "==", ("constant", "__main__"), ("name", "__name__")),
)
_ALL = ("name", "__all__")
_ACCUMULATING = ("+", "-", "*", "|", "&", "^")
_MOST_KNOWN = 1 << 13
_LONGEST_KNOWN = 1000

# By the text of a statement: its operations without their base, and the words, calls and assigned names in it.
_known: dict[str, tuple[list[Operation], list[str], list[str], list[str]]] = {}


class Statements(Expressions):
    def __init__(self, path: str, *, is_notebook: bool) -> None:
        super().__init__(path, is_notebook=is_notebook)
        self.units: list[Unit] = []
        self.imports: list[str] = []
        self.renames: list[tuple[str, str]] = []
        self.rebound: set[str] = set()
        self.exports: set[str] = set()
        self.has_main_guard = False
        self.flaw = ""
        self.size = 0
        self._owner = ""
        self._is_nested = False
        self._imported: set[str] = set()
        self._is_sound = False

    def top_level(self, text: Text, root: Node) -> Block:
        self.begin(text)
        self._is_sound = not root.has_error
        if root.has_error:
            self._note_flaw("it does not parse", _first_error(root))
        return self.block(root)

    def embedded(self, root: Node) -> Operation:
        block = self.block(root)
        return block[0][1] if len(block) == 1 and block[0][0] == "do" else ("collect", "", block, self.site(root))

    def block(self, node: Node | None) -> Block:
        operations: list[Operation] = []
        for child in node.named_children if node else ():
            kind = child.type
            if kind == "expression_statement":
                self.size += 1
                self._add_simple(child, operations)
            elif reduce := self._STATEMENTS.get(kind):
                self.size += 1
                operations += reduce(self, child)
        return tuple(operations)

    def close_unit(self, owner: str, name: str, local: Iterable[str] = ()) -> Unit:
        words = set(self.words) - (set(local) - self.rebound - self._imported)
        return Unit(self.path, owner, name, frozenset(words), frozenset(self.calls))

    def _add_simple(self, node: Node, block: list[Operation]) -> None:
        start, end = node.byte_range
        is_shared = self._has_byte_sites and self._is_sound and end - start < _LONGEST_KNOWN
        written, base = self._bytes[start:end] if is_shared else "", (end << SITE_BITS) + end
        if known := _known.get(written):
            operations, words, calls, assigned = known
            self.words += words
            self.calls += calls
            self.assigned += assigned
        elif is_shared and _stands_alone(written):
            operations = self._learn(node, written, base)
        else:
            operations, base = [*filter(None, map(self._simple, node.named_children))], 0
        for operation in operations:
            block.append((*operation, base))
            if not self._is_nested and operation[0] == "assign":
                self._note_rename(operation[1][0], operation[2])

    def _learn(self, node: Node, written: str, base: int) -> list[Operation]:
        words, calls, assigned = len(self.words), len(self.calls), len(self.assigned)
        self._base = base
        operations = [*filter(None, map(self._simple, node.named_children))]
        self._base = 0
        if len(_known) >= _MOST_KNOWN:
            _known.clear()
        _known[written] = operations, self.words[words:], self.calls[calls:], self.assigned[assigned:]
        return operations

    def _note_rename(self, target: Operation, value: Operation) -> None:
        if target[0] == "name" and value[0] in ("name", "attribute"):
            self.renames.append((target[1], value[2] if value[0] == "attribute" else value[1]))

    def _note_flaw(self, flaw: str, node: Node) -> None:
        self.flaw = self.flaw or f"{flaw} (line {python.span_of(self.text, node).line})"

    def _body(self, node: Node | None, field: str = "body") -> Block:
        return self.block(node and node.child_by_field_name(field))

    def _simple(self, node: Node) -> Operation | None:
        kind = node.type
        if kind == "assignment":
            return self._assignment(node)
        if kind != "augmented_assignment":
            return None if kind in ("string", "comment") else ("do", self.expression(node))
        operator, value = node.child_by_field_name("operator"), self.field(node, "right")
        target = self.target(node.child_by_field_name("left"))
        if target == _ALL:
            self._note_exports(node)
        return "update", target, intern(operator.type[:-1] if operator else ""), value, self.site(node)

    def _assignment(self, node: Node) -> Operation | None:
        targets = []
        right, kind = node, "assignment"
        while kind == "assignment":
            children = right.children
            targets.append(self.target(children[0]))
            right = children[-1]
            kind = right.type
        if kind == "type":
            return None
        target, value = targets[0], self.expression(right)
        if target[0] == "name":
            if target == _ALL:
                self._note_exports(right)
            if len(targets) == 1 and (update := _as_update(target, value)):
                return "update", target, *update, self.site(node)
        return "assign", tuple(targets), value, self.site(node)

    def _note_exports(self, value: Node) -> None:
        self.exports.update(filter(str.isidentifier, self.source(value).replace("'", '"').split('"')))

    def _if(self, node: Node) -> Iterator[Operation]:
        test, yes = self.field(node, "condition"), self._body(node, "consequence")
        self.has_main_guard |= test in _MAIN_GUARDS
        no: Block = ()
        for clause in reversed(node.children_by_field_name("alternative")):
            if clause.type == "else_clause":
                no = self._body(clause)
            else:
                no = (("if", self.field(clause, "condition"), self._body(clause, "consequence"), no),)
        yield "if", test, yes, no

    def _match(self, node: Node) -> Iterator[Operation]:
        subject, cases = self.field(node, "subject"), node.child_by_field_name("body")
        rest: Block = ()
        for case in reversed(parts_of(cases) if cases else ()):
            rest = (("if", ("compare", "==", subject, UNKNOWN), self._body(case, "consequence"), rest),)
        yield from rest

    def _for(self, node: Node) -> Iterator[Operation]:
        right, first = node.child_by_field_name("right") or node, len(self.assigned)
        target, block = self.target(node.child_by_field_name("left")), self._body(node)
        assigned = tuple(dict.fromkeys(self.assigned[first:]))
        otherwise = self._body(node.child_by_field_name("alternative"))
        yield "for", target, self.field(node, "right"), block, otherwise, assigned, self.site(right)

    def _while(self, node: Node) -> Iterator[Operation]:
        first = len(self.assigned)
        test, block = self.field(node, "condition"), self._body(node)
        assigned = tuple(dict.fromkeys(self.assigned[first:]))
        yield "while", test, block, self._body(node.child_by_field_name("alternative")), assigned

    def _try(self, node: Node) -> Iterator[Operation]:
        block, handlers = self._body(node), []
        last: Block = ()
        for clause in node.named_children:
            if clause.type.endswith("_clause"):
                inner = self.block(next((part for part in clause.named_children if part.type == "block"), None))
                if clause.type == "else_clause":
                    block += inner
                elif clause.type == "finally_clause":
                    last = inner
                else:
                    handlers.append(inner)
        yield "try", block, tuple(handlers), last

    def _with(self, node: Node) -> Iterator[Operation]:
        entered = []
        for item in (item for part in node.named_children if part.type == "with_clause" for item in parts_of(part)):
            value = item.child_by_field_name("value") or item
            alias = value.child_by_field_name("alias") if value.type == "as_pattern" else None
            entered.append((alias and self.target(alias), self.expression(value), self.site(value)))
        yield "with", tuple(entered), self._body(node)

    def _return(self, node: Node) -> Iterator[Operation]:
        parts = parts_of(node)
        yield "return", self.expression(parts[0]) if parts else NONE, self.site(node)

    def _leave(self, node: Node) -> Iterator[Operation]:
        yield "leave", intern(node.type.removesuffix("_statement"))

    def _assert(self, node: Node) -> Iterator[Operation]:
        yield "do", self.expression(first_part(node)), 0

    def _delete(self, node: Node) -> Iterator[Operation]:
        yield "delete", self.expression(first_part(node))

    def _outer(self, node: Node) -> Iterator[Operation]:
        names = tuple(intern(self.source(name)) for name in parts_of(node))
        if node.type == "global_statement":
            self.rebound.update(names)
        yield "outer", intern(node.type.removesuffix("_statement")), names

    def _import(self, node: Node) -> Iterator[Operation]:
        origin = node.child_by_field_name("module_name") if node.type == "import_from_statement" else None
        module = "".join(self.source(origin).split()) if origin else ""
        if origin and any(child.type == "wildcard_import" for child in node.named_children):
            yield self._imported_as("*", module, "*")
        for child in node.children_by_field_name("name"):
            alias = child.child_by_field_name("alias") if child.type == "aliased_import" else None
            name = self.source((alias and child.child_by_field_name("name")) or child)
            bound = self.source(alias) if alias else name
            if alias:
                self.renames.append((bound, name.rpartition(".")[2]))
            yield self._imported_as(bound, module, name) if origin else self._imported_as(bound, name, "")

    def _imported_as(self, bound: str, module: str, member: str) -> Operation:
        self.imports.append(module)
        if member not in ("", "*"):
            self.imports.append(module + member if module.endswith(".") else f"{module}.{member}")
        names = _import_words(module, member)
        self.words += names
        self.calls += names
        self._imported.add(bound)
        return "import", intern(bound), intern(module), intern(member)

    def _old_print(self, node: Node) -> Iterator[Operation]:
        self._note_flaw("it is Python 2", node)
        parts = parts_of(node)
        if node.type == "print_statement" and not any(part.type == "chevron" for part in parts):
            yield "do", ("call", ("name", "print"), tuple(map(self.expression, parts)), (), self.site(node)), 0

    def _definition(self, node: Node) -> Iterator[Operation]:
        definition = node.child_by_field_name("definition") or node
        name_node = definition.child_by_field_name("name")
        if name_node is None:
            return
        outer = self.words, self.calls, self.assigned
        if not self._is_nested:
            # Its words are gathered apart from those of the code around, unless that code is a function.
            self.words, self.calls, self.assigned = [], [], []
        decorators = () if definition is node else tuple(map(self._inner, parts_of(node)[:-1]))
        if definition.type == "class_definition":
            yield "class", self._class(definition, name_node, decorators)
        else:
            yield "define", self._function(definition, name_node, decorators)
        self.words, self.calls, self.assigned = outer

    def _function(self, node: Node, name_node: Node, decorators: Block) -> Function:
        name = intern(self.source(name_node))
        parameters = self.parameters(node.child_by_field_name("parameters"))
        outer, first = (self._is_nested, self.has_yield), self.size
        self._is_nested, self.has_yield = True, False
        self.assigned += (parameter.name for parameter in parameters)
        body, returns = self._body(node), self.hint(node.child_by_field_name("return_type"))
        size = self.size - first
        function = Function(name, self.site(name_node), parameters, body, size, decorators, returns, self.has_yield)
        self._is_nested, self.has_yield = outer
        if not self._is_nested:
            self.units.append(self.close_unit(self._owner, name, self.assigned))
        return function

    def _class(self, node: Node, name_node: Node, decorators: Block) -> Class:
        name, listed = intern(self.source(name_node)), node.child_by_field_name("superclasses")
        arguments = parts_of(listed) if listed else []
        bases = tuple(self.expression(base) for base in arguments if base.type != "keyword_argument")
        outer = self._owner, self._is_nested
        # A class inside a class belongs to the outer one's body.
        self._owner, self._is_nested = name, self._is_nested or bool(self._owner)
        body = self._body(node)
        if not self._is_nested:
            self.units.append(self.close_unit(name, ""))
        self._owner, self._is_nested = outer
        methods = tuple(statement[1] for statement in body if statement[0] == "define")
        rest = tuple(statement for statement in body if statement[0] != "define")
        return Class(name, self.site(name_node), bases, rest, methods, tuple(self._fields(node)), decorators)

    def _fields(self, node: Node) -> Iterator[Parameter]:
        body = node.child_by_field_name("body")
        for statement in body.named_children if body else ():
            first = first_part(statement) if statement.type == "expression_statement" else None
            if first and first.type == "assignment" and (hint := self.hint(first.child_by_field_name("type"))):
                yield Parameter(intern(self.source(first.child(0) or first)), hint=hint)

    def _damaged(self, node: Node) -> Block:
        return self.block(node)

    _STATEMENTS: ClassVar[dict[str, Callable[[Any, Node], Iterable[Operation]]]] = {
        "if_statement": _if,
        "match_statement": _match,
        "for_statement": _for,
        "while_statement": _while,
        "try_statement": _try,
        "with_statement": _with,
        "return_statement": _return,
        "assert_statement": _assert,
        "delete_statement": _delete,
        "ERROR": _damaged,
        **dict.fromkeys(("break_statement", "continue_statement", "raise_statement"), _leave),
        **dict.fromkeys(("global_statement", "nonlocal_statement"), _outer),
        **dict.fromkeys(("import_statement", "import_from_statement"), _import),
        **dict.fromkeys(("print_statement", "exec_statement"), _old_print),
        **dict.fromkeys(("function_definition", "class_definition", "decorated_definition"), _definition),
    }


@lru_cache(maxsize=1 << 10)
def _import_words(module: str, member: str) -> list[str]:
    """The marker keeps an import of a function apart from a use of it."""
    return [intern("import " + name) for name in (*module.split("."), member) if name]


def _stands_alone(written: str) -> bool:
    """Whether a statement surely defines no code to be run later, and says nothing about its function or module."""
    defines = "lambda" in written or "eval" in written or "exec" in written
    return not (defines or "yield" in written or "__all__" in written)


def _as_update(target: Operation, value: Operation) -> tuple[str, Operation] | None:
    """The operator and operand of `total = total + x` or `best = max(best, x)`."""
    if value[0] == "binary" and value[1] in _ACCUMULATING and value[2] == target:
        return value[1], value[3]
    is_extreme = value[0] == "call" and value[1][0] == "name" and value[1][1] in ("max", "min") and not value[3]
    if is_extreme and len(value[2]) == 2 and target in value[2]:
        return "max", value[2][value[2][0] == target]
    return None


def _first_error(node: Node) -> Node:
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node
