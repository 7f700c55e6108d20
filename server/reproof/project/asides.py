"""The parts of a repository that its users and its results do without."""

from __future__ import annotations

from functools import lru_cache

from reproof.model import paths
from reproof.project.declared import declared_by
from reproof.project.view import Project

_SHELVED = frozenset({"maint", "maintenance", "maint_tools", "legacy", "deprecated", "archive", "attic", "old"})
_SAMPLES = frozenset({"example", "examples", "demo", "demos", "samples", "tutorials", "contrib"})
_AT_THE_TOP = frozenset({"doc", "docs", "benchmark", "benchmarks", "asv_bench", "ci", "dev", "tools", "scripts"})


@lru_cache(maxsize=1 << 14)
def _folders(folder: str) -> frozenset[str]:
    return frozenset(folder.lower().split("/"))


def is_shelved(path: str) -> bool:
    """Whether a file is kept for the record, or for its maintainers' own chores."""
    return not _SHELVED.isdisjoint(_folders(paths.folder_of(path)))


def is_sample(path: str) -> bool:
    return not _SAMPLES.isdisjoint(_folders(paths.folder_of(path)))


def is_aside(path: str) -> bool:
    """Whether a path, from its project's folder, is one that a library would not ship or would work without."""
    top, slash, _ = path.partition("/")
    is_side_folder = bool(slash) and (top in _AT_THE_TOP or top.startswith("."))
    return is_side_folder or path.endswith(".ipynb") or is_sample(path) or is_shelved(path)


def is_beside_a_library(project: Project, path: str) -> bool:
    folder = project.tree.project_of(path)
    return bool(declared_by(project, folder).own_names) and is_aside(path.removeprefix(f"{folder}/"))
