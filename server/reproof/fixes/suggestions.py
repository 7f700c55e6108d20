"""Gives each problem its class and its id, and a patch where the rule found one candidate."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from reproof.catalog.rule import Rule
from reproof.engine.judge import fill
from reproof.engine.result import Report
from reproof.fixes.patches import NoPatchError, Original
from reproof.model.errors import UnreadableError
from reproof.model.finding import Edit, Finding, FixClass
from reproof.model.suggestion import FIX_CLASSES, Suggestion
from reproof.workspace.files import read_inside

_NO_BUFFERS: Mapping[str, bytes] = MappingProxyType({})
_NO_SINGLE_EDIT = "No single edit is sure to be right here, so the choice is yours."
_FROM_A_PACK = "The findings of a listed pack are flagged and never patched."


def suggest(report: Report, buffers: Mapping[str, bytes] = _NO_BUFFERS) -> list[Suggestion]:
    """One suggestion for each problem: SAFE ones first, then by rule and place. `buffers` are the scan's."""
    originals = _Originals(report.root, buffers)
    return [originals.with_patch(suggestion) for suggestion in classify(report, report.for_editor())]


def with_patches(report: Report, buffers: Mapping[str, bytes] = _NO_BUFFERS) -> list[Suggestion]:
    """Only the suggestions that have a patch, with the same ids. It reads no file that has no edit."""
    codes = {finding.code for finding in report.findings if finding.edit}
    originals = _Originals(report.root, buffers)
    candidates = classify(report, (finding for finding in report.for_editor() if finding.code in codes))
    return [suggestion for suggestion in map(originals.with_patch, candidates) if suggestion.patch]


def patched(suggestion: Suggestion, report: Report, buffers: Mapping[str, bytes]) -> Suggestion:
    """One suggestion from `classify`, with its patch or the reason why it has none."""
    return _Originals(report.root, buffers).with_patch(suggestion)


def classify(report: Report, findings: Iterable[Finding]) -> list[Suggestion]:
    """Suggestions with no patches yet. Each rule's are numbered from 1, so give all of a rule's problems or none."""
    unnumbered = sorted(
        (_suggestion(report.settings.catalog[finding.code], finding) for finding in findings),
        key=lambda each: (FIX_CLASSES.index(each.safety), each.finding.code, (each.finding.at or ())[:5]),
    )
    numbers: Counter[str] = Counter()
    numbered = []
    for suggestion in unnumbered:
        code = suggestion.finding.code
        numbers[code] += 1
        numbered.append(suggestion._replace(id=f"FIX-{code}-{numbers[code]:03}"))
    return numbered


def _suggestion(rule: Rule, finding: Finding) -> Suggestion:
    def worded(field: str) -> str:
        return fill(rule.wording(field, finding.variant), finding.values)

    if not rule.is_built_in:
        return Suggestion("", finding, "MANUAL_ONLY", finding.title, _FROM_A_PACK)
    safety: FixClass = next(name for name in FIX_CLASSES if name == worded("fix"))
    if safety == "SAFE" and finding.edit is None:
        return Suggestion("", finding, "MANUAL_ONLY", finding.title, _NO_SINGLE_EDIT)
    title = worded("fix_title") if finding.edit and safety != "MANUAL_ONLY" else ""
    # A rule's reason for being SAFE would be a poor reason for a variant that is not.
    is_inherited = safety != rule.fix and rule.wording("fix_reason", finding.variant) == rule.fix_reason
    reason = "" if is_inherited and rule.fix == "SAFE" else worded("fix_reason")
    return Suggestion("", finding, safety, title or finding.title, reason or _NO_SINGLE_EDIT)


class _Originals:
    """Reads and decodes each file once, however many edits it has."""

    def __init__(self, root: str, buffers: Mapping[str, bytes]) -> None:
        self._root = root
        self._buffers = buffers
        self._read: dict[str, Original] = {}

    def with_patch(self, suggestion: Suggestion) -> Suggestion:
        edit = suggestion.finding.edit
        if edit is None or suggestion.safety == "MANUAL_ONLY":
            return suggestion
        try:
            if edit.path not in self._read:
                self._read[edit.path] = Original(edit.path, self._bytes(edit))
            return suggestion._replace(patch=self._read[edit.path].patch(edit))
        except (NoPatchError, UnreadableError) as error:
            return suggestion._replace(withheld=f"{edit.path} gets no patch: {error}")

    def _bytes(self, edit: Edit) -> bytes | None:
        if edit.path in self._buffers:
            return self._buffers[edit.path]
        if edit.at is None and not os.path.lexists(os.path.join(self._root, edit.path)):
            return None
        return read_inside(self._root, edit.path)
