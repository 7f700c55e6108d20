"""A table for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reproof.report.escaping import for_terminal
from reproof.report.style import Style


def columns(headings: Sequence[str], rows: Sequence[Sequence[object]], style: Style) -> Iterator[str]:
    cells = [[for_terminal(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    first, *others = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    yield style(first, "bold")
    yield from others
