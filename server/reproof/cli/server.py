"""`reproof server`."""

from __future__ import annotations

import argparse

from reproof.lsp.main import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted because some editors pass it; always on")


def run(arguments: argparse.Namespace) -> int:
    return serve()
