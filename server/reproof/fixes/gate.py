"""The one way from a suggestion's id to a changed file, for the command line and the editor alike."""

from __future__ import annotations

from reproof.config import Overrides
from reproof.engine.result import Report
from reproof.engine.scanner import Scanner
from reproof.fixes import history
from reproof.fixes.patches import sha256
from reproof.fixes.suggestions import classify, patched
from reproof.fixes.surroundings import git_view
from reproof.fixes.target import Target
from reproof.fixes.writing import Write
from reproof.model.errors import UnreadableError
from reproof.model.suggestion import FixResult, Suggestion


def fix(
    scanner: Scanner, overrides: Overrides, suggestion_id: str, *, apply: bool = False, expect_sha256: str | None = None
) -> tuple[FixResult, Report]:
    """Pass one suggestion through the gates, and with `apply` write it. The report is of the newest scan.

    Every refusal and failure is a status. It raises ReproofError only when the state folder cannot be written or
    locked, and then the project is untouched.
    """
    notices = history.recover(scanner.root)
    report, suggestion = _rebuilt(scanner, overrides, suggestion_id)
    result = FixResult(
        "DRY_RUN",
        suggestion_id,
        "this is a dry run; add --apply to write the change",
        "apply" if apply else "dry-run",
        findings_before=len(report.findings),
    )
    if suggestion is None:
        reason = f"there is no suggestion {suggestion_id} now; 'reproof suggest' lists the current ones"
        result = result._replace(status="NOT_APPLICABLE", reason=reason)
    else:
        result = _gated(scanner.root, suggestion, _described(result, suggestion), expect_sha256)
        if result.status == "DRY_RUN" and apply:
            result, report = Write(scanner, overrides, suggestion, report).run(result)
        elif suggestion.path:
            result = result._replace(git_before=git_view(scanner.root, suggestion.path))
    return result._replace(messages=tuple(dict.fromkeys((*notices, *result.messages)))), report


def _rebuilt(scanner: Scanner, overrides: Overrides, suggestion_id: str) -> tuple[Report, Suggestion | None]:
    """The suggestion as the disk has it now.

    Its target is read once, and the deciding scan is given those very bytes. So the edit's range cannot come from
    one version of the file and the patch from another.
    """
    pinned: dict[str, bytes] = {}
    while True:
        report = scanner.scan(overrides, pinned)
        suggestion = next((each for each in classify(report, report.for_editor()) if each.id == suggestion_id), None)
        if suggestion is None:
            return report, None
        edit = suggestion.finding.edit
        if edit is None or edit.path in pinned or (data := Target(scanner.root, edit.path).current()) is None:
            return report, patched(suggestion, report, pinned)
        pinned[edit.path] = data


def _described(result: FixResult, suggestion: Suggestion) -> FixResult:
    patch = suggestion.patch
    return result._replace(
        suggestion_id=suggestion.id,
        finding_id=suggestion.finding.code,
        title=suggestion.title,
        safety=suggestion.safety,
        file=suggestion.path,
        before_sha256=patch.before_sha256 if patch else None,
        after_sha256=patch.after_sha256 if patch else None,
        unified_diff=patch.diff if patch else None,
    )


def _gated(root: str, suggestion: Suggestion, result: FixResult, expect_sha256: str | None) -> FixResult:
    """The result keeps its status when every gate is passed."""
    patch = suggestion.patch
    if suggestion.safety != "SAFE":
        reason = f"{suggestion.id} is {suggestion.safety}, and only SAFE is ever applied. {suggestion.rationale}"
        return result._replace(status="NOT_APPLICABLE", reason=reason)
    if patch is None:
        return result._replace(status="NOT_APPLICABLE", reason=suggestion.withheld or "it has no patch")
    result = result._replace(precondition_passed=False)
    try:
        digest = sha256(Target(root, patch.path).read())
    except UnreadableError as error:
        return result._replace(status="NOT_APPLICABLE", reason=f"{patch.path} cannot be fixed: {error}")
    if digest != patch.before_sha256:
        return result._replace(status="STALE", reason=f"{patch.path} has changed since the patch was made")
    if expect_sha256 is not None and digest != expect_sha256.lower():
        reason = f"{patch.path} has changed: its SHA-256 is {digest}, and {expect_sha256} was expected"
        return result._replace(status="STALE", reason=reason)
    return result._replace(precondition_passed=True)
