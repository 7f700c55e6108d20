"""Keeping one file from drowning the report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from reproof.model.finding import Hit

_MOST_IN_A_FILE = 10
_MOST_RELATED = 50


def one_for_a_list(hits: Iterable[Hit]) -> Iterator[Hit]:
    """Many hits in one file are one cause, such as a table of paths. The first stands for the rest, as role `more`."""
    by_file: dict[str, list[Hit]] = {}
    for hit in hits:
        by_file.setdefault(hit.at.path if hit.at else "", []).append(hit)
    for first, *rest in by_file.values():
        yield first
        if len(rest) < _MOST_IN_A_FILE:
            yield from rest
        else:
            first.related = {**first.related, "more": [hit.at for hit in rest[:_MOST_RELATED] if hit.at]}
