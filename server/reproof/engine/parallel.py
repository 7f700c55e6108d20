"""Reads files on every core, when there is enough to read to pay for the processes."""

from __future__ import annotations

import hashlib
import mmap
import os
import pickle
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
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
# Loading the readers for a kind of file is work too, and a second process does its part of that meanwhile.
_START_COST = 400_000
_TASKS_BETWEEN_LOOKS = 8
_NICENESS = 10

# A task's number, its digest if it has one, and the length of its facts, which is -1 when they are unchanged.
_HEADER = struct.Struct("<I?32si")
_FREE, _OWN = 0, 1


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


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


def scratch_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("reproof"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


def _cost(task: Task) -> int:
    if task.known_digest:
        return task.size // 20
    return _FILE_COST + task.size * (1 if task.reader == DEFAULT else _TREE_COST)


def _process_count(tasks: Sequence[Task], *, are_cores_busy: bool) -> int:
    work = sum(map(_cost, tasks))
    if can_fork():
        work += _START_COST * len({_is_code(task) for task in tasks if not task.known_digest})
    per_process = _WORK_PER_PROCESS * (1 if can_fork() else 8) * (32 if are_cores_busy else 1)
    return min(cores(), len(tasks) // 4, work // per_process, 64)


class _Child:
    def __init__(self, mark: int, output: IO[bytes], wait: Callable[[], int]) -> None:
        self.mark = mark
        self.wait = wait
        self._output = output
        self._offset = 0

    def results(self) -> Iterator[tuple[int, Result]]:
        """Those that it has written in full since the last call."""
        descriptor = self._output.fileno()
        if hasattr(os, "pread"):
            data = os.pread(descriptor, os.fstat(descriptor).st_size - self._offset, self._offset)
        else:
            self._output.seek(self._offset)
            data = self._output.read()
        at = 0
        while at + _HEADER.size <= len(data):
            number, has_digest, digest, length = _HEADER.unpack_from(data, at)
            end = at + _HEADER.size + max(length, 0)
            if end > len(data):
                break
            encoded = None if length < 0 else data[end - length : end]
            self._offset, at = self._offset + end - at, end
            facts = None if encoded is None else codec.decode(encoded)
            yield number, Result(digest if has_digest else None, facts, encoded)


class Batch:
    """Tasks that child processes start on at once. The caller joins in when it asks for the results.

    Forked children take Python files and the caller the rest, each the largest first, until they meet. So each loads
    only some of the readers, and none waits for another. Two may take one task at the same moment, which does no harm.
    """

    def __init__(self, root: str, tasks: Sequence[Task], stack: ExitStack, *, are_cores_busy: bool = False) -> None:
        self._root = root
        self._tasks = sorted(tasks, key=lambda task: (True, _cost(task)) if _is_code(task) else (False, -_cost(task)))
        count = _process_count(tasks, are_cores_busy=are_cores_busy)
        self._takers = stack.enter_context(mmap.mmap(-1, len(tasks))) if count > 1 else bytearray(len(tasks))
        self._children: list[_Child] = []
        self._forked: list[int] = []
        for mark in range(_OWN + 1, _OWN + count):
            try:
                output = stack.enter_context(scratch_file())
                wait = self._fork(mark, output, stack) if can_fork() else self._spawn(mark, count, output, stack)
            except OSError:
                break
            self._children.append(_Child(mark, output, wait))

    @property
    def is_shared(self) -> bool:
        return bool(self._children)

    def give_way(self) -> None:
        """Let the children run when nothing more urgent does."""
        for pid in self._forked:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, pid) + _NICENESS)

    def results(self) -> Iterator[tuple[Task, Result]]:
        """Every task's result, in no particular order. What a child leaves undone is read here."""
        left = dict(enumerate(self._tasks))

        def new(results: Iterable[tuple[int, Result]]) -> Iterator[tuple[Task, Result]]:
            return ((left.pop(number), result) for number, result in results if number in left)

        for done, number in enumerate(self._take(list(left), _OWN), 1):
            yield from new([(number, read_one(self._root, self._tasks[number]))])
            # Without pread, looking would move the place where a child writes.
            for child in self._children if hasattr(os, "pread") and done % _TASKS_BETWEEN_LOOKS == 0 else ():
                yield from new(child.results())
        for child in self._children:
            status = child.wait()
            yield from new(child.results())
            undone = [number for number in left if self._takers[number] == child.mark]
            if status < 0 and undone:
                task = left.pop(undone[-1])
                reason = f"the process that read it ended with signal {-status}"
                yield task, Result(None, (Gap(task.path, reason, "error"),))
        yield from ((task, read_one(self._root, task)) for task in left.values())

    def _take(self, numbers: Iterable[int], mark: int) -> Iterator[int]:
        for number in numbers:
            if self._takers[number] == _FREE:
                self._takers[number] = mark
                yield number

    def _fork(self, mark: int, output: IO[bytes], stack: ExitStack) -> Callable[[], int]:
        parent = os.getpid()
        running = [os.fork()]
        if running == [0]:
            try:
                numbers = self._take(reversed(range(len(self._tasks))), mark)
                _work(self._root, ((number, self._tasks[number]) for number in numbers), output, parent)
            finally:
                os._exit(0)
        self._forked += running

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

    def _spawn(self, mark: int, count: int, output: IO[bytes], stack: ExitStack) -> Callable[[], int]:
        """A new interpreter shares no memory, so it is given its tasks."""
        numbers = self._take(range(len(self._tasks) - mark, -1, -count), mark)
        with scratch_file() as request:
            pickle.dump((self._root, [(number, *self._tasks[number]) for number in numbers]), request)
            request.seek(0)
            # -P keeps the current folder, which may be the project, off the import path.
            child = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=request, stdout=output)
        stack.callback(child.wait)
        stack.callback(child.kill)
        return child.wait


def _is_code(task: Task) -> bool:
    return task.path.endswith(".py")


def _work(root: str, tasks: Iterable[tuple[int, Task]], output: IO[bytes], parent: int) -> None:
    for number, task in tasks:
        if os.getppid() != parent:
            return
        digest, facts, _ = read_one(root, task)
        encoded = b"" if facts is None else codec.encode(facts)
        output.write(_HEADER.pack(number, bool(digest), digest or b"", -1 if facts is None else len(encoded)) + encoded)
        output.flush()


if __name__ == "__main__":
    given_root, given_tasks = pickle.load(sys.stdin.buffer)
    _work(given_root, ((row[0], Task(*row[1:])) for row in given_tasks), sys.stdout.buffer, os.getppid())
