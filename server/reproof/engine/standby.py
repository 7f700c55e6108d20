"""A child that gets ready to read while a command is still loading the engine and listing the project."""

from __future__ import annotations

import marshal
import mmap
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from reproof.engine import tasks
from reproof.engine.forks import Fork, scratch_file
from reproof.engine.tasks import Task
from reproof.model import patterns
from reproof.readers import dispatch

MOST_TASKS = 1 << 20


class Standby:
    """It opens no file of the project until it is given tasks, and takes one batch. `stack` ends it.

    `takers` says who has taken each task, and the results come in `output`.
    """

    def __init__(self, stack: ExitStack) -> None:
        self.takers = stack.enter_context(mmap.mmap(-1, MOST_TASKS))
        self.output = stack.enter_context(scratch_file())
        self.is_free = True
        self._request = stack.enter_context(scratch_file())
        self._parent = os.getpid()
        # Both ends stay open here, so that calling a child that has died is no error.
        self._bell, self._button = os.pipe()
        stack.callback(os.close, self._bell)
        stack.callback(os.close, self._button)
        self.poll = stack.enter_context(Fork(self._serve)).poll

    def give(self, root: str, mark: int, numbered: list[tuple[int, Task]]) -> None:
        """Have it work through the tasks in this order, and put `mark` on those that it takes."""
        self.is_free = False
        marshal.dump((root, mark, [(number, *task) for number, task in numbered]), self._request)
        self._request.seek(0)
        os.write(self._button, b"!")

    def _serve(self) -> None:
        os.close(self._button)
        os.set_blocking(self._bell, False)
        for _ in _preparations():
            with suppress(BlockingIOError):
                is_called = os.read(self._bell, 1)
                break
        else:
            os.set_blocking(self._bell, True)
            is_called = os.read(self._bell, 1)
        if is_called:
            root, mark, rows = marshal.loads(self._request.read())
            by_number = {row[0]: Task(*row[1:]) for row in rows}
            taken = ((number, by_number[number]) for number in tasks.take(self.takers, by_number, mark))
            tasks.work(root, taken, self.output, self._parent)


def _preparations() -> Iterator[None]:
    """Short steps, the surest to be needed first."""
    yield from dispatch.preload()
    yield from patterns.compile_ahead()
