"""Every rule that a scan knows, by code and by name."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache

import tomli

from reproof.catalog.rule import Pack, Rule
from reproof.model.errors import ReproofError, did_you_mean

_PACKS = os.path.join(os.path.dirname(__file__), "packs")


class Catalog:
    def __init__(self, packs: Iterable[Pack]) -> None:
        self.packs = tuple(packs)
        self.rules = tuple(rule for pack in self.packs for rule in pack.rules)
        self._by_handle = {handle.lower(): rule for rule in self.rules for handle in (rule.code, rule.name)}

    def find(self, code_or_name: str) -> Rule | None:
        return self._by_handle.get(code_or_name.lower())

    def __getitem__(self, code_or_name: str) -> Rule:
        if rule := self.find(code_or_name):
            return rule
        raise ReproofError(self.unknown(code_or_name))

    def matching(self, selector: str) -> list[Rule]:
        """The rules for a code, a name, the start of a code (`RC2`), or the id of a listed pack."""
        if rule := self.find(selector):
            return [rule]
        folded = selector.lower()
        if folded.startswith("rc") and (folded == "rc" or folded[2:].isdigit()):
            return [rule for rule in self.rules if rule.is_built_in and rule.code.lower().startswith(folded)]
        return [rule for rule in self.rules if not rule.is_built_in and rule.pack.lower() == folded]

    def unknown(self, selector: str) -> str:
        handles = (handle for rule in self.rules for handle in (rule.code, rule.name))
        return f"unknown rule '{selector}'{did_you_mean(selector, handles)}"


@cache
def built_in() -> Catalog:
    packs = [_load(os.path.join(_PACKS, name)) for name in os.listdir(_PACKS) if name.endswith(".toml")]
    return Catalog(sorted(packs, key=lambda pack: pack.rules[0].code))


def _load(path: str) -> Pack:
    with open(path, "rb") as file:
        table = tomli.load(file)
    rules = tuple(Rule(pack=table["id"], name=rule.pop("id"), **rule) for rule in table["rules"])
    return Pack(table["id"], table["title"], rules, tuple(table.get("limitations", ())))
