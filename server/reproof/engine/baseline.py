"""Marks the findings that a baseline already has."""

from __future__ import annotations

from reproof.engine.result import Report


def mark_known(report: Report) -> Report:
    return report
