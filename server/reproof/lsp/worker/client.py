"""The server's handle on a worker: one job at a time, and a new process when the old one dies or hangs."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import pickle
import queue
import threading
from collections.abc import Callable
from typing import TypeVar

from reproof.lsp.worker import spawn
from reproof.lsp.worker.messages import Answer, Event, Job, Progress, Update
from reproof.model.errors import ReproofError, cause_of

T = TypeVar("T")

log = logging.getLogger(__name__)

SILENCE_SECONDS = 120.0


class WorkerLostError(ReproofError):
    """The process died or hung during a job, which may or may not have had its effect."""


class _Link:
    """One process. Threads do the reading and writing, so a stuck worker cannot block the event loop."""

    def __init__(self, process: spawn.Process) -> None:
        self.process = process
        self.inbox: asyncio.Queue[Event | Answer | None] = asyncio.Queue()
        self.outbox: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._loop = asyncio.get_running_loop()
        for work in (self._read, self._write):
            threading.Thread(target=work, name="worker link", daemon=True).start()

    def close(self) -> None:
        self.outbox.put(None)
        spawn.end(self.process)

    def _read(self) -> None:
        assert self.process.stdout
        # The RuntimeError is that of a loop that has closed.
        with contextlib.suppress(RuntimeError), self.process.stdout as stream:
            with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    self._loop.call_soon_threadsafe(self.inbox.put_nowait, pickle.load(stream))
            self._loop.call_soon_threadsafe(self.inbox.put_nowait, None)

    def _write(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError), self.process.stdin as stream:
            while (job := self.outbox.get()) is not None:
                pickle.dump(job, stream, pickle.HIGHEST_PROTOCOL)
                stream.flush()


class Worker:
    def __init__(self, on_lost: Callable[[str], None], process: spawn.Process | None = None) -> None:
        self._on_lost = on_lost
        self._link = _Link(process) if process else None
        self._turn = asyncio.Lock()
        self._patience = _patience()

    async def call(self, job: Job, kind: type[T], on_event: Callable[[Progress | Update], None] | None = None) -> T:
        """The job's answer. Cancelling a job that has begun ends the process, so the work really stops."""
        async with self._turn:
            link = self._living_link()
            link.outbox.put(job)
            try:
                while isinstance(message := await self._next(link), Event):
                    if on_event:
                        on_event(message.value)
            except BaseException:
                self.close()
                raise
        if message.error is not None:
            raise ReproofError(message.error)
        assert isinstance(message.value, kind)
        return message.value

    def close(self) -> None:
        if self._link:
            self._link.close()
            self._link = None

    def _living_link(self) -> _Link:
        if self._link and (code := self._link.process.poll()) is not None:
            self._lost(f"ended with code {code}")
            self.close()
        try:
            self._link = self._link or _Link(spawn.start())
        except OSError as error:
            raise self._lost(f"could not start: {cause_of(error)}") from None
        return self._link

    async def _next(self, link: _Link) -> Event | Answer:
        try:
            async with asyncio.timeout(self._patience):
                message = await link.inbox.get()
        except TimeoutError:
            raise self._lost(f"gave no sign of life for {self._patience:g} seconds") from None
        if message is None:
            raise self._lost("ended unexpectedly")
        return message

    def _lost(self, how: str) -> WorkerLostError:
        log.warning("The worker %s.", how)
        self._on_lost(how)
        return WorkerLostError(f"the scanning process {how}")


def _patience() -> float:
    try:
        return float(os.environ.get("REPROOF_WORKER_TIMEOUT", SILENCE_SECONDS))
    except ValueError:
        log.warning("REPROOF_WORKER_TIMEOUT is not a number of seconds, so %g holds.", SILENCE_SECONDS)
        return SILENCE_SECONDS
