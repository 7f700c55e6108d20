"""What else was true of the project while a fix wrote: git's view, and the other files."""

from __future__ import annotations

import os

from reproof.model.suggestion import GitView
from reproof.model.tree import Tree
from reproof.workspace import git
from reproof.workspace.files import Stamp, stamp_of

_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "--untracked-files=normal")


def git_view(root: str, target: str) -> GitView:
    top = git.find_top(root)
    if top is None:
        return GitView()
    try:
        output = git.run(root, *_STATUS, "--", ".", with_filters_off=True)
        head = git.run(root, "rev-parse", "--revs-only", "HEAD").decode().strip()
    except git.GitError as error:
        return GitView(is_repository=True, error=str(error))
    prefix = "" if top == root else os.path.relpath(root, top).replace(os.sep, "/") + "/"
    entries = [(entry[:2], entry[3:].removeprefix(prefix)) for entry in os.fsdecode(output).split("\0")[:-1]]
    changed = tuple(sorted(path for _, path in entries))
    # git names an untracked folder once, for all that it holds.
    is_modified = any(target == path or (target.startswith(path) and path[-1:] in ("", "/")) for path in changed)
    return GitView(True, head or None, "".join(f"{state} {path}\n" for state, path in entries), changed, is_modified)


def stamps_of(root: str, tree: Tree) -> dict[str, Stamp | None]:
    return {path: stamp_of(f"{root}/{path}") for path in tree.files}


def changed_since(root: str, stamps: dict[str, Stamp | None], tree: Tree) -> set[str]:
    """Unlike git's status, this notices a second change to a modified file, and needs no repository."""
    changed = {path for path, stamp in stamps.items() if stamp_of(f"{root}/{path}") != stamp}
    return changed | {path for path in tree.files if path not in stamps}
