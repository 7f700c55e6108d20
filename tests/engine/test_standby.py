"""The second process of a cold scan from the command line."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from reproof.engine import parallel, tasks
from reproof.engine.scanner import Scanner
from reproof.engine.standby import Standby
from reproof.store.cache import Cache
from tests.engine.test_work import FILES, PROMISE
from tests.support import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "project", FILES | PROMISE | {"tides/load.py": 'open("/home/ada/tides.csv")\n'})


@pytest.fixture
def stack(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    with ExitStack() as opened:
        yield opened


def callers_of(owner, name, tmp_path, monkeypatch):
    """A function that gives the ids of the processes that have called a function."""
    log, function = tmp_path / name, getattr(owner, name)
    log.touch()

    def noted(*arguments):
        with log.open("a") as file:
            print(os.getpid(), file=file)
        return function(*arguments)

    monkeypatch.setattr(owner, name, noted)
    return lambda: set(map(int, log.read_text().split()))


def test_it_reads_and_then_writes_the_whole_cache(root, stack, tmp_path, monkeypatch):
    alone = Scanner(root, "off").scan()
    readers = callers_of(tasks, "read_one", tmp_path, monkeypatch)
    writers = callers_of(Cache, "save", tmp_path, monkeypatch)

    def let_it_start(done, total):
        while total > 1 and not readers():
            time.sleep(0.01)

    cold = Scanner(root, "auto", Standby(stack)).scan(progress=let_it_start)
    assert (cold.findings, cold.gaps) == (alone.findings, alone.gaps)
    assert len(writers()) == 1
    assert readers() == writers() != {os.getpid()}
    warm = Scanner(root)
    assert warm.scan().findings == cold.findings
    assert warm.readings.parsed == []


def test_a_cache_that_it_cannot_write_is_told_of(root, stack, tmp_path, monkeypatch):
    monkeypatch.setenv("REPROOF_STATE_DIR", str(write(tmp_path, {"file": ""}) / "file"))
    writers = callers_of(Cache, "save", tmp_path, monkeypatch)
    (notice,) = Scanner(root, "auto", Standby(stack)).scan().notices
    assert notice.startswith("the cache could not be used")
    assert os.getpid() not in writers()


def test_if_it_has_died_the_scan_does_all_by_itself(root, stack, monkeypatch):
    monkeypatch.setattr(Standby, "_serve", lambda _: os.kill(os.getpid(), signal.SIGKILL))
    cold = Scanner(root, "auto", Standby(stack)).scan()
    warm = Scanner(root)
    assert (cold.findings, cold.gaps) == (warm.scan().findings, ())
    assert {"RC120", "RC600"} <= {finding.code for finding in cold.findings}
    assert warm.readings.parsed == []


def test_it_ends_when_its_command_is_killed():
    code = "import contextlib, os; from reproof.engine.standby import Standby; Standby(s := contextlib.ExitStack())"
    # The output is complete only once the child has closed its copy of the pipe.
    done = subprocess.run([sys.executable, "-c", code + "; os.kill(os.getpid(), 9)"], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (-signal.SIGKILL, b"")


@pytest.mark.skipif(parallel.cores() < 2, reason="one core has no use for it")
def test_only_a_cold_scan_starts_one(root):
    code = "import os, sys; os.register_at_fork(before=lambda: print('forked', file=sys.stderr))"
    command = [sys.executable, "-c", code + "; from reproof.cli.main import program; program()", "scan", root]
    cold, warm = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert ("forked" in cold.stderr, "forked" in warm.stderr) == (True, False)
    assert cold.stdout == warm.stdout


def test_the_children_leave_urgent_files_alone_until_their_other_work_would_just_last(stack, monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 1)

    def order(urgent_size):
        urgent = [tasks.Task("a.py", urgent_size, {"flow": None})]
        others = [tasks.Task(f"m{number}.py", 97_000, {"default": None}) for number in range(4)]
        return parallel.Batch(".", urgent, others, stack, None)._childs_order

    assert order(70_000) == [4, 3, 0, 2, 1]
    assert order(700_000) == [0, 4, 3, 2, 1]
