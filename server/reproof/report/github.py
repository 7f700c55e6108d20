"""GitHub Actions annotations."""

from __future__ import annotations

from collections.abc import Iterator

from reproof.engine.result import Report
from reproof.report.escaping import for_terminal

_COMMANDS = {"error": "error", "warning": "warning", "info": "notice"}


def workflow_commands(report: Report) -> Iterator[str]:
    # GitHub counts paths from the top of the repository.
    prefix = report.project.tree.ignores.prefix
    for finding in report.findings:
        if finding.known:
            continue
        properties: dict[str, object] = {}
        if at := finding.at:
            properties = {"file": prefix + at.path, "line": at.line, "endLine": at.end_line}
            if at.line == at.end_line:
                properties |= {"col": at.column, "endColumn": at.end_column}
        properties["title"] = f"{finding.code} {finding.title}"
        lines = [finding.message, *(f"{other.at}: {other.label}" for other in finding.related)]
        lines += [f"Next: {finding.next_action}"] * bool(finding.next_action)
        yield _command(_COMMANDS[finding.severity], properties, lines)
    for gap in report.gaps:
        yield _command("notice", {"title": "Not fully checked"}, [f"{gap.path}: {gap.reason}"])


def _command(name: str, properties: dict[str, object], lines: list[str]) -> str:
    pairs = (f"{key}={_data(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items())
    return f"::{name} {','.join(pairs)}::{'%0A'.join(map(_data, lines))}"


def _data(text: str) -> str:
    return for_terminal(text).replace("%", "%25")
