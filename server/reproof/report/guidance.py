"""The words of the packs that a project lists, for the terminal and for Markdown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from reproof.catalog.rule import Pack, Rule
from reproof.engine.result import Report
from reproof.report.escaping import for_markdown, for_terminal


def _listed(report: Report) -> list[Pack]:
    return [pack for pack in report.settings.catalog.packs if not pack.is_built_in]


def _flagged(report: Report) -> list[tuple[Rule, int]]:
    """In pack order, then rule order. Built-in rules have their words beside each finding."""
    counts = Counter(finding.code for finding in report.findings)
    return [(rule, counts[rule.code]) for pack in _listed(report) for rule in pack.rules if counts[rule.code]]


def terminal_blocks(report: Report) -> Iterator[str]:
    for rule, count in _flagged(report):
        yield ""
        yield f"{rule.code}: {count} finding(s) flagged."
        yield for_terminal(rule.message)
        if rule.suggestion:
            yield for_terminal(f"Suggestion: {rule.suggestion}")


def markdown_guidance(report: Report) -> Iterator[str]:
    """The body of the Guidance section."""
    for rule, count in _flagged(report):
        yield from (f"{for_markdown(rule.code)}: {count} finding(s) flagged.", "", for_markdown(rule.message), "")
        if rule.suggestion:
            yield from (f"Suggestion: {for_markdown(rule.suggestion)}", "")


def markdown_limitations(report: Report) -> Iterator[str]:
    for pack in _listed(report):
        if pack.limitations:
            yield from (f"What {for_markdown(pack.id)} says it does not handle:", "")
            yield from (*(f"- {for_markdown(limitation)}" for limitation in pack.limitations), "")


def markdown_verification(report: Report) -> Iterator[str]:
    for pack in _listed(report):
        if pack.verification:
            yield from (f"Steps that {for_markdown(pack.id)} lists (suggested, not run):", "")
            yield from (*(f"- {for_markdown(step)}" for step in pack.verification), "")
