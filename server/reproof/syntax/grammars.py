"""Loading tree-sitter's grammars."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter


@cache
def language(name: str) -> tree_sitter.Language:
    import tree_sitter

    package = f"tree_sitter_{name}"
    return tree_sitter.Language((_binding(package) or import_module(package)).language())


def _binding(package: str) -> ModuleType | None:
    """The compiled part alone. Its package imports `importlib.resources`, which takes longer than most parses."""
    outer = PathFinder.find_spec(package)
    spec = outer and PathFinder.find_spec(f"{package}._binding", outer.submodule_search_locations or [])
    module = spec and spec.loader and spec.loader.create_module(spec)
    if not (spec and spec.loader and module):
        return None
    spec.loader.exec_module(module)
    return module
