"""Judges a rescan: is the fixed finding gone, and did nothing worse come in its place?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from reproof.engine.result import Report
from reproof.model.finding import Finding, Severity, at_least
from reproof.store.fix_records import Record


def count_alike(report: Report, code: str, variant: str | None, path: str) -> int:
    """Fingerprints cannot tell whether a finding went, since its twin on a later line inherits its fingerprint."""
    return sum(
        (finding.code, finding.variant) == (code, variant) and path in _paths_of(finding) for finding in report.findings
    )


def _paths_of(finding: Finding) -> list[str]:
    return [place.path for place in (finding.at, finding.edit) if place]


def verdict_now(report: Report, record: Record) -> str:
    """Whether a later scan still lacks the finding that a fix dealt with."""
    code = record.result.finding_id or ""
    if reason := _blind_spot(report, code, record.file):
        return f"{code} was not checked: {reason}"
    count = count_alike(report, code, record.variant, record.file)
    if count >= record.alike:
        return f"{code} is reported again in {record.file}"
    return f"The fixed {code} is still gone" + (f"; {record.file} has {count:,} more like it" if count else "")


def _blind_spot(report: Report, code: str, path: str) -> str | None:
    """Why a scan says nothing about a rule in a file, if that is so."""
    if code not in report.settings.enabled:
        return f"{code} is switched off"
    if path in report.project.unread or path in report.project.tree.opaque:
        return f"{path} could not be read in full"
    return next((gap.reason for gap in report.gaps if (gap.path, gap.status) == (".", "error")), None)


def harms(fixed: Finding, path: str, before: Report, after: Report) -> Iterator[str]:
    """Each way in which the project is worse off."""
    if path in after.project.unread and path not in before.project.unread:
        yield f"{path} can no longer be read in full"
    yield from (gap.reason for gap in after.gaps if gap.status == "error" and gap not in before.gaps)
    for code, severity in sorted(_tally(after) - _tally(before)):
        if severity != "info" and at_least(severity, fixed.severity):
            yield f"a new {severity} appeared ({code})"


def _tally(report: Report) -> Counter[tuple[str, Severity]]:
    """What stored runs showed is left out: any edit makes them stale."""
    catalog = report.settings.catalog
    return Counter(
        (finding.code, finding.severity)
        for finding in report.findings
        if catalog[finding.code].command == "scan" and not catalog[finding.code].report_only
    )
