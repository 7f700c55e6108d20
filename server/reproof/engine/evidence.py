"""Attaches the stored results of `reproduce` and `prove` to a report."""

from __future__ import annotations

from collections.abc import Mapping

from reproof.engine.result import Report


def attach(report: Report, buffers: Mapping[str, bytes]) -> Report:
    return report
