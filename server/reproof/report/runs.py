"""What `reproduce` and `prove` found, for the JSON report, for Markdown and for a terminal."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from reproof.engine.result import Report
from reproof.report.escaping import code_block, counted, for_markdown, for_terminal

if TYPE_CHECKING:
    from reproof.engine.outcome import Outcome
    from reproof.model.runs import Difference, Experiment, Judgement, Reproduction

Row = tuple[str, str]

_STALE = "This was seen on an earlier tree."


def runs_json(report: Report) -> dict[str, Any]:
    """The report's keys `reproduction`, `varies_with` and `experiment`, as far as there are runs."""
    keys: dict[str, Any] = {}
    if not report.runs:
        return keys
    from reproof.store.runs import to_json

    for record, stale in report.runs.values():
        stamp = {"tree_digest": record.tree_digest, "stale": stale}
        if record.reproduction:
            keys["reproduction"] = to_json(record.reproduction) | stamp
            del keys["reproduction"]["observations"]
        if record.experiments:
            keys["varies_with"] = record.experiments[0].varies_with
            keys["experiment"] = to_json(record.experiments[0]) | stamp
    return keys


def reproduction_markdown(report: Report) -> list[str]:
    """The blocks of the Reproduction section, without its heading; none if nothing was run."""
    blocks: list[str] = []
    for record, stale in report.runs.values():
        if record.reproduction:
            rows = reproduction_rows(record.reproduction)
            blocks += [_STALE] if stale else []
            blocks.append("\n".join(f"- {label}: {for_markdown(text)}" for label, text in rows))
        for experiment in record.experiments:
            blocks += [_STALE] if stale else []
            blocks.append(code_block("\n".join(_experiment_lines(experiment)), "text"))
    return blocks


def what_worked(report: Report) -> list[str]:
    """Plain sentences on each step of `reproduce` that succeeded on this tree."""
    attached = report.runs.get("reproduce")
    return [] if not attached or attached.stale else list(_successes(attached.record.reproduction))


def _successes(run: Reproduction) -> Iterator[str]:
    if run.venv.created:
        yield f"An environment was made with Python {run.venv.python_version}."
    if run.installation and run.installation.success:
        yield f"The install succeeded ({run.installation.strategy}, with {run.installation.installer})."
    if run.pip_check.clean:
        yield "The installed packages fit each other."
    if modules := [check.module for check in run.runtime_checks.imports if check.imported]:
        yield f"{counted(len(modules), 'module')} imported: {', '.join(modules)}."
    if run.runtime_checks.pytest_collection.success:
        yield f"pytest collected {counted(run.runtime_checks.pytest_collection.collected or 0, 'test')}."
    if run.original_project_unchanged:
        yield "The original project is unchanged."


def reproduction_text(run: Reproduction, outcome: Outcome, *, verbose: bool) -> list[str]:
    lines = ["", "Reproduction", *_aligned([*reproduction_rows(run, verbose=verbose)], "  ")]
    lines += ["", "Not verified", *(f"  {item}: {reason}" for item, reason in outcome.not_verified)]
    lines += ["", f"Outcome: {outcome.status}", *(f"  {reason}" for reason in outcome.reasons)]
    return [for_terminal(line) for line in lines]


def reproduction_rows(run: Reproduction, *, verbose: bool = True) -> Iterator[Row]:
    yield "Sandbox", run.sandbox
    yield "Copy", "with git history and tags" if run.git_history else "without git history"
    yield "Network", "for the install only" if run.network_enabled else "not used"
    if run.as_of:
        yield "As of", run.as_of
    if run.python.reason:
        yield "Python", f"{run.python.selected or 'none'}: {run.python.reason}"
    for lost in run.python.rejected if verbose else ():
        yield "Passed over", f"{lost.version} at {lost.executable}: {lost.reason}"
    if run.venv.error:
        yield "Environment", f"not made: {run.venv.error}"
    yield from _install_rows(run, verbose=verbose)
    yield from _runtime_rows(run)
    changed = ", ".join(run.integrity.changed_paths[:5])
    yield "Original", {True: "unchanged", False: f"CHANGED: {changed}", None: "not compared"}[run.integrity.unchanged]
    yield "Workspace", f"kept, with the logs, in {run.workspace}" if run.workspace_kept else "removed"
    if run.cancelled:
        yield "Cancelled", f"after: {run.completed_steps[-1]}"


