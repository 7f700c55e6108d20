"""Noticing that the editor is gone even though something else still holds our pipes open."""

from __future__ import annotations

import os
import select
import sys
import threading
import time
from collections.abc import Callable

POLL_SECONDS = 3


def when_ended(pid: int, callback: Callable[[], object]) -> None:
    """Calls back from a thread. A process that cannot be seen, as from inside a container, is never reported."""

    def watch() -> None:
        try:
            _wait_for(pid)
        except (OSError, OverflowError):
            return
        callback()

    if pid > 0:
        threading.Thread(target=watch, name="editor watch", daemon=True).start()


if sys.platform == "win32":
    import _winapi

    def _wait_for(pid: int) -> None:
        _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid), _winapi.INFINITE)

else:

    def _wait_for(pid: int) -> None:
        os.kill(pid, 0)
        try:
            select.select([os.pidfd_open(pid)], [], [])
        except (AttributeError, OSError):
            _poll(pid)

    def _poll(pid: int) -> None:
        """For systems where one cannot sleep until another process ends."""
        try:
            while True:
                time.sleep(POLL_SECONDS)
                os.kill(pid, 0)
        except ProcessLookupError:
            return
