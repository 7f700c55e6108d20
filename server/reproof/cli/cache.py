"""`reproof cache info` and `reproof cache clean`."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Sequence
from typing import Any

from reproof.model.errors import ReproofError
from reproof.model.limits import MIB
from reproof.report.escaping import counted, for_terminal
from reproof.store import retention
from reproof.store.cache import count_entries
from reproof.store.retention import Registered
from reproof.store.state import project_folder, state_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    info = actions.add_parser("info", help="show where the state folder is, and what it holds")
    clean = actions.add_parser("clean", help="delete the cache, and the stored files that are past their retention")
    clean.add_argument("--dry-run", action="store_true", help="only say what would be deleted")
    for action in (info, clean):
        action.add_argument("path", nargs="?", metavar="PATH", help="one project (default: every project)")
        action.add_argument("--format", choices=("text", "json"), default="text", help="what to print (default: text)")


def run(arguments: argparse.Namespace) -> int:
    folders = retention.project_folders() if arguments.path is None else [_folder_of(arguments.path)]
    if arguments.action == "clean":
        return clean(folders, caches=True, dry_run=arguments.dry_run, as_json=arguments.format == "json")
    projects = [_project_json(folder) for folder in folders]
    if arguments.format == "json":
        print(json.dumps({"state_folder": state_folder(), "projects": projects}, indent=2))
        return 0
    total = sum(kind["bytes"] for project in projects for kind in project["kinds"].values())
    print(for_terminal(f"State folder: {state_folder()}"))
    for project in projects:
        print(for_terminal(f"{os.path.basename(project['folder'])}: {project['cache_entries']:,} cache entries"))
        for name, kind in project["kinds"].items():
            print(f"  {name:<11}{counted(kind['files'], 'file'):>12}{_size(kind['bytes']):>12}")
    print(f"{counted(len(projects), 'project')}, {_size(total)} of the {_size(retention.TOTAL_BYTES)} allowed.")
    return 0


def clean(folders: Sequence[str], *, caches: bool = False, dry_run: bool = False, as_json: bool = False) -> int:
    removed, kept, failures = retention.clean(folders, caches=caches, dry_run=dry_run)
    if as_json:
        listed = {"removed": sorted(file.path for file in removed), "bytes_removed": _bytes(removed)}
        print(json.dumps({"dry_run": dry_run, **listed, "files_kept": len(kept), "bytes_kept": _bytes(kept)}, indent=2))
    else:
        for file in removed if dry_run else ():
            print(for_terminal(file.path))
        done = f"{'Would remove' if dry_run else 'Removed'} {counted(len(removed), 'file')} ({_size(_bytes(removed))})"
        print(f"{done} and {'keep' if dry_run else 'kept'} {len(kept):,} ({_size(_bytes(kept))}).")
    if failures:
        raise ReproofError(failures[0])
    return 0


def _folder_of(path: str) -> str:
    """A project that has been deleted may still have a folder."""
    folder = project_folder(os.path.realpath(path))
    if not os.path.isdir(path) and not os.path.isdir(folder):
        raise ReproofError(f"{path} {'is not a folder' if os.path.lexists(path) else 'does not exist'}")
    return folder


def _project_json(folder: str) -> dict[str, Any]:
    files = retention.registered(folder)
    by_kind = {kind: [file for file in files if file.kind == kind] for kind in sorted(retention.POLICIES)}
    return {
        "folder": folder,
        "cache_entries": sum(count_entries(file.path) for file in by_kind["cache"]),
        "kinds": {kind: {"files": len(each), "bytes": _bytes(each)} for kind, each in by_kind.items() if each},
    }


def _bytes(files: Sequence[Registered]) -> int:
    return sum(file.size for file in files)


def _size(count: int) -> str:
    return f"{count / MIB:,.1f} MiB".replace(".0 ", " ") if count >= MIB else f"{-(-count // 1024):,} KiB"
