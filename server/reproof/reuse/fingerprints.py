"""Fingerprints, which rank pairs of functions, and the exact measure of a pair."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Iterable

from reproof.model.facts.reuse import Fingerprint
from reproof.model.text import Span
from reproof.reuse.normal_form import Form

ALGORITHM_VERSION = 1
"""Raise it when a digest or a similarity would come out differently, so that no checkpoint outlives its meaning."""

SKETCH_SIZE = 16
GRAM = 5
FEWEST_TOKENS = 25
"""In the body. Anything shorter is as quickly written again as looked up."""


def digest_of(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:24]


def hashes_of(form: Form) -> list[int]:
    """The loose form as numbers, on which both the sketch and the similarity are taken."""
    loose = form.loose()
    numbers = {token: zlib.crc32(token.encode("utf-8", "replace")) for token in set(loose)}
    return list(map(numbers.__getitem__, loose))


def fingerprint(form: Form, at: Span, start: int, limit: int) -> Fingerprint | None:
    """None for a function that is too slight to be worth sharing."""
    if sum(map(len, form.body)) < FEWEST_TOKENS or form.is_boilerplate():
        return None
    hashes = hashes_of(form)
    # Unlike that of a string, the hash of a tuple of integers is the same in every process.
    grams = set(map(hash, zip(*(hashes[shift:] for shift in range(GRAM)), strict=False)))
    sketch = tuple(gram & 0x3FFFFFFF for gram in sorted(grams)[:SKETCH_SIZE])
    outline = int(digest_of(form.outline())[:15], 16)
    return Fingerprint(at, start, limit - start, len(hashes), digest_of(form.exact()), outline, sketch)


def similarity(first: list[int], second: list[int]) -> float:
    """The share of their tokens that two functions have in common, in order."""
    from rapidfuzz.distance import Indel

    return round(Indel.normalized_similarity(first, second), 4)
