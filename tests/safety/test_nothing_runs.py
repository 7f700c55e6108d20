"""The static commands and the server run nothing of a project's, reach nothing outside it, and leak nothing."""

import json
import os
import subprocess
import sys

import pytest

from tests.bench.stdio_client import Client
from tests.support import git, notebook, repository, reproof, write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses shell scripts and symlinks")

PASSWORD = "hunter2secret"
URL = f"https://ada:{PASSWORD}@example.org"
COMMANDS = [
    ["scan", "--verbose", "--profile", "artifact"],
    ["scan", "--format", "sarif"],
    ["claims", "--verbose"],
    ["reuse", "--since", "HEAD"],
    ["suggest"],
    ["fix", "--suggestion", "FIX-RC140-001"],
]
# Loaded into every Python process of the run, the server's worker included.
WATCHER = """
import json, os, sys

log = os.open(os.environ["WATCH_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def watch(event, arguments):
    if event == "open" and not isinstance(arguments[0], int):
        subject = os.path.abspath(os.fsdecode(arguments[0]))
    elif event == "subprocess.Popen":
        subject = os.path.basename(os.fsdecode(arguments[0] or arguments[1][0]))
    elif event in ("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo", "os.system"):
        subject = ""
    else:
        return
    os.write(log, (json.dumps([os.getpid(), event, subject]) + "\\n").encode())


sys.addaudithook(watch)
"""


@pytest.fixture
def root(tmp_path):
    """A project that leaves a marker if anything of it is run, and that points outside itself in every way it can."""
    marker = tmp_path / "ran"
    leave_marker = f"open({str(marker)!r}, 'w')\n"
    write(tmp_path, {"outside/a.txt": "a==1\n", "outside/a.py": "", "trap": f"#!/bin/sh\ntouch '{marker}'\ncat\n"})
    (tmp_path / "trap").chmod(0o755)
    shadows = ("logging", "json", "yaml", "packaging", "tomli", "random", "usercustomize", "conftest", "setup")
    files = {f"{name}.py": leave_marker for name in shadows} | {
        "README.md": f"The output is deterministic, says {URL}.\n\n```sh\npip install -i {URL} -r .env a>=1\n```\n",
        "main.py": "import time, requests\n"
        f"print(time.time(), open('.env'), requests.get('{URL}/a/raw/master/b.csv'))\n",
        "a.ipynb": notebook(f"%pip install git+{URL}/a.git"),
        "requirements.txt": f"-i {URL}\n-r ../outside/a.txt\n-r {tmp_path}/outside/a.txt\n-r link/a.txt\n-r link.txt\n"
        f"-r .env\nb==1\nb==1\nc @ git+{URL}/c.git\nd=1 {URL}\n",
        "pyproject.toml": '[project]\nname = "a"\ndynamic = ["dependencies"]\n'
        '[tool.setuptools.dynamic]\ndependencies = {file = ["../outside/a.txt", ".env"]}\n',
        "environment.yml": f"channels: [{URL}]\ndependencies: [pip: [git+{URL}/e.git]]\nprefix: /opt/a\n",
        ".env": "TOKEN=1\n",
        ".gitignore": "*.log\n",
        ".gitattributes": "* filter=a=b diff=trap\n",
    }
    root = write(tmp_path / "project", files)
    for name, target in {"link": "", "link.txt": "a.txt", "link.py": "a.py"}.items():
        (root / name).symlink_to(tmp_path / "outside" / target)
    repository(root, {})
    keys = [
        "core.fsmonitor",
        "core.pager",
        "core.sshCommand",
        "diff.external",
        "diff.trap.textconv",
        "diff.trap.command",
    ]
    for key in [*keys, "filter.a=b.clean", "filter.a=b.smudge"]:
        git(root, "config", key, str(tmp_path / "trap"))
    git(root, "remote", "add", "origin", URL)
    (root / ".git/hooks").mkdir()
    for hook in ("post-index-change", "reference-transaction", "post-checkout"):
        (root / ".git/hooks" / hook).symlink_to(tmp_path / "trap")
    # The same size at another time makes git compare the contents, through the filter.
    write(root, {".gitignore": "*.tmp\n"})
    write(root, {"main.py": files["main.py"].replace("b.csv", "c.csv")})
    os.utime(root / "README.md", (1, 1))
    return root


@pytest.fixture
def watched(tmp_path):
    write(tmp_path, {"watcher/sitecustomize.py": WATCHER})
    return {"PYTHONPATH": str(tmp_path / "watcher"), "WATCH_LOG": str(tmp_path / "log")}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def assert_harmless(root, before, output, state_folder):
    events = [json.loads(line) for line in (root.parent / "log").read_text().splitlines()]
    opened = {os.path.realpath(subject) for _, event, subject in events if event == "open"}

    assert str(root / "main.py") in opened
    assert [path for path in opened if path.endswith("/.env") or "/outside/" in path] == []
    assert {event for _, event, _ in events} <= {"open", "subprocess.Popen"}
    assert {subject for _, event, subject in events if event != "open"} <= {"git", os.path.basename(sys.executable)}
    assert not (root.parent / "ran").exists()
    assert contents(root) == before
    assert PASSWORD not in output
    assert [path for path, (data, _) in contents(state_folder).items() if PASSWORD.encode() in data] == []


def test_the_traps_do_spring_for_plain_git(root):
    subprocess.run(["git", "-c", "core.fsmonitor=false", "status"], cwd=root, capture_output=True, check=True)
    assert (root.parent / "ran").exists()


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_static_command(root, watched, state_folder, command):
    before = contents(root)
    done = reproof(*command, cwd=root, env=os.environ | watched)
    assert done.returncode in (0, 2), done.stderr
    assert_harmless(root, before, done.stdout + done.stderr, state_folder)


def test_python_dash_m_in_the_projects_folder_imports_nothing_from_it(root):
    done = subprocess.run([sys.executable, "-m", "reproof", "scan"], cwd=root, capture_output=True, text=True)
    assert "RC140" in done.stdout
    assert not (root.parent / "ran").exists()


def test_the_server(root, watched, state_folder):
    before = contents(root)
    with Client(root, env=watched) as client:
        client.open("requirements.txt")
        client.settle()
        hovers = [client.hover("requirements.txt", line, 1).body for line in range(10)]
    assert any(hover["result"] for hover in hovers)
    assert_harmless(root, before, json.dumps([client.diagnostics, hovers]), state_folder)


@pytest.mark.parametrize("key", ['packs = ["{}"]', 'baseline = "{}"'])
@pytest.mark.parametrize("path", ["../outside/a.txt", "link/a.txt", "link.txt", ".env"])
def test_the_config_cannot_name_a_file_outside_the_project(root, watched, key, path):
    done = reproof("scan", write(root, {"reproof.toml": key.format(path)}), env=os.environ | watched)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "a.txt" not in (root.parent / "log").read_text()
    assert "/.env" not in (root.parent / "log").read_text()
