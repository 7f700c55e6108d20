"""RC151: imported code that `find_packages()` leaves out."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase

from reproof.model import paths
from reproof.model.facts.code import Import
from reproof.model.facts.dependencies import PackageSearch
from reproof.model.finding import Hit
from reproof.model.tree import Tree
from reproof.project.imports import imports_naming
from reproof.project.modules import Modules
from reproof.project.view import Project
from reproof.rules.registry import rule

_MOST_NAMED = 3
_MOST_RELATED = 10


@rule("package-without-init")
def package_without_init(project: Project) -> Iterator[Hit]:
    tree = project.tree
    for search in project.all(PackageSearch):
        bare = frozenset(paths.name_of(folder) for folder in tree.derive(_bare_folders))
        by_folder: dict[str, Import] = {}
        for imported in _candidates(project, search, bare):
            for file in tree.derive(Modules).files_of(imported):
                if (folder := _cut_off_at(tree, search, file)) and not paths.is_within(imported.at.path, folder):
                    by_folder.setdefault(folder, imported)
        if by_folder:
            folders = sorted(by_folder)
            more = f" and {len(folders) - _MOST_NAMED} more" * (len(folders) > _MOST_NAMED)
            yield Hit(
                search.at,
                related={"import": [by_folder[folder].at for folder in folders[:_MOST_RELATED]]},
                # MANIFEST.in can bring the files along as data.
                confidence="medium"
                if tree.is_file(search.at.path.removesuffix(paths.name_of(search.at.path)) + "MANIFEST.in")
                else None,
                key=search.where,
                folders=", ".join(folders[:_MOST_NAMED]) + more,
            )


def _candidates(project: Project, search: PackageSearch, bare: frozenset[str]) -> Iterator[Import]:
    """The imports that may reach a bare folder, in code that is meant to be installed."""
    for imported in imports_naming(project, bare):
        path = imported.at.path
        if imported.guard in ("", "if") and not paths.is_test(path) and _is_meant_to_ship(project.tree, search, path):
            yield imported


def _is_meant_to_ship(tree: Tree, search: PackageSearch, path: str) -> bool:
    """Whether a file lies below a top-level package that the search finds."""
    folders = _folders_to(search, path)
    is_same_project = tree.project_of(path) == tree.project_of(search.at.path)
    return (
        bool(folders)
        and is_same_project
        and tree.is_file(folders[0] + "/__init__.py")
        and _is_wanted(search, folders[-1])
    )


def _cut_off_at(tree: Tree, search: PackageSearch, file: str) -> str | None:
    """The first folder on the way to a file that has no `__init__.py`, unless the search leaves the file out anyway."""
    folders = _folders_to(search, file)
    if not folders or not _is_wanted(search, folders[-1]) or tree.is_foreign(file):
        return None
    return next((folder for folder in folders if not tree.is_file(folder + "/__init__.py")), None)


def _folders_to(search: PackageSearch, path: str) -> list[str]:
    """The folders below the search's start that hold a path, outermost first."""
    above = paths.folders_above(path) if paths.is_within(path, search.where) else ()
    return [folder for folder in above if len(folder) > len(search.where)][::-1]


def _is_wanted(search: PackageSearch, folder: str) -> bool:
    package = folder[len(search.where) :].lstrip("/").replace("/", ".")
    is_included = any(fnmatchcase(package, pattern) for pattern in search.include)
    return is_included and not any(fnmatchcase(package, pattern) for pattern in search.exclude)


def _bare_folders(tree: Tree) -> frozenset[str]:
    """The folders that hold Python files, at any depth, and no `__init__.py`."""
    holders = {paths.folder_of(path) for path in tree.python_files}
    folders = holders.union(*map(paths.folders_above, holders)) - {""}
    return frozenset(folder for folder in folders if not tree.is_file(folder + "/__init__.py"))
