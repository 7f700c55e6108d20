"""Starting and ending a worker. It imports next to nothing, since the first worker starts before all else."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import weakref
from typing import Any

Process = subprocess.Popen[bytes]


def start() -> Process:
    # -P keeps the project's own logging.py out of the import path. The new session lets `end` reach all children.
    command = [sys.executable, "-P", "-m", "reproof.lsp.worker"]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    if sys.platform != "linux":
        return subprocess.Popen(command, **pipes)

    import fcntl

    # A worker that is stuck never notices a killed server. So Linux is asked to kill it when this idle pipe closes.
    far_end, near_end = os.pipe()
    try:
        process = subprocess.Popen(command, pass_fds=[far_end], **pipes)
        weakref.finalize(process, os.close, os.dup(near_end))
        fcntl.fcntl(far_end, fcntl.F_SETOWN, -process.pid)
        fcntl.fcntl(far_end, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(far_end, fcntl.F_SETFL, os.O_ASYNC)
    finally:
        os.close(far_end)
        os.close(near_end)
    return process


def end(process: Process) -> None:
    if sys.platform == "win32":
        taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
        subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(5)
