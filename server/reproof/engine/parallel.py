"""Reads files on every core, when there is enough to read to pay for the processes."""

from __future__ import annotations

import hashlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import IO, NamedTuple

from reproof.model.errors import UnreadableError
from reproof.model.facts.common import Fact, Gap
from reproof.project.view import DEFAULT
from reproof.readers import dispatch
from reproof.store import codec
from reproof.workspace.files import read_listed

# Bytes of skimming that repay one more process. A reader that builds a syntax tree does far more work per byte.
_WORK_PER_PROCESS = 600_000
_TREE_COST = 12
_FILE_COST = 3000


class Task(NamedTuple):
    path: str
    reader: str
    size: int
    known_digest: bytes | None


class Result(NamedTuple):
    """`facts` is None when the bytes still have the known digest. `digest` is None when they could not be read."""

    digest: bytes | None
    facts: tuple[Fact, ...] | None
    encoded: bytes | None = None


def digest_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def read_one(root: str, task: Task) -> Result:
    try:
        data = read_listed(root, task.path, dispatch.size_limit(task.path))
    except UnreadableError as error:
        return Result(None, (Gap(task.path, f"not read: {error}"),))
    digest = digest_of(data)
    return Result(digest, None if digest == task.known_digest else dispatch.read(task.path, task.reader, data))


def read_all(root: str, tasks: Sequence[Task]) -> Iterator[tuple[Task, Result]]:
    """Every task's result, in no particular order."""
    own, *others = _shares(tasks)
    with ExitStack() as stack:
        children = [(share, _start(root, share, stack)) for share in others]
        yield from ((task, read_one(root, task)) for task in own)
        for share, finish in children:
            results = finish()
            yield from zip(share, results, strict=False)
            yield from ((task, read_one(root, task)) for task in share[len(results) :])


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _shares(tasks: Sequence[Task]) -> list[list[Task]]:
    def cost(task: Task) -> int:
        if task.known_digest:
            return task.size // 20
        return _FILE_COST + task.size * (1 if task.reader == DEFAULT else _TREE_COST)

    per_process = _WORK_PER_PROCESS * (1 if can_fork() else 8)
    count = max(1, min(cores(), len(tasks), sum(map(cost, tasks)) // per_process))
    ordered = sorted(tasks, key=cost, reverse=True)
    return [ordered[start::count] for start in range(count)]


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


def _start(root: str, share: list[Task], stack: ExitStack) -> Callable[[], list[Result]]:
    """Start a child on a share. What it leaves undone, even all of it, is read by the caller."""
    try:
        output = stack.enter_context(scratch_file())
        wait = _fork(root, share, output, stack) if can_fork() else _spawn(root, share, output, stack)
    except OSError:
        return list

    def finish() -> list[Result]:
        status = wait()
        output.seek(0)
        results = []
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                digest, encoded = pickle.load(output)
                results.append(Result(digest, None if encoded is None else codec.decode(encoded), encoded))
        if status < 0 and len(results) < len(share):
            gap = Gap(share[len(results)].path, f"the process that read it ended with signal {-status}", "error")
            results.append(Result(None, (gap,)))
        return results

    return finish


def scratch_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("reproof"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


def _fork(root: str, share: list[Task], output: IO[bytes], stack: ExitStack) -> Callable[[], int]:
    parent = os.getpid()
    running = [os.fork()]
    if running == [0]:
        try:
            _work(root, share, output, parent)
        finally:
            os._exit(0)

    def wait() -> int:
        status = os.waitpid(running[0], 0)[1]
        running.clear()
        return os.waitstatus_to_exitcode(status)

    @stack.callback
    def end() -> None:
        if running:
            os.kill(running[0], signal.SIGKILL)
            wait()

    return wait


def _spawn(root: str, share: list[Task], output: IO[bytes], stack: ExitStack) -> Callable[[], int]:
    with scratch_file() as request:
        pickle.dump((root, [tuple(task) for task in share]), request)
        request.seek(0)
        # -P keeps the current folder, which may be the project, off the import path.
        child = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=request, stdout=output)
    stack.callback(child.wait)
    stack.callback(child.kill)
    return child.wait


def _work(root: str, share: list[Task], output: IO[bytes], parent: int) -> None:
    for task in share:
        if os.getppid() != parent:
            return
        result = read_one(root, task)
        pickle.dump((result.digest, None if result.facts is None else codec.encode(result.facts)), output)
        output.flush()


if __name__ == "__main__":
    given_root, given_tasks = pickle.load(sys.stdin.buffer)
    _work(given_root, [Task(*task) for task in given_tasks], sys.stdout.buffer, os.getppid())
