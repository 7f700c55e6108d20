"""Code that hangs, floods, forks or reaches outside the workspace."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import uuid

import pytest

from reproof.run import runner
from tests.run.helpers import (
    each_sandbox,
    every_byte,
    needs_sandbox,
    package,
    processes_naming,
    program,
    prove,
    reproduce,
)
from tests.support import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these look for processes in /proc")


@pytest.fixture
def tag():
    return uuid.uuid4().hex


def with_daemon(tag, then):
    """A program that starts a grandchild in a session of its own, with no environment."""
    daemon = "import os, time\nif not os.fork():\n    os.setsid()\n    time.sleep(600)"
    return (
        f"import subprocess, sys, time\nsubprocess.run([sys.executable, '-c', {daemon!r}, {tag!r}], env={{}})\n{then}"
    )


@each_sandbox
def test_a_build_that_hangs_is_exit_124_and_leaves_no_process(root, tag, sandbox):
    ran = reproduce(package(root, build=with_daemon(tag, "time.sleep(600)")), "--timeout", "2", "--sandbox", sandbox)
    assert (ran.status, ran.report["reproduction"]["installation"]["exit_code"]) == (2, 124)
    assert "time limit of 2 s" in ran.findings("RC401")[0]["message"]
    assert processes_naming(tag) == []


@each_sandbox
def test_a_daemon_does_not_outlive_a_command_that_succeeds(root, tag, sandbox):
    assert prove(program(root, with_daemon(tag, "print(1)")), "--sandbox", sandbox, "--runs", "1").status == 0
    assert processes_naming(tag) == []


@each_sandbox
def test_a_command_that_hangs_leaves_its_finding_plausible(root, tag, sandbox):
    source = with_daemon(tag, "print(time.time())\ntime.sleep(600)")
    ran = prove(program(root, source), "--timeout", "1", "--sandbox", sandbox)
    assert (ran.status, set(ran.verdicts.values())) == (1, {"plausible"})
    assert "time limit of 1 s" in ran.report["experiment"]["problem"]
    assert processes_naming(tag) == []


def test_a_build_that_floods_still_gives_a_short_report(root):
    ran = reproduce(
        package(root, build="while True:\n    print('y' * 999)\n    __import__('time').sleep(1e-4)"), "--timeout", "1"
    )
    assert (ran.status, ran.report["reproduction"]["installation"]["exit_code"]) == (2, 124)
    assert len(json.dumps(ran.report)) < 100_000


def test_a_command_that_floods_is_stopped_and_its_log_is_bounded(root, workspaces):
    ran = prove(program(root, "import os\nwhile True:\n    os.write(1, b'y' * 2**20)"), "--timeout", "1")
    assert ran.status == 1
    assert "did not finish" in ran.report["experiment"]["problem"]
    assert max(path.stat().st_size for path in workspaces.rglob("*.log")) < 17 << 20


def test_a_flood_ends_before_the_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "FLOOD_BYTES", 1 << 20)
    command = [sys.executable, "-c", "import sys\nassert not sys.stdin.read()\nwhile True: print('y' * 999)"]
    options = {"environment": {}, "log": tmp_path / "log", "seconds": 600, "cancelled": threading.Event()}
    result = runner.run(command, cwd=tmp_path, **options)
    assert (result.ending, result.exit_code) == ("flooded", 124)


@each_sandbox
@pytest.mark.parametrize(("name", "number"), [("reproduce", signal.SIGINT), ("prove", signal.SIGTERM)])
def test_an_interrupted_run_still_gives_a_report(root, tag, workspaces, sandbox, name, number):
    package(root, build=with_daemon(tag, "time.sleep(600)"))
    words = ["--", sys.executable, "during_build.py"] if name == "prove" else []
    command = [sys.executable, "-m", "reproof", name, root, "--format", "json", "--sandbox", sandbox, *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while not processes_naming(tag) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)
        report = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 130
    assert report["experiment" if name == "prove" else "reproduction"]["cancelled"]
    assert processes_naming(tag) == []
    assert list(workspaces.iterdir()) == []


ATTEMPTS = """
import os, socket
def attempt(action):
    try:
        action()
    except OSError:
        return "refused"
    return "done"
results = [
    attempt(lambda: open({outside!r}, "w").close()),
    attempt(lambda: open({secret!r}).close()),
    attempt(lambda: socket.create_connection(("127.0.0.1", {port})).close()),
    attempt(lambda: open("inside", "w").close()),
]
raise RuntimeError(" ".join(results))
"""


@needs_sandbox
@pytest.mark.parametrize("run", [reproduce, prove])
@pytest.mark.parametrize(("sandbox", "results"), [("require", "refused refused refused done"), ("off", "done " * 3)])
def test_only_the_sandbox_stops_a_write_a_read_of_home_and_a_connection(root, tmp_path, run, sandbox, results):
    home, outside = tmp_path / "home", tmp_path / "outside.txt"
    home.mkdir()
    (home / "notes").write_text("private")
    with socket.create_server(("127.0.0.1", 0), backlog=64) as server:
        code = ATTEMPTS.format(outside=str(outside), secret=str(home / "notes"), port=server.getsockname()[1])
        ran = run(package(root, {"main.py": code}, build=code), "--sandbox", sandbox, HOME=str(home))
    assert f"RuntimeError: {results}" in json.dumps(ran.report)
    assert outside.exists() == (sandbox == "off")


@needs_sandbox
def test_a_link_among_the_logs_cannot_make_reproof_write_outside(root, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("kept")
    build = f"""
        import contextlib, os
        with contextlib.suppress(OSError):
            os.symlink({str(outside)!r}, "../logs/check.stdout.log")
    """
    assert reproduce(package(root, build=build), "--sandbox", "require").observed == []
    assert outside.read_text() == "kept"


@needs_sandbox
def test_a_link_in_place_of_the_copy_cannot_make_reproof_move_files(root, tmp_path):
    outside = write(tmp_path / "outside", {"notes.txt": "kept"})
    source = f"import os\ncopy = os.getcwd()\nos.rename(copy, copy + '-old')\nos.symlink({str(outside)!r}, copy)"
    assert prove(program(root, source), "--sandbox", "require", "--runs", "1").status == 0
    assert (outside / "notes.txt").read_text() == "kept"


@each_sandbox
def test_the_original_is_the_same_byte_for_byte(root, sandbox):
    source = """
        import helper, os, subprocess
        open("link", "w").write("changed")
        os.remove("README.md")
        subprocess.run(["git", "status"], capture_output=True, check=True)
    """
    program(root, source, {"helper.py": "", "data.txt": "kept"})
    os.symlink(root / "data.txt", root / "link")
    before = every_byte(root)
    assert prove(root, "--sandbox", sandbox, "--runs", "1").status == 0
    assert every_byte(root) == before
