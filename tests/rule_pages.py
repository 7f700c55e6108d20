"""Writes docs/rules/ from the packs: `python -m tests.rule_pages`. A test fails while those pages are stale."""

from reproof.catalog.index import built_in
from reproof.report.card import rule_card
from reproof.report.escaping import for_markdown
from tests.support import REPOSITORY

FOLDER = REPOSITORY / "docs" / "rules"
INTRODUCTION = """# Rules

A code or a name works wherever a rule is named, and `reproof explain RULE` shows the same card as its page.
[What reproof reads](../reading.md) has what holds for every rule. These pages are generated from the packs.

| Code | Name | Severity | Fix | Reports |
|---|---|---|---|---|
"""


def pages():
    rules = sorted(built_in().rules, key=lambda rule: rule.code)
    cells = [(f"[{r.code}]({r.code}.md)", f"`{r.name}`", r.severity, r.fix, for_markdown(r.title)) for r in rules]
    rows = [f"| {' | '.join(row)} |\n" for row in cells]
    return {"README.md": INTRODUCTION + "".join(rows)} | {f"{rule.code}.md": rule_card(rule) for rule in rules}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for stale in FOLDER.glob("*.md"):
        stale.unlink()
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