def _install_rows(run: Reproduction, *, verbose: bool) -> Iterator[Row]:
    if not (install := run.installation):
        return
    result = "succeeded" if install.success else f"failed with exit {install.exit_code}"
    yield "Install", f"{result} after {install.duration_seconds:.1f} s ({install.strategy}, with {install.installer})"
    if install.note:
        yield "Note", install.note
    if verbose or not install.success:
        yield "Command", shlex.join(install.command)
    if install.cause:
        yield "Cause", install.cause
    if run.workspace_kept:
        yield "Log", install.stderr_path
    if run.pip_check.ran:
        conflicts = counted(run.pip_check.conflict_count, "conflict")
        yield "Dependencies", "consistent" if run.pip_check.clean else conflicts
    if (installed := run.installed_distribution).version:
        yield "Installed", f"{installed.name} {installed.version}" + (f" ({installed.note})" if installed.note else "")


def _runtime_rows(run: Reproduction) -> Iterator[Row]:
    checks, collection = run.runtime_checks, run.runtime_checks.pytest_collection
    if checks.import_discovery:
        yield "Imports", f"none checked: {checks.import_discovery}"
    for check in checks.imports:
        yield "Import", f"{check.module}: {check.error or 'ok'}"
    if collection.success:
        yield "Tests", f"{collection.collected or 0:,} collected, none run"
    elif collection.reason:
        yield "Tests", f"not collected: {collection.reason}"


def experiment_text(experiment: Experiment) -> list[str]:
    """Plain text, fit to paste into a bug report."""
    return [for_terminal(line) for line in _experiment_lines(experiment)]


def _experiment_lines(experiment: Experiment) -> Iterator[str]:
    from reproof.model.runs import SOURCES

    yield _headline(experiment, [SOURCES[source] for source in experiment.varies_with])
    yield ""
    rows = [("Command", experiment.command), ("Control", experiment.control), ("Runs", str(experiment.runs))]
    rows.append(("Sandbox", experiment.sandbox))
    if experiment.problem:
        rows += [("Problem", experiment.problem), *_difference_rows(experiment.difference)]
    if experiment.remedy:
        rows.append(("Would settle it", experiment.remedy))
    if experiment.changed_paths:
        rows.append(("Original", f"CHANGED during the runs (RC406): {', '.join(experiment.changed_paths[:5])}"))
    if experiment.workspace:
        rows.append(("Workspace", f"kept, with the logs, in {experiment.workspace}"))
    yield from _aligned(rows, "  ")
    for judgement in experiment.judgements:
        yield ""
        yield from _judgement_lines(judgement)
    for variation in experiment.variations:
        if not variation.located:
            yield ""
            yield f"CONFIRMED  the output varies with {SOURCES[variation.source]}, through no one line that was found"
            yield from _aligned(_difference_rows(variation.difference), "  ")


def _headline(experiment: Experiment, sources: list[str]) -> str:
    if sources:
        listed = " and ".join(filter(None, (", ".join(sources[:-1]), sources[-1])))
        return f"The output varies with {listed}."
    if experiment.problem:
        return "Nothing could be settled."
    return f"The output did not vary (for this command, {counted(experiment.variants, 'variant')})."


def _judgement_lines(judgement: Judgement) -> Iterator[str]:
    handle = f"finding {judgement.fingerprint}" if judgement.fingerprint else "found by running"
    labels = ", ".join(filter(None, (judgement.source, handle)))
    yield f"{judgement.verdict.upper()}  {judgement.at.path}:{judgement.at.line}  ({labels})"
    yield f"    {judgement.text[:200]}"
    parts = {"Mechanism": judgement.mechanism, "Trigger": judgement.trigger, "Consequence": judgement.consequence}
    rows = [(name, f"{part.verdict}: {part.detail}") for name, part in parts.items()]
    rows += _difference_rows(judgement.difference)
    if judgement.would_confirm:
        rows.append(("Would confirm", judgement.would_confirm))
    yield from _aligned(rows, "  ")


def _difference_rows(difference: Difference | None) -> list[Row]:
    if difference is None:
        return []
    where = ", ".join(filter(None, (difference.output, difference.position)))
    return [("First difference", where), ("", f"- {difference.control}"), ("", f"+ {difference.variant}")]


def _aligned(rows: list[Row], indent: str) -> Iterator[str]:
    width = max(len(label) for label, _ in rows)
    return (f"{indent}{label:<{width}}  {text}" for label, text in rows)
