"""One small project for each SAFE fix, and the command line run in this process."""

import contextlib
import io
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from reproof.cli.main import main

BASE = {
    "README.md": "# Demo\n",
    ".gitignore": "__pycache__/\n.venv/\n",
    ".python-version": "3.11\n",
    "requirements.txt": "numpy==1.26.4\n",
    "main.py": "print(1)\n",
}


class Safe(NamedTuple):
    """A file's lines before and after. `comment` makes a line that means nothing in that file."""

    code: str
    path: str
    before: list[str]
    after: list[str]
    comment: str = "# {}"

    @property
    def id(self):
        return f"FIX-{self.code}-001"

    @property
    def old(self):
        return "".join(line + "\n" for line in self.before).encode()

    @property
    def new(self):
        return "".join(line + "\n" for line in self.after).encode()

    def files(self, data=None):
        return BASE | {self.path: self.old if data is None else data}


_DOCS = ["version: 2", "build:", "  tools:"]
_CONDA = ["name: demo", "dependencies:", "  - python=3.11"]
IGNORES = Safe("RC140", ".gitignore", ["*.log"], ["*.log", "__pycache__/", ".venv/"])
VERSION = Safe("RC105", ".readthedocs.yaml", [*_DOCS, "    python: 3.10"], [*_DOCS, '    python: "3.10"'])
REDIRECT = Safe(
    "RC135",
    "README.md",
    ["# Demo", "", "```sh", "pip install numpy>=1.26", "```"],
    ["# Demo", "", "```sh", 'pip install "numpy>=1.26"', "```"],
    "<!-- {} -->",
)
REPEAT = Safe(
    "RC202", "requirements.txt", ["numpy==1.26.4", "six==1.16.0", "numpy==1.26.4"], ["numpy==1.26.4", "six==1.16.0"]
)
PREFIX = Safe("RC214", "environment.yml", [*_CONDA, "prefix: /opt/conda/envs/demo"], _CONDA)
SAFE_FIXES = [IGNORES, VERSION, REDIRECT, REPEAT, PREFIX]


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        code = main([str(argument) for argument in arguments])
    return Ran(code, out.getvalue(), err.getvalue())


def fix(root, *arguments):
    """The exit code and the JSON result."""
    ran = run("fix", root, "--format", "json", *arguments)
    return ran.code, ran.json if ran.out else {"error": ran.err}


def apply(root, safe, *arguments):
    return fix(root, "--suggestion", safe.id, "--apply", *arguments)


def records(root):
    return fix(root, "--list")[1]["records"]


def snapshot(root):
    """Every file outside .git, with its bytes and mode."""
    files = (path for path in Path(root).rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(root).as_posix(): (path.read_bytes(), path.stat().st_mode) for path in files}


def git_applied(path, before, diff):
    """The bytes that the real `git apply` makes of a file and a diff."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        if before is not None:
            file.write_bytes(before)
        environment = os.environ | {"GIT_CEILING_DIRECTORIES": os.path.dirname(folder)}
        done = subprocess.run(["git", "apply"], input=diff.encode(), cwd=folder, capture_output=True, env=environment)
        assert done.returncode == 0, (done.stderr, diff)
        return file.read_bytes()
