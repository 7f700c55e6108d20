"""The two pipes to whoever started this process."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import BinaryIO

_CHUNK = 1 << 20


def claim() -> tuple[BinaryIO, BinaryIO]:
    """Take stdin and stdout for messages alone. From here on prints go to stderr, and children inherit neither."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    disconnect(0)
    os.dup2(2, 1)
    return incoming, outgoing


def disconnect(*descriptors: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(nothing, descriptor)
    os.close(nothing)


def bodies(stream: BinaryIO) -> Iterator[bytes]:
    """The body of each LSP message, until the stream ends. Lines that are not headers are skipped."""
    length = None
    while line := stream.readline(_CHUNK):
        # What is left of a body that was longer than announced runs into the next header.
        _, found, value = line.lower().rpartition(b"content-length:")
        if found:
            length = int(value) if value.strip().isdigit() and len(value) < 20 else None
        elif not line.strip() and length is not None:
            yield _read(stream, length)
            length = None


def _read(stream: BinaryIO, length: int) -> bytes:
    """Reads in pieces, so that a wrong length cannot reserve more memory than was sent."""
    chunks = []
    while length and (chunk := stream.read(min(length, _CHUNK))):
        chunks.append(chunk)
        length -= len(chunk)
    return b"".join(chunks)
