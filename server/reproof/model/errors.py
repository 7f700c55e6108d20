"""The errors that reproof raises on purpose."""

from __future__ import annotations

from collections.abc import Iterable


class ReproofError(Exception):
    """A usage or operational error. Its text is one line that names the cause; the command line exits 3."""


class UnreadableError(Exception):
    """A file is beyond a stated limit or is not text. It becomes a coverage gap with this text as the reason."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of an error message that offers the nearest valid name."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name[:200].casefold(), by_folded, n=1, cutoff=0.0)
    return f"; did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def cause_of(error: BaseException) -> str:
    """A short account of an exception, without the paths that OSError appends."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"{type(error).__name__}: {error}"[:200]
