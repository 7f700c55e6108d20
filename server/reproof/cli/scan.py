"""`reproof scan`."""

from __future__ import annotations

import argparse
import json

from reproof.cli import options
from reproof.report.json_report import report_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_path(parser)
    options.add_selection(parser)
    parser.add_argument("--json")
    parser.add_argument("--markdown")


def run(arguments: argparse.Namespace) -> int:
    report = options.scan(options.scanner_for(arguments), options.overrides_of(arguments))
    if arguments.json:
        with open(arguments.json, "w", encoding="utf-8") as file:
            json.dump(report_json(report), file)
    for finding in report.findings:
        print(finding.at, finding.severity, finding.code, finding.message)
    for gap in report.gaps:
        print("gap", *gap)
    return 0
