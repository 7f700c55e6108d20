"""Compares the editor's buffers with the disk, and turns unsaved ones into the bytes that saving would write."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from reproof.lsp.positions import lines_of
from reproof.lsp.worker.messages import Buffer, CellText
from reproof.model import limits
from reproof.model.decoding import decode
from reproof.model.errors import UnreadableError
from reproof.workspace.files import read_inside


def on_disk(root: str, path: str) -> bytes | None:
    try:
        return read_inside(root, path, limits.NOTEBOOK_BYTES)
    except UnreadableError:
        return None


def unsaved(root: str, buffers: Mapping[str, Buffer]) -> dict[str, bytes | None]:
    """The buffers that differ from the disk. None is for one with no readable file behind it, which is left out."""
    found: dict[str, bytes | None] = {}
    for path, buffer in buffers.items():
        data = on_disk(root, path)
        if data is None:
            found[path] = None
        elif differs(buffer, data):
            found[path] = _text_bytes(buffer, data) if isinstance(buffer, str) else _notebook_bytes(buffer, data)
    return found


def differs(buffer: Buffer, data: bytes) -> bool:
    """A byte order mark, line ends and a final newline do not count, since editors hide or change them."""
    if not isinstance(buffer, str):
        return [lines_of(cell.source) for cell in buffer] != [lines_of(source) for source in cell_sources(data)]
    shown = _plain(buffer)
    try:
        text = decode(data)[0]
    except UnreadableError:
        return True
    # For bytes that are not UTF-8, Neovim falls back on Latin-1 and VS Code on replacement characters.
    readings = (text, data.decode("latin-1"), data.decode("utf-8", "replace"))
    return all(_plain(reading) != shown for reading in readings)


def cell_sources(data: bytes) -> list[str]:
    try:
        return ["".join(cell.get("source", "")) for cell in _notebook(data).get("cells", ())]
    except (AttributeError, TypeError):
        return []


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")


def _text_bytes(text: str, saved: bytes) -> bytes:
    text = text.removeprefix("\ufeff")
    try:
        _, encoding, mark = decode(saved)
        return mark + text.encode(encoding)
    except (UnreadableError, UnicodeError):
        return text.encode("utf-8", "replace")


def _notebook_bytes(cells: tuple[CellText, ...], saved: bytes) -> bytes:
    listed = [
        {
            "cell_type": "code" if cell.is_code else "markdown",
            "execution_count": cell.execution_count,
            "source": cell.source.replace("\r\n", "\n").splitlines(keepends=True),
        }
        for cell in cells
    ]
    # One line for each line of source, as Jupyter writes it, so that a suppression comment covers what it should.
    return json.dumps({"nbformat": 4, **_notebook(saved), "cells": listed}, indent=1).encode()


def _notebook(data: bytes) -> dict[str, Any]:
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return notebook if isinstance(notebook, dict) else {}
