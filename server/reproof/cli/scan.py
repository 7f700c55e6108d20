"""`reproof scan`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable

from reproof.cli import options, outputs
from reproof.engine.result import Report
from reproof.model.finding import SEVERITIES
from reproof.report.json_report import report_json
from reproof.report.markdown import report_markdown
from reproof.report.style import Style

FORMATS = ("text", "json", "markdown", "sarif", "github")
INCOMPLETE = 1
GATE_FAILED = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_path(parser)
    add_report_arguments(parser)
    options.add_selection(parser)
    parser.add_argument("--fail-on", choices=SEVERITIES, help="exit 2 if a finding is at least this bad")
    parser.add_argument("--baseline", metavar="FILE", help="count only findings that this baseline lacks")
    parser.add_argument("--strict-completeness", action="store_true", help="exit 1 if anything was not fully checked")


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    outputs.add_outputs(parser)
    parser.add_argument("--format", choices=FORMATS, default="text", help="what goes to stdout (default: text)")
    parser.add_argument("--verbose", action="store_true", help="list every finding, with more detail")


def run(arguments: argparse.Namespace) -> int:
    report = options.scan(options.scanner_for(arguments), options.overrides_of(arguments))
    publish(report, arguments)
    if arguments.fail_on and report.failing(arguments.fail_on):
        return GATE_FAILED
    return INCOMPLETE if arguments.strict_completeness and report.gaps else 0


def publish(report: Report, arguments: argparse.Namespace, closing: Iterable[str] = ()) -> None:
    """Write both reports and print the chosen format. `closing` follows the findings in text."""
    document = report_json(report)
    texts = {"json": outputs.json_text(document), "markdown": report_markdown(report, document)}
    written = outputs.write_both(outputs.places(arguments, report.root), texts["json"], texts["markdown"])
    if arguments.format == "text":
        from reproof.report.terminal import report_text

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
