"""Copies of this process, which do part of its work on another core."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Self


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


def scratch_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("reproof"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Put off Ctrl+C, so that it cannot come between the start of a child and the setting up of its end.

    What starts within the block never sees Ctrl+C, and is for this process to end.
    """
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class Fork:
    """Runs a function in a child at once, which may return an exit status. Leaving the `with` block ends the child."""

    def __init__(self, work: Callable[[], int | None]) -> None:
        self._status: int | None = None
        self._pid = os.fork()
        if self._pid == 0:
            try:
                os._exit(work() or 0)
            finally:
                os._exit(1)

    def poll(self, waits: bool) -> int | None:
        """The exit status, which is negative for a signal, or None while the child runs."""
        if self._status is None:
            ended, status = os.waitpid(self._pid, 0 if waits else os.WNOHANG)
            self._status = os.waitstatus_to_exitcode(status) if ended else None
        return self._status

    def end(self) -> None:
        """Kill the child if it still runs."""
        if self._status is None:
            # Ctrl+C may have come after it was waited for, and before its status was kept.
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(self._pid, signal.SIGKILL)
                self.poll(True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
