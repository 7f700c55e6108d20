"""The project of a file that was opened with no folder."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from reproof.model.tree import PROJECT_MARKERS

_MARKERS = PROJECT_MARKERS | {"reproof.toml", "setup.cfg", "requirements.txt", "environment.yml"}


def root_of(path: str) -> str | None:
    """The repository, else the nearest folder that declares a project, else the folder of a Python file.

    None where that would mean reading a whole home folder or disk, or an installed package.
    """
    file = Path(path)
    if {"site-packages", "dist-packages"} & set(file.parts):
        return None
    too_wide = {Path(file.anchor), Path(os.path.expanduser("~")), Path(tempfile.gettempdir())}
    folders = []
    for folder in file.parents:
        if folder in too_wide:
            break
        folders.append(folder)
    declared = [folder for folder in folders if any(os.path.exists(folder / name) for name in _MARKERS)]
    repositories = [folder for folder in folders if os.path.exists(folder / ".git")]
    if not folders or not (declared or file.suffix in (".py", ".ipynb")):
        return None
    return str((repositories or declared or folders)[0])
