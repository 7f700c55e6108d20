"""Small projects for tests, and `check`, which compares a rule's citations with carets under the text."""

import json
import re
import subprocess
import sys
import tempfile
import textwrap
import tomllib
from pathlib import Path

from reproof.config import Overrides
from reproof.engine.scanner import Scanner

REPOSITORY = Path(__file__).parent.parent
CASES = REPOSITORY / "tests" / "cases"

_CARETS = re.compile(r"( *)(\^+)(?: +([\w-]+))?")


def git(root, *arguments, stdin=None, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=root, input=stdin, check=check, capture_output=True, text=True).stdout


def write(root, files):
    """Write text or bytes by path, with no change to line ends."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(root)


def repository(root, files):
    """Write the files, and commit those that git does not ignore."""
    Path(root).mkdir(parents=True, exist_ok=True)
    write(root, files)
    git(root, "init", "-q", "--template=", "--initial-branch=main")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Add the project")
    return Path(root)


def reproof(*arguments, **options):
    """Run the real command line."""
    command = [sys.executable, "-P", "-m", "reproof", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=options.pop("timeout", 120), **options)


def scan(root, **overrides):
    """Scan in this process. A reader or rule that crashed fails the test."""
    report = Scanner(root).scan(Overrides(**overrides))
    assert [gap for gap in report.gaps if gap.status == "error"] == []
    return report


def notebook(*cells):
    """The JSON of a notebook with these code cells, run in order."""
    shared = {"cell_type": "code", "metadata": {}, "outputs": []}
    listed = [
        shared | {"execution_count": count, "id": f"c{count}", "source": cell.splitlines(keepends=True)}
        for count, cell in enumerate(cells, 1)
    ]
    return json.dumps({"cells": listed, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def parse_fixture(fixture):
    """The files of a fixture, and its marks as (role, path, line, column, end column). A finding's role is ''."""
    files, marks, path = {}, [], None
    for line in textwrap.dedent(fixture).strip("\n").split("\n"):
        if line.startswith("--- "):
            path = line[4:].strip()
            files[path] = ""
        elif carets := _CARETS.fullmatch(line):
            start = len(carets[1]) + 1
            marks.append((carets[3] or "", path, files[path].count("\n"), start, start + len(carets[2])))
        else:
            files[path] += line + "\n"
    return files, marks


def check(rule, fixture, **overrides):
    """Assert that a rule cites exactly the marked text, cold, warm and with CRLF, and return its findings.

    Each file starts with a `--- path` line. Carets under text mark a finding, or with a role after them a related
    place. A range of several lines is marked on its first, and the start of a file with one caret.
    """
    files, marks = parse_fixture(fixture)
    with tempfile.TemporaryDirectory() as folder:
        root = repository(Path(folder, "project"), files)
        cold = _findings(root, rule, overrides)
        assert sorted(_citations(cold, files)) == sorted(set(marks)), [finding.message for finding in cold]
        assert _findings(root, rule, overrides) == cold, "a warm scan differs"
        write(root, {name: text.replace("\n", "\r\n") for name, text in files.items()})
        assert _findings(root, rule, overrides) == cold, "a scan with CRLF differs"
    return cold


def _findings(root, rule, overrides):
    report = Scanner(root).scan(Overrides(select=(rule,), **overrides))
    assert report.settings.problems == ()
    assert [gap for gap in report.gaps if gap.status == "error"] == []
    return list(report.findings)


def _citations(findings, files):
    places = [("", finding.at) for finding in findings if finding.at]
    places += {(related.role, related.at) for finding in findings for related in finding.related}
    for role, at in places:
        end = at.end_column if at.end_line == at.line else len(files[at.path].split("\n")[at.line - 1]) + 1
        yield role, at.path, at.line, at.column, max(end, at.column + 1)


def load_case(path):
    return tomllib.loads(Path(path).read_text(encoding="utf-8"))


def write_case(case, root):
    """A case of tests/cases as a repository, with each file in the form that it was saved in."""

    def saved(text, form):
        return text.replace("\n", "\r\n").encode() if form == "crlf" else text.encode(form)

    forms = case.get("saved_as", {})
    return repository(root, {name: saved(text, forms.get(name, "utf-8")) for name, text in case["files"].items()})
