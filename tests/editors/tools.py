"""Finds the real editors, or installs them from conda-forge into the git-ignored .tools folder."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import REPOSITORY

TOOLS = REPOSITORY / ".tools"


def unavailable(reason):
    """A user's machine may lack an editor. CI may not, or the editors would go untested unnoticed."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def on_path(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or unavailable(f"{names[0]} is not on PATH")


def version_of(program):
    """The first version that the program prints, or () if it does not run."""
    try:
        output = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=120).stdout
    except OSError:
        return ()
    found = re.search(r"^\D*(\d+)\.(\d+)", output, re.MULTILINE)
    return tuple(map(int, found.groups())) if found else ()


def editor(name, package, oldest):
    """The path of a program that is at least that version."""
    installed = TOOLS / name / "bin" / name
    for candidate in (shutil.which(name), installed):
        if candidate and version_of(candidate) >= oldest:
            return Path(candidate)
    install(name, package)
    return installed


def install(name, package):
    """Returns the package's prefix."""
    prefix = TOOLS / name
    if not (prefix / "bin" / name).exists():
        micromamba = shutil.which("micromamba") or unavailable(f"{name} is missing, and so is micromamba to install it")
        command = [micromamba, "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", package]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode:
            unavailable(f"{package} could not be installed: {result.stderr.strip()[-300:]}")
    return prefix
