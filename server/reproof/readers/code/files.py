"""The literal paths that a module reads and writes."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from reproof.model import paths
from reproof.model.facts.code import PathRead
from reproof.model.text import Span
from reproof.readers.code.expressions import ROOT, UNKNOWN, Module, above, parts_of
from reproof.readers.code.file_calls import RECEIVER, Access, accesses_of
from reproof.readers.code.uses import Use, uses_of

if TYPE_CHECKING:
    from tree_sitter import Node

_RELATIVE_PATH = re.compile(r"(?![/\\~ -])[^\x00-\x1f*?:<>|{}$%\"]{1,300}")
_PROBE = re.compile(r"\b(?:l?exists|is_?file|is_?dir|access)\(")
_MISSING_FILE_ERRORS = re.compile(r"\b(?:FileNotFound|OS|IO|Environment)Error\b|\b(?:Base)?Exception\b|except\s*:")
_GIVES_UP = re.compile(r"\braise\b|\bexit\(|\.error\(")
_FAKES_FILES = re.compile(r"(?i)mock|\bpatch\b|isolated_filesystem|pyfakefs|\b(?:fs|pytester|testdir)\b|skipif|xfail")
_CHANGES_FOLDER = re.compile(r"chdir\b|as_cwd\(")
_LOOKS_ONLY = re.compile(
    r"(?:.*\.)?(?:l?exists|is_?file|is_?dir|access|getsize|getmtime|stat|basename|splitext|startswith|endswith|len)"
)


class FileAccesses:
    """`explained` holds the literals that are accounted for here, and so are no sign of another write."""

    def __init__(self, module: Module, calls: Iterable[Node], *, changes_folder: bool = False) -> None:
        self._module = module
        self._changes_folder = changes_folder or _CHANGES_FOLDER.search(module.code.text) is not None
        self.reads: list[PathRead] = []
        self.written: set[str] = set()
        self.folders: set[str] = set()
        self.explained: set[Node] = set()
        for call in calls:
            for access in accesses_of(module.callee(call)):
                self._add(call, access)

    def _add(self, call: Node, access: Access) -> None:
        module = self._module
        argument = path_argument(module, call, access)
        value, literals = module.evaluate(argument)
        action = self._action(call, access)
        if argument is None or value.startswith(UNKNOWN) or not (value and action):
            return
        if action == "read":
            self._add_read(call, argument, value, literals)
            return
        path = _normal(value)
        self.explained |= {node for node in literals if call.start_byte <= node.start_byte < call.end_byte}
        if action == "make":
            self.folders.add(path)
        else:
            self.written.add(path if "." in paths.name_of(path).strip(".") else path + access.suffix)

    def _add_read(self, call: Node, argument: Node, value: str, literals: frozenset[Node]) -> None:
        is_anchored = value.startswith(ROOT)
        if not literals or not _RELATIVE_PATH.fullmatch(value.removeprefix(ROOT).lstrip("/" * is_anchored)):
            return
        uses = {literal: uses_of(self._module, literal) for literal in literals}
        self.explained |= {literal for literal in literals if all(map(self._writes_nothing, uses[literal]))}
        if (is_anchored or not self._changes_folder) and not self._may_be_absent(call, value):
            last = max(literals, key=lambda literal: (value.endswith(self._module.value(literal)), literal.start_byte))
            variables = tuple(dict.fromkeys(use.label for use in uses[last] if self._is_global(use)))
            cited = argument if argument.type != "identifier" else self._module.assigned(argument) or argument
            related = self._module.span(cited) if cited != argument else None
            at = self._module.span(argument)
            self.reads.append(PathRead(at, _normal(value), is_anchored, related, variables, self._content(last)))

    def _content(self, literal: Node) -> tuple[Span, str] | None:
        _, *body, _ = literal.named_children
        return (self._module.span(body[0]), self._module.text(body[0])) if len(body) == 1 else None

    def _is_global(self, use: Use) -> bool:
        return use.node.type == "identifier" and self._module.scope_of(use.node) == self._module.root

    def _action(self, call: Node, access: Access) -> str | None:
        if access.action != "open":
            return access.action
        mode = self._module.argument(call, access.position + 1, ("mode",))
        if mode is None:
            return None if "**" in self._module.arguments(call)[1] else "read"
        return "read" if re.fullmatch(r"[btU]*r[\w+:|*]*", self._module.value(mode)) else "write"

    def _writes_nothing(self, use: Use) -> bool:
        if use.kind != "call":
            return use.kind != "elsewhere"
        accesses = accesses_of(use.label)
        # A known writer is recorded with its own path.
        return bool(accesses or _LOOKS_ONLY.fullmatch(use.label))

    def _may_be_absent(self, call: Node, value: str) -> bool:
        """Whether the code allows for the file's absence, or never reaches the disk."""
        text = self._module.text
        is_test = paths.is_test(self._module.code.path)
        for parent, child in above(call):
            if parent.type in ("if_statement", "elif_clause", "conditional_expression", "boolean_operator"):
                if any(_PROBE.search(text(test)) for test in _conditions(parent) if test != child):
                    return True
            elif parent.type == "try_statement" and child.type == "block":
                handlers = [text(clause) for clause in parent.named_children if clause.type == "except_clause"]
                if any(_MISSING_FILE_ERRORS.search(each[: each.find(":") + 1]) for each in handlers):
                    return True
            elif parent.type == "with_statement" and child.type == "block":
                if _MISSING_FILE_ERRORS.search(text(parent.named_children[0])):
                    return True
            elif is_test and parent.type.endswith("_definition") and parent.type != "class_definition":
                if _FAKES_FILES.search(text(parent)):
                    return True
        path = _normal(value)
        return any(start < call.start_byte and paths.is_within(path, probed) for start, probed in self._probes)

    @cached_property
    def _probes(self) -> list[tuple[int, str]]:
        """Each path whose absence an `if` deals with, other than by giving up, and where that is."""
        module = self._module
        probes = []
        for call in module.around("call", [found.end() - 1 for found in _PROBE.finditer(module.code.text)]):
            test = next((parent for parent, _ in above(call) if parent.type.endswith("_statement")), None)
            if test and test.type == "if_statement" and not _GIVES_UP.search(module.text(test)):
                probed = module.value(module.argument(call, 0, ()) or module.receiver(call))
                probes.append((call.start_byte, _normal(probed)))
        return probes


def path_argument(module: Module, call: Node, access: Access) -> Node | None:
    if access.position == RECEIVER:
        return module.receiver(call)
    return module.argument(call, access.position, access.keywords)


def _conditions(node: Node) -> Iterator[Node]:
    condition = node.child_by_field_name("condition")
    return iter([condition] if condition else parts_of(node))


def _normal(value: str) -> str:
    is_anchored = value.startswith(ROOT)
    return posixpath.normpath(value.removeprefix(ROOT).lstrip("/" * is_anchored).replace("\\", "/"))
