"""From a report to the marks of each file. A file's marks are rebuilt only when something in them has changed."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from reproof.config import Problem
from reproof.engine.result import Report
from reproof.lsp import uris
from reproof.lsp.worker.messages import SETTINGS_CODE, Fix, Folder, Mark, Pinned, Update
from reproof.lsp.worker.places import Places
from reproof.model.finding import SEVERITIES, Finding
from reproof.model.text import Span
from reproof.report import card
from reproof.report.escaping import counted, for_markdown, visible

CLAIM_ROLE = "claim"
EVIDENCE_IN_MESSAGE = 3
EVIDENCE_IN_HOVER = 10


class _Inputs(NamedTuple):
    """All that one file's marks are made from."""

    findings: list[tuple[Span, Finding, Fix | None]]
    promises: dict[Span, list[Finding]]
    problems: list[Problem]
    digests: dict[str, str]


class Marks:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._places = Places(folder.root, folder.encoding)
        self._sent: dict[str, _Inputs] = {}
        self._catalog: object = None

    def update(
        self, report: Report, overlay: Mapping[str, bytes], fixes: Mapping[str, Fix], pinned: Iterable[Pinned] = ()
    ) -> Update:
        """`fixes` are by the fingerprint of their finding."""
        self._places.begin(overlay)
        standing = [
            finding
            for finding, digests in pinned
            if finding.code in report.settings.enabled
            and all(self._places.digest(path) == digest for path, digest in digests.items())
        ]
        inputs = self._inputs(report, [*report.for_editor(), *standing], fixes)
        earlier = self._sent if report.settings.catalog is self._catalog else {}
        changed = {path: self._marks(report, own) for path, own in inputs.items() if own != earlier.get(path)}
        self._sent, self._catalog = inputs, report.settings.catalog
        unplaced = [problem.message for problem in report.settings.problems if problem.at is None]
        return Update(changed, frozenset(inputs), report.gaps, notices=(*unplaced, *report.notices))

    def _inputs(self, report: Report, findings: Iterable[Finding], fixes: Mapping[str, Fix]) -> dict[str, _Inputs]:
        inputs: dict[str, _Inputs] = {}

        def of(at: Span, cited: Iterable[Span] = ()) -> _Inputs:
            own = inputs.get(at.path) or inputs.setdefault(at.path, _Inputs([], {}, [], {}))
            for span in (at, *cited):
                if span.path not in own.digests:
                    own.digests[span.path] = self._places.digest(span.path)
            return own

        for finding in findings:
            if at := finding.at or _stand_in(report):
                cited = [related.at for related in finding.related]
                of(at, cited).findings.append((at, finding, fixes.get(finding.fingerprint)))
                for related in finding.related:
                    if related.role == CLAIM_ROLE and related.at != at:
                        of(related.at, [at]).promises.setdefault(related.at, []).append(finding)
        for problem in report.settings.problems:
            if problem.at:
                of(problem.at).problems.append(problem)
        return inputs

    def _marks(self, report: Report, inputs: _Inputs) -> tuple[Mark, ...]:
        return (
            *(self._of_problem(problem.at, problem.message) for problem in inputs.problems if problem.at),
            *(self._of_finding(report, *item) for item in inputs.findings),
            *(self._of_promise(at, evidence) for at, evidence in inputs.promises.items()),
        )

    def _of_finding(self, report: Report, at: Span, finding: Finding, fix: Fix | None) -> Mark:
        diff = fix.diff if fix and fix.is_safe else None
        return Mark(
            self._places.of(at),
            finding.code,
            "hint" if finding.known else finding.severity,
            visible(finding.message),
            card.finding_card(finding, report.settings.catalog[finding.code], self._link, diff),
            tuple((visible(related.label), self._places.of(related.at)) for related in finding.related),
            fix,
            finding.fingerprint,
        )

    def _of_promise(self, at: Span, findings: Sequence[Finding]) -> Mark:
        worst = min(findings, key=lambda finding: (finding.known, SEVERITIES.index(finding.severity)))
        evidence = [(finding.at, finding) for finding in findings if finding.at]
        names = [f"{place.path}:{place.line}" for place, _ in evidence]
        listed = ", ".join(_first(EVIDENCE_IN_MESSAGE, names))
        rows = [
            f"[{for_markdown(name)}](<{self._link(place)}>): {for_markdown(finding.message)}"
            for name, (place, finding) in zip(names, evidence, strict=True)
        ]
        hover = [
            f"**This promise has evidence against it** ({worst.code})",
            "\n".join(f"- {row}" for row in _first(EVIDENCE_IN_HOVER, rows)),
            "**Next action:** Open each place for its own next action, or reword the promise.",
        ]
        return Mark(
            self._places.of(at),
            worst.code,
            "hint" if worst.known else worst.severity,
            visible(f"This promise has evidence against it in {counted(len(evidence), 'place')}: {listed}."),
            "\n\n".join(hover),
            tuple((visible(finding.message), self._places.of(place)) for place, finding in evidence),
        )

    def _of_problem(self, at: Span, message: str) -> Mark:
        hover = [
            f"**reproof cannot use this setting**: {for_markdown(message)}",
            "The editor goes on without it. The command line stops here, with exit code 3.",
            "**Next action:** Correct it or remove it.",
        ]
        return Mark(self._places.of(at), SETTINGS_CODE, "error", visible(message), "\n\n".join(hover))

    def _link(self, span: Span) -> str:
        uri = uris.uri_of(os.path.join(self._folder.root, span.path))
        return uri if span.cell else f"{uri}#L{span.line}"


def _first(count: int, items: list[str]) -> list[str]:
    return items if len(items) <= count else [*items[:count], f"and {len(items) - count} more"]


def _stand_in(report: Report) -> Span | None:
    """An editor shows nothing without a file, so a finding that has none goes on the first Python file."""
    tree = report.project.tree
    return next(map(Span.start_of, tree.python_files or tree.notebooks), None)
