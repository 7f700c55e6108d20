"""Starting and ending a worker. It imports next to nothing, since the first worker starts before all else."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys

Process = subprocess.Popen[bytes]


def start() -> Process:
    # -P keeps the project's own logging.py out of the import path. The new session lets `end` reach all children.
    command = [sys.executable, "-P", "-m", "reproof.lsp.worker"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)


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
