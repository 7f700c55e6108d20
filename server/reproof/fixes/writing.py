"""Writes a patch that has passed the gates: back up, swap, rescan, and restore on any failure."""

from __future__ import annotations

import time

from reproof.config import Overrides
from reproof.engine.result import Report
from reproof.engine.scanner import Scanner
from reproof.fixes import history, surroundings, validation
from reproof.fixes.target import ChangedError, Target
from reproof.model.errors import cause_of
from reproof.model.suggestion import FixResult, Suggestion, Validation
from reproof.store.fix_records import BACKUP, RECORD, Record, Records, State, new_id
from reproof.workspace.files import Stamp

_STATES: dict[str, State] = {"APPLIED": "APPLIED", "ROLLED_BACK": "ROLLED_BACK", "ROLLBACK_FAILED": "ROLLBACK_FAILED"}


class Write:
    """One attempt. Whatever stops it, the target holds its old bytes, its new ones, or another writer's."""

    def __init__(self, scanner: Scanner, overrides: Overrides, suggestion: Suggestion, before: Report) -> None:
        patch = suggestion.patch
        assert patch is not None
        assert patch.before is not None
        self._scanner = scanner
        self._overrides = overrides
        self._suggestion = suggestion
        self._patch = patch
        self._old, self._new = patch.before, patch.after
        self._before = self._newest = before
        self._records = Records(scanner.root)
        self._target = Target(scanner.root, patch.path)

    def run(self, gated: FixResult) -> tuple[FixResult, Report]:
        """The result, and the scan that matches what the file then holds."""
        root, path = self._target
        with self._records.locked():
            notices = tuple(history.settle(self._records))
            stamps = surroundings.stamps_of(root, self._before.project.tree)
            gated = gated._replace(messages=notices, git_before=surroundings.git_view(root, path))
            try:
                result = self._recorded(self._backed_up(gated), stamps)
            except ChangedError as error:
                result = gated._replace(status="STALE", reason=str(error), precondition_passed=False)
        return result, self._newest if result.status == "APPLIED" else self._before

    def _recorded(self, record: Record, stamps: dict[str, Stamp | None]) -> FixResult:
        root, path = self._target
        try:
            result = self._attempt(record)
            others = surroundings.changed_since(root, stamps, self._newest.project.tree) - {path}
            git_after = surroundings.git_view(root, path)
            return self._closed(record, result._replace(git_after=git_after, unexpected_paths=tuple(sorted(others))))
        except ChangedError:
            if self._target.discard_temporary(record.id):
                self._records.remove(record.id)
            raise
        except BaseException:
            self._closed(record, self._undone(record, record.result, "the fix was cancelled"))
            raise

    def _closed(self, record: Record, result: FixResult) -> FixResult:
        if history.close(self._records, record._replace(state=_STATES[result.status], result=result)):
            return result
        return result._replace(messages=(*result.messages, "The next fix or verify finishes the clean-up."))

    def _backed_up(self, gated: FixResult) -> Record:
        patch, finding = self._patch, self._suggestion.finding
        # The lock may have been another fix's, which changed the file meanwhile.
        if self._target.current() != self._old:
            raise ChangedError(f"{patch.path} has changed since the patch was made")
        record_id = new_id(self._suggestion.id)
        result = gated._replace(
            status="APPLIED",
            reason="the run was cut short before it had checked its change",
            record_id=record_id,
            record_path=self._records.path(record_id, RECORD),
            backup_path=self._records.path(record_id, BACKUP),
        )
        record = Record(
            id=record_id,
            state="WRITING",
            created_ns=time.time_ns(),
            file=patch.path,
            before_sha256=patch.before_sha256 or "",
            after_sha256=patch.after_sha256,
            mode=self._target.mode(),
            variant=finding.variant,
            alike=validation.count_alike(self._before, finding.code, finding.variant, patch.path),
            result=result,
        )
        try:
            self._records.create(record, self._old)
        except OSError as error:
            self._records.remove(record_id)
            raise self._records.unwritable(error) from None
        return record

    def _attempt(self, record: Record) -> FixResult:
        try:
            self._target.swap(self._old, self._new, record.mode, record.id)
            checks, fault = self._validated(record)
        except ChangedError:
            raise
        except Exception as error:
            return self._undone(record, record.result, f"the fix failed: {cause_of(error)}")
        result = record.result._replace(validation=checks)
        if fault:
            return self._undone(record, result, f"the change did not pass its check: {fault}")
        return result._replace(reason="the change was written and checked", findings_after=len(self._newest.findings))

    def _validated(self, record: Record) -> tuple[Validation, str | None]:
        """The checks, and the first that failed."""
        finding, path = self._suggestion.finding, record.file
        if is_intact := self._target.current() == self._new:
            self._newest = self._scanner.scan(self._overrides, {path: self._new})
            is_intact = self._target.current() == self._new
        if not is_intact:
            fault: str | None = f"{path} does not hold the bytes that were written"
            return Validation(True, False, False, fault), fault
        is_gone = validation.count_alike(self._newest, finding.code, finding.variant, path) < record.alike
        harms = validation.harms(finding, path, self._before, self._newest)
        fault = next(harms, None if is_gone else f"{finding.code} is still reported")
        detail = fault or f"{path} has the expected SHA-256, this {finding.code} is gone, and nothing worse came"
        return Validation(True, True, is_gone, detail), fault

    def _undone(self, record: Record, result: FixResult, reason: str) -> FixResult:
        result = result._replace(status="ROLLED_BACK", reason=reason)
        if self._target.current() == self._old:
            return result._replace(rollback_reason=f"{record.file} still has its old bytes")
        if failure := history.restore(self._target, record, self._new, self._old):
            return result._replace(status="ROLLBACK_FAILED", rollback="FAILED", rollback_reason=failure)
        return result._replace(rollback="SUCCEEDED", rollback_reason=f"{record.file} has its old bytes again")
