"""Fixes already made: listing them, finishing the clean-up after one that died, and rolling one back."""

from __future__ import annotations

from contextlib import suppress

from reproof.fixes.patches import sha256
from reproof.fixes.surroundings import git_view
from reproof.fixes.target import ChangedError, Target
from reproof.model.errors import ReproofError, UnreadableError, cause_of
from reproof.model.suggestion import FixResult, GitView, Validation
from reproof.store.fix_records import Record, RecordError, Records, State

_FILE_STATES: dict[State, str] = {
    "APPLIED": "holds the bytes that the fix wrote",
    "ROLLED_BACK": "holds the bytes that it had before the fix",
    "INTERRUPTED": "has changed since the fix",
}


def recover(root: str) -> list[str]:
    """Finish the clean-up after any run that died, and say what was found. It changes no target."""
    records = Records(root)
    if not records.has_litter() and not any(each.is_unsettled for each in records.load_all()[0]):
        return []
    with records.locked():
        return settle(records)


def settle(records: Records) -> list[str]:
    """As `recover`, for the holder of the lock."""
    records.sweep()
    notices = []
    for record in records.load_all()[0]:
        if record.is_unsettled:
            target = Target(records.root, record.file)
            state = _state_on_disk(record, target)
            advice = " Check it with 'reproof verify', or roll it back." if state == "APPLIED" else ""
            notices.append(f"A run was cut short ({record.id}), and {record.file} {_FILE_STATES[state]}.{advice}")
            if target.discard_temporary(record.id):
                with suppress(OSError):
                    records.save(record._replace(state=state))
    return notices


def _state_on_disk(record: Record, target: Target) -> State:
    data = target.current()
    states: dict[str, State] = {record.after_sha256: "APPLIED", record.before_sha256: "ROLLED_BACK"}
    return "INTERRUPTED" if data is None else states.get(sha256(data), "INTERRUPTED")


def can_roll_back(root: str, record: Record) -> bool:
    return record.state != "ROLLED_BACK" and _state_on_disk(record, Target(root, record.file)) == "APPLIED"


def describe_file(root: str, record: Record) -> str:
    """The rest of a sentence that starts with the path of a record's file."""
    return _FILE_STATES[_state_on_disk(record, Target(root, record.file))]


def annotate(root: str, record_id: str, *, report_path: str) -> None:
    """Remember where a fix's report went. Without that, `verify` makes a new one."""
    records = Records(root)
    with suppress(OSError, ReproofError), records.locked():
        records.save(records.load(record_id)._replace(report_path=report_path))


def last_undoable(root: str) -> Record | None:
    """The newest record that a rollback can still use."""
    return next((record for record in Records(root).load_all()[0] if can_roll_back(root, record)), None)


def roll_back(root: str, record_id: str) -> FixResult:
    """Restore a fix's backup, if the file still holds exactly what the fix wrote."""
    records = Records(root)
    notices = tuple(recover(root))
    try:
        records.load(record_id)
        with records.locked():
            notices += tuple(settle(records))
            result = _roll_back(records, records.load(record_id))
    except RecordError as error:
        result = FixResult("NOT_APPLICABLE", record_id, str(error), "rollback")
    return result._replace(messages=tuple(dict.fromkeys(notices + result.messages)))


def _roll_back(records: Records, record: Record) -> FixResult:
    result = record.result._replace(
        status="NOT_APPLICABLE",
        requested=record.id,
        action="rollback",
        unified_diff=None,
        precondition_passed=False,
        messages=(),
        validation=Validation(),
        rollback="NOT_NEEDED",
        rollback_reason=None,
        git_before=git_view(records.root, record.file),
        git_after=GitView(),
        unexpected_paths=(),
        findings_before=0,
        findings_after=None,
    )
    if record.state == "ROLLED_BACK":
        return result._replace(reason=f"{record.id} has been rolled back already")
    target = Target(records.root, record.file)
    try:
        current = target.read()
    except UnreadableError as error:
        return result._replace(status="STALE", reason=f"{record.file} cannot be restored: {error}")
    if sha256(current) != record.after_sha256:
        reason = f"{record.file} has changed since the fix, and restoring the backup would lose that change"
        return result._replace(status="STALE", reason=reason)
    backup = records.backup(record)
    if sha256(backup) != record.before_sha256:
        return result._replace(reason=f"the backup of {record.id} is damaged: its SHA-256 is not the recorded one")
    try:
        records.save(record._replace(state="RESTORING"))
    except OSError as error:
        raise records.unwritable(error) from None
    failure = restore(target, record, current, backup)
    close(records, record._replace(state="ROLLED_BACK") if failure is None else record)
    result = result._replace(precondition_passed=True, git_after=git_view(records.root, record.file))
    if failure:
        reason = f"{record.file} was not restored"
        return result._replace(status="ROLLBACK_FAILED", reason=reason, rollback="FAILED", rollback_reason=failure)
    reason = f"{record.file} has the bytes and the mode that it had before the fix"
    return result._replace(status="ROLLED_BACK", reason=reason, rollback="SUCCEEDED")


def restore(target: Target, record: Record, written: bytes, backup: bytes) -> str | None:
    """Put the backup in place of what the fix wrote, and check it. Gives the cause of a failure."""
    cause = f"{target.path} does not hold the backup's bytes after the write"
    try:
        target.swap(written, backup, record.mode, record.id)
    except ChangedError as error:
        cause = f"{error}, and that change was left alone"
    except OSError as error:
        cause = cause_of(error)
    return None if target.current() == backup else cause


def close(records: Records, record: Record) -> bool:
    """Store a record's last state. If that fails or a temporary file remains, it stays open for the next run."""
    if Target(records.root, record.file).discard_temporary(record.id):
        with suppress(OSError):
            records.save(record)
            return True
    return False
