"""A fault at every step of a write. A step is any call that creates, changes or removes a file."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

import pytest

from reproof.engine.scanner import Scanner
from reproof.store.fix_records import Records
from tests.fixes.projects import IGNORES, apply, fix, records, snapshot
from tests.support import write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the faults are made with fork and POSIX limits")

STEPS = ("open", "fsync", "chmod", "replace", "unlink", "mkdir")
THEIRS = b"# someone else's\n"
# The fewest steps that make a write: three files are each opened, synced and renamed.
FEWEST_STEPS = 9
QUICK = ("--select", "RC140", "--cache-mode", "off", "--json", os.devnull, "--markdown", os.devnull)


@contextmanager
def stepping(on_step):
    """Call `on_step(number)` before each step. Gives the list of the steps so far."""
    taken = []

    def wrapped(name, real):
        def call(*arguments, **options):
            is_reading = name == "open" and not arguments[1] & (os.O_WRONLY | os.O_RDWR)
            # The registry for clean-up is no part of a write, and its failures are ignored.
            if not is_reading and not any(part in str(arguments[0]) for part in ("registry", os.devnull)):
                taken.append(name)
                on_step(len(taken))
            return real(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in STEPS:
            patch.setattr(os, name, wrapped(name, getattr(os, name)))
        yield taken


def fresh_projects(tmp_path):
    for step in count(1):
        root = write(tmp_path / str(step), IGNORES.files())
        yield step, root, snapshot(root)


def assert_clean_after_next_run(root, start, state_folder):
    listed = records(root)
    assert snapshot(root).keys() == start.keys()
    assert not list(state_folder.glob("*/fixes/**/*.tmp"))
    assert not {"WRITING", "RESTORING"} & {record["status"] for record in listed}
    usable = [record["record_id"] for record in listed if record["can_roll_back"]]
    assert len(usable) == ((root / IGNORES.path).read_bytes() == IGNORES.new)
    for record_id in usable:
        assert fix(root, "--rollback", record_id, *QUICK)[0] == 0
    assert snapshot(root) == start


@pytest.mark.parametrize("lasts", [False, True], ids=["once", "from-then-on"])
@pytest.mark.parametrize("cause", [errno.ENOSPC, errno.EACCES], ids=["disk-full", "permission-lost"])
def test_an_error_at_any_step_is_told_truly(tmp_path, state_folder, cause, lasts):
    seen = set()
    for step, root, start in fresh_projects(tmp_path):

        def fail(number, step=step):
            if number == step or (lasts and number > step):
                raise OSError(cause, os.strerror(cause))

        with stepping(fail) as taken:
            code, result = apply(root, IGNORES, *QUICK)
        truths = {0: ("APPLIED", IGNORES.new), 3: (None, IGNORES.old), 6: ("ROLLED_BACK", IGNORES.old)}
        assert (result.get("status"), (root / IGNORES.path).read_bytes()) == truths[code], (step, taken)
        assert code == 0 or os.strerror(cause).lower() in result.get("error", result.get("reason"))
        assert_clean_after_next_run(root, start, state_folder)
        seen.add(code)
        if len(taken) < step:
            break
    assert step > FEWEST_STEPS
    assert seen == {0, 3, 6}


def killed_at(step, action):
    """Whether the action, run in a child that is killed at a step, got that far."""
    if (child := os.fork()) == 0:
        try:
            with stepping(lambda number: number == step and os.kill(os.getpid(), signal.SIGKILL)):
                action()
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("during", ["apply", "rollback"])
def test_a_kill_at_any_step_is_cleaned_up_by_the_next_run(tmp_path, state_folder, during):
    contents, has_left_a_file = set(), False
    for step, root, start in fresh_projects(tmp_path):
        arguments = ["--suggestion", IGNORES.id, "--apply"]
        if during == "rollback":
            arguments = ["--rollback", apply(root, IGNORES, *QUICK)[1]["record_id"]]
        if not killed_at(step, lambda root=root, arguments=arguments: fix(root, *arguments, *QUICK)):
            break
        contents.add((root / IGNORES.path).read_bytes())
        has_left_a_file |= snapshot(root).keys() != start.keys()
        assert_clean_after_next_run(root, start, state_folder)
    assert step > FEWEST_STEPS
    assert contents == {IGNORES.old, IGNORES.new}
    assert has_left_a_file


def test_another_writer_at_any_step_never_loses_its_bytes(tmp_path):
    seen = set()
    for step, root, start in fresh_projects(tmp_path):
        target, found = root / IGNORES.path, []

        def intrude(number, step=step, target=target, found=found):
            if number == step:
                found.append(target.read_bytes())
                target.write_bytes(THEIRS)

        with stepping(intrude):
            code, result = apply(root, IGNORES, *QUICK)
        if not found:
            break
        assert snapshot(root) == start | {IGNORES.path: (THEIRS, start[IGNORES.path][1])}, step
        truths = {IGNORES.old: [(5, "STALE")], IGNORES.new: [(7, "ROLLBACK_FAILED"), (0, "APPLIED")]}
        assert (code, result["status"]) in truths[found[0]]
        assert not any(record["can_roll_back"] for record in records(root))
        seen.add(code)
    assert seen == {0, 5, 7}


def test_ctrl_c_at_any_step_of_the_write_leaves_the_old_bytes(tmp_path, state_folder):
    for step, root, start in fresh_projects(tmp_path):

        def interrupt(number, step=step):
            if number == step:
                raise KeyboardInterrupt

        with stepping(interrupt):
            code = apply(root, IGNORES, *QUICK)[0]
        if code == 0:
            break
        assert (code, (root / IGNORES.path).read_bytes()) == (130, IGNORES.old), step
        assert_clean_after_next_run(root, start, state_folder)
    assert step > FEWEST_STEPS


def failing_rescan(monkeypatch, root, fault):
    real = Scanner.scan

    def scan(*arguments, **options):
        if (root / IGNORES.path).read_bytes() == IGNORES.new:
            fault()
        return real(*arguments, **options)

    monkeypatch.setattr(Scanner, "scan", scan)


@pytest.mark.parametrize(("error", "code"), [(MemoryError, 6), (KeyboardInterrupt, 130)])
def test_a_crash_or_ctrl_c_in_the_rescan_restores_the_file(tmp_path, monkeypatch, error, code):
    root = write(tmp_path, IGNORES.files())
    start = snapshot(root)

    def crash():
        raise error

    failing_rescan(monkeypatch, root, crash)
    assert apply(root, IGNORES)[0] == code
    assert snapshot(root) == start
    assert [record["status"] for record in records(root)] == ["ROLLED_BACK"]


def test_a_restore_that_fails_is_exit_7_and_can_be_finished_later(tmp_path):
    root = write(tmp_path, IGNORES.files())
    start = snapshot(root)
    with pytest.MonkeyPatch.context() as patch:

        def refuse(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        failing_rescan(patch, root, lambda: (patch.setattr(os, "replace", refuse), refuse()))
        code, result = apply(root, IGNORES, *QUICK)
    assert (code, result["status"], result["rollback"], result["applied"]) == (7, "ROLLBACK_FAILED", "FAILED", False)
    assert (root / IGNORES.path).read_bytes() == IGNORES.new
    assert any(result["backup_path"] in message for message in result["messages"])
    assert fix(root, "--rollback", result["record_id"])[0] == 0
    assert snapshot(root) == start


def test_a_write_that_the_system_really_cuts_short_leaves_the_old_bytes(tmp_path):
    import resource

    old = b"# padding\n" * 5000
    root = write(tmp_path, IGNORES.files(old))
    start = snapshot(root)
    command = [sys.executable, "-P", "-m", "reproof", "fix", root, "--suggestion", IGNORES.id, "--apply", *QUICK]
    # The backup just fits under the limit, and the longer new file does not.
    limit = (len(old) + 5,) * 2
    done = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert (done.returncode, done.stdout.splitlines()[0]) == (6, "ROLLED_BACK: the fix failed: file too large.")
    assert snapshot(root) == start


def test_of_several_fixes_at_one_moment_exactly_one_writes(tmp_path):
    root = write(tmp_path, IGNORES.files())
    # Each says when it has passed every gate, and then all wait for the lock that this test holds.
    script = (
        "import sys; from reproof.cli.main import main; from reproof.store.fix_records import Records\n"
        "real = Records.locked\n"
        "Records.locked = lambda self: (print('waiting', flush=True), real(self))[1]\n"
        "sys.exit(main())"
    )
    command = [sys.executable, "-P", "-c", script, "fix", root, "--suggestion", IGNORES.id, "--apply", *QUICK]
    with Records(os.path.realpath(root)).locked():
        children = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
        assert [child.stdout.readline() for child in children] == ["waiting\n"] * 3
        assert (root / IGNORES.path).read_bytes() == IGNORES.old
    outputs = [child.communicate(timeout=60)[0] for child in children]
    assert sorted(child.returncode for child in children) == [0, 5, 5]
    assert sum("STALE" in output for output in outputs) == 2
    assert (root / IGNORES.path).read_bytes() == IGNORES.new
    assert len(records(root)) == 1
