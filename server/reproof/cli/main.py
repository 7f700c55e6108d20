"""Chooses the command, and turns every failure into one line and an exit code."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

from reproof import __version__
from reproof.model.errors import ReproofError, cause_of, did_you_mean

# Each has a module of its name here, with `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "scan": "run every static rule",
    "claims": "audit the docs' determinism claims against the code",
    "reuse": "find duplicated code",
    "suggest": "say what could be done about each finding",
    "fix": "apply one SAFE suggestion, or roll it back; a dry run unless --apply is given",
    "verify": "rescan after a fix, and note the result in its report",
    "baseline": "save a report as a baseline, or compare reports",
    "reproduce": "install a copy of the project in a new environment (runs its code)",
    "prove": "find the lines that make a command's output vary (runs its code)",
    "explain": "show a rule, or list them all",
    "cache": "show or clean the state folder",
    "server": "run the language server on stdio",
}

USAGE_ERROR = 3
CANCELLED = 130


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A formatter is made for each argument, and would import `shutil` to measure the terminal.
        super().__init__(**options, formatter_class=partial(argparse.HelpFormatter, width=80))

    def format_help(self) -> str:
        self.formatter_class = argparse.HelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise ReproofError(f"{message} (see '{self.prog} --help')")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _fail("cancelled", CANCELLED)
    except BrokenPipeError:
        # The reader of a pipe has left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return USAGE_ERROR
    except ReproofError as error:
        return _fail(f"error: {error}", USAGE_ERROR)
    except OSError as error:
        return _fail(f"error: {f'{error.filename}: ' if error.filename else ''}{cause_of(error)}", USAGE_ERROR)
    except Exception as error:
        if os.environ.get("REPROOF_DEBUG"):
            raise
        return _fail(f"internal error: {cause_of(error)} (set REPROOF_DEBUG=1 for a traceback)", USAGE_ERROR)


def program() -> NoReturn:
    """The `reproof` command."""
    if sys.argv[1:2] not in (["scan"], ["claims"]):
        sys.exit(main())
    # These are short and leave nothing open. Freeing their many small values would only keep the user waiting.
    gc.disable()
    status = main()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def _run(argv: list[str]) -> int:
    parser = _Parser(prog="reproof", description="Shows why someone else could not reproduce a Python project.")
    parser.add_argument("--version", action="version", version=f"reproof {__version__}")
    commands = parser.add_subparsers(dest="chosen_command", metavar="COMMAND", required=True)
    chosen = argv[0] if argv and not argv[0].startswith("-") else None
    if chosen is not None and chosen not in COMMANDS:
        raise ReproofError(f"unknown command '{chosen}'{did_you_mean(chosen, COMMANDS)}")
    for name, summary in COMMANDS.items():
        if chosen in (None, name):
            command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
            if chosen:
                import_module(f"reproof.cli.{name}").add_arguments(command)
    arguments = parser.parse_args(argv)
    status: int = import_module(f"reproof.cli.{arguments.chosen_command}").run(arguments)
    return status


def _fail(message: str, status: int) -> int:
    from reproof.report.escaping import for_terminal

    print(f"reproof: {for_terminal(message)}", file=sys.stderr)
    return status
