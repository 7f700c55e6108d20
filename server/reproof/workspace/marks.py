"""Tells whether a project's files are still the ones that a run saw."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping

from reproof.model import paths
from reproof.model.runs import FileMark
from reproof.model.tree import Tree
from reproof.workspace.files import if_settled, stamp_of


def marked_paths(tree: Tree) -> frozenset[str]:
    return frozenset(path for path in (*tree.files, *tree.opaque) if paths.name_of(path).lower() != ".env")


def mark(root: str, path: str, earlier: FileMark | None = None) -> FileMark:
    """A file is read only if its stamp is not that of the earlier mark."""
    location = f"{root}/{path}"
    stamp = stamp_of(location)
    if earlier and stamp and earlier.stamp == stamp:
        return earlier
    settled = if_settled(stamp)
    return FileMark(_content_digest(location), settled)


def mark_all(root: str, listed: Iterable[str], earlier: Mapping[str, FileMark]) -> dict[str, FileMark]:
    return {path: mark(root, path, earlier.get(path)) for path in sorted(listed)}


def tree_digest(marks: Mapping[str, FileMark]) -> str:
    listing = "".join(f"{path}\0{marks[path].digest}\0" for path in sorted(marks))
    return hashlib.sha256(os.fsencode(listing)).hexdigest()


def _content_digest(location: str) -> str:
    try:
        mode = os.lstat(location).st_mode
        if stat.S_ISLNK(mode):
            return hashlib.sha256(b"link\0" + os.fsencode(os.readlink(location))).hexdigest()
        if not stat.S_ISREG(mode):
            return "not a file"
        with open(location, "rb", buffering=0) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


class Freshness:
    """Compares one set of marks with the disk, again and again, reading as little as it can."""

    def __init__(self, root: str, marks: Mapping[str, FileMark], left_out: Iterable[str]) -> None:
        self._root = root
        self._left_out = frozenset(left_out)
        self._recorded = {path: known for path, known in marks.items() if path not in self._left_out}
        self._latest = dict(self._recorded)
        self._changed: str | None = None

    def holds(self, tree: Tree, buffers: Mapping[str, bytes]) -> bool:
        # A file that differed last time most likely still does, so a stale record costs one look.
        if self._changed and self._differs(self._changed, buffers):
            return False
        if tree.derive(marked_paths) - self._left_out != self._recorded.keys():
            return False
        self._changed = next((path for path in self._recorded if self._differs(path, buffers)), None)
        return self._changed is None

    def _differs(self, path: str, buffers: Mapping[str, bytes]) -> bool:
        if path in buffers and hashlib.sha256(buffers[path]).hexdigest() != self._recorded[path].digest:
            return True
        latest = self._latest[path] = mark(self._root, path, self._latest[path])
        return latest.digest != self._recorded[path].digest
