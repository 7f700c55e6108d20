from tests import rule_pages


def test_the_rule_pages_are_current():
    on_disk = {path.name: path.read_text(encoding="utf-8") for path in rule_pages.FOLDER.glob("*.md")}
    assert on_disk == rule_pages.pages(), "run: python -m tests.rule_pages"
