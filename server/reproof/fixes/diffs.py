"""The unified diff of one replacement, in the form that `git apply` takes."""

from __future__ import annotations

import os
import re

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_QUOTING = re.compile(rb'[^ -~]|["\\]')


def unified_diff(path: str, before: bytes | None, start: int, end: int, replacement: bytes, context: int) -> bytes:
    """`before` is None for a new file. As in git, only LF ends a line."""
    data = before or b""
    first, last = data.rfind(b"\n", 0, start) + 1, _after_lines(data, end, 1)
    old = _LINE.findall(data, first, last)
    new = _LINE.findall(data[first:start] + replacement + data[end:last])
    top = _before_lines(data, first, context)
    head, tail = _LINE.findall(data, top, first), _LINE.findall(data, last, _after_lines(data, last, context))
    while old and new and old[-1] == new[-1]:
        tail.insert(0, old.pop())
        new.pop()
    while old and new and old[0] == new[0]:
        head.append(old.pop(0))
        new.pop(0)
    skipped = data.count(b"\n", 0, top) + max(len(head) - context, 0)
    head, tail = head[-context:], tail[:context]

    def extent(own: list[bytes]) -> bytes:
        count = len(head) + len(own) + len(tail)
        return b"%d,%d" % (skipped + bool(count), count)

    return b"".join(
        [
            b"--- %s\n+++ %s\n" % (b"/dev/null" if before is None else _label(f"a/{path}"), _label(f"b/{path}")),
            b"@@ -%s +%s @@\n" % (extent(old), extent(new)),
            *(
                sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
                for sign, lines in ((b" ", head), (b"-", old), (b"+", new), (b" ", tail))
                for line in lines
            ),
        ]
    )


def _after_lines(data: bytes, offset: int, count: int) -> int:
    for _ in range(count):
        offset = data.find(b"\n", offset) + 1 or len(data)
    return offset


def _before_lines(data: bytes, line_start: int, count: int) -> int:
    for _ in range(count):
        line_start = data.rfind(b"\n", 0, max(line_start - 1, 0)) + 1
    return line_start


def _label(path: str) -> bytes:
    name = os.fsencode(path)
    if _NEEDS_QUOTING.search(name):
        return b'"%s"' % _NEEDS_QUOTING.sub(lambda found: b"\\%03o" % found[0][0], name)
    # A tab marks the end of a name that holds a space.
    return name + b"\t" if b" " in name else name
