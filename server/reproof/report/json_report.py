"""The JSON report."""

from __future__ import annotations

from typing import Any

from reproof.engine.result import Report
from reproof.model.finding import Finding
from reproof.model.text import Span


def place(at: Span | None) -> dict[str, Any]:
    keys = ("file", "line", "column", "end_line", "end_column")
    if at is None:
        return dict.fromkeys(keys)
    return dict(zip(keys, at, strict=False)) | ({"cell": at.cell.number} if at.cell else {})


def finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.code,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        **place(finding.at),
        "related": [{"role": related.role, **place(related.at)} for related in finding.related],
    }


def report_json(report: Report) -> dict[str, Any]:
    return {
        "findings": [finding_json(finding) for finding in report.findings],
        "coverage": {"status": report.coverage, "gaps": [gap._asdict() for gap in report.gaps]},
    }
