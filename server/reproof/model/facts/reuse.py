"""What the duplicate and drift rules know about code. Names and strings are kept as hashes, never as text."""

from __future__ import annotations

from typing import NamedTuple

from reproof.model.text import Span


class FloatTuple(NamedTuple):
    """A short tuple or list of number literals, most of them floats, that is not a row of a table."""

    at: Span
    values: tuple[float, ...]


class TopLevelNames(NamedTuple):
    """The hashes of the names that a module or notebook seems to define with `def` or `class`."""

    path: str
    hashes: frozenset[int]


class Constant(NamedTuple):
    """A literal in a function. `shown` is its text, or empty for a string."""

    at: Span
    value_hash: int
    shown: str


class FunctionConstants(NamedTuple):
    """A top-level function or a method. Two with one `shape` differ in nothing but constants and local names."""

    at: Span
    name: str
    shape: str
    constants: tuple[Constant, ...]


class Fingerprint(NamedTuple):
    """One function that is large enough to compare. `at` is its name."""

    at: Span
    start: int
    size: int
    """With `start`, its range in the code of the file or cell."""
    tokens: int
    digest: str
    """Of its normal form."""
    outline: int
    """A hash of the normal form with the names that it takes from its module set aside too."""
    sketch: tuple[int, ...]
