"""`reproof reuse`: read fingerprints through the scan's cache, plan pairs, and compare them in child processes."""

from reproof.engine.reuse.result import ReuseReport, ReuseRequest
from reproof.engine.reuse.run import run_reuse

__all__ = ["ReuseReport", "ReuseRequest", "run_reuse"]
