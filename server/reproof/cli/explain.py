"""`reproof explain`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator

from reproof.catalog.index import Catalog
from reproof.config import Overrides, raise_problems
from reproof.engine.scanner import project_root
from reproof.engine.settings import SettingsLoader
from reproof.report.card import rule_card, rule_text
from reproof.report.escaping import for_terminal
from reproof.report.style import Style


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="a code or a name; without one, list the rules")
    parser.add_argument(
        "--path", default=".", help="the project whose own packs to include (default: the current folder)"
    )
    parser.add_argument("--format", choices=("text", "markdown"), default="text", help="the form of a rule's card")


def run(arguments: argparse.Namespace) -> int:
    settings = SettingsLoader(project_root(arguments.path)).load(Overrides(), {})
    raise_problems(settings.problems)
    style = Style.of(sys.stdout)
    if arguments.rule is None:
        print("\n".join(_listing(settings.catalog, style)))
    elif arguments.format == "markdown":
        print(rule_card(settings.catalog[arguments.rule]), end="")
    else:
        print("\n".join(rule_text(settings.catalog[arguments.rule], style)))
    return 0


def _listing(catalog: Catalog, style: Style) -> Iterator[str]:
    width = max(len(rule.name) for rule in catalog.rules if rule.is_built_in)
    for rule in sorted(catalog.rules, key=lambda rule: (not rule.is_built_in, rule.code)):
        handles = f"{rule.code}  {rule.name:{width}}" if rule.is_built_in else f"{rule.code:{width + 7}}"
        yield f"{handles}  {style(f'{rule.severity:7}', rule.severity)}  {for_terminal(rule.title)}"
    yield from ("", "'reproof explain RULE' shows one of them.")
