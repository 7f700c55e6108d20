"""Keeping one file from drowning the report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from reproof.model.finding import Hit

_MOST_IN_A_FILE = 10
_MOST_REPEATS = 3
_MOST_RELATED = 50


def one_for_a_list(hits: Iterable[Hit]) -> Iterator[Hit]:
    """Many hits in one file are one cause, such as a table of paths. The first stands for the rest, as role `more`."""
    return _grouped(hits, _MOST_IN_A_FILE, by_key=False)


def one_for_repeats(hits: Iterable[Hit]) -> Iterator[Hit]:
    """The same for hits that say the same, such as a script that a page runs once for each experiment."""
    return _grouped(hits, _MOST_REPEATS, by_key=True)


def _grouped(hits: Iterable[Hit], most: int, *, by_key: bool) -> Iterator[Hit]:
    groups: dict[tuple[str, str | None], list[Hit]] = {}
    for hit in hits:
        groups.setdefault(
            (hit.at.path if hit.at else "", (hit.key or repr(hit.values)) if by_key else None), []
        ).append(hit)
    for first, *rest in groups.values():
        if len(rest) < most:
            yield first
            yield from rest
        else:
            first.related = {**first.related, "more": [hit.at for hit in rest[:_MOST_RELATED] if hit.at]}
            yield first
