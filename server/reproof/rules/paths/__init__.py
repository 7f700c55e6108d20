"""Paths and module names that work on one machine at most: RC120 to RC124."""

from reproof.rules.paths import inputs, machines, targets

__all__ = ["inputs", "machines", "targets"]
