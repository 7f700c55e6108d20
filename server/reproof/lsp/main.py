"""Starts the server. The order matters: the pipes are claimed and the worker is under way before the slow imports."""

from __future__ import annotations

import os
import sys

from reproof.lsp import stdio
from reproof.lsp.worker import spawn


def serve() -> int:
    """Speaks LSP on stdio until the editor is done, and returns the exit code."""
    incoming, outgoing = stdio.claim()
    worker = spawn.start()
    _stop_importing_from_working_directory()

    import asyncio
    import logging

    from reproof.lsp.server import run

    logging.basicConfig(format="%(name)s: %(message)s", level=logging.WARNING)
    return asyncio.run(run(incoming, outgoing, worker))


def _stop_importing_from_working_directory() -> None:
    """`python -m reproof` without -P puts it first, where a project's logging.py would be taken for Python's."""
    if not sys.flags.safe_path and sys.path and os.path.abspath(sys.path[0]) == os.getcwd():
        del sys.path[0]
