"""Writes a scan's reports, and prints it."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable

from reproof.cli import outputs
from reproof.engine.result import Report
from reproof.report.json_report import report_json
from reproof.report.markdown import report_markdown
from reproof.report.style import Style
from reproof.report.terminal import report_text


def publish(report: Report, arguments: argparse.Namespace, closing: Iterable[str] = ()) -> None:
    """Write both reports and print the chosen format. `closing` follows the findings in text."""
    document = report_json(report)
    texts = {"json": outputs.json_text(document), "markdown": report_markdown(report, document)}
    written = outputs.write_both(outputs.places(arguments, report.root), texts["json"], texts["markdown"])
    if arguments.format == "text":
        lines = report_text(report, Style.of(sys.stdout), verbose=arguments.verbose)
        print("\n".join([*lines, *closing, "", *written]))
        return
    if arguments.format == "markdown" and hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout.write(texts.get(arguments.format) or _for_services(report, arguments.format))
    print("\n".join(written), file=sys.stderr)


def _for_services(report: Report, name: str) -> str:
    if name == "github":
        from reproof.report.github import workflow_commands

        return "".join(line + "\n" for line in workflow_commands(report))
    from reproof.report.sarif import sarif

    log = sarif(report.findings, report.settings.catalog, report.gaps, has_baseline=report.has_baseline)
    return outputs.json_text(log)
