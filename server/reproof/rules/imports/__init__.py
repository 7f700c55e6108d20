"""Imports that a fresh clone or a fresh install cannot serve: RC106, RC141, RC151 and RC211."""

from reproof.rules.imports import ignored, packaged, removed, undeclared

__all__ = ["ignored", "packaged", "removed", "undeclared"]
