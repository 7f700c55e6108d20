"""`reproof verify` and its note."""

from pathlib import Path

import pytest

from reproof.config import Overrides
from reproof.engine.scanner import Scanner
from reproof.fixes import gate
from tests.fixes.projects import IGNORES, REPEAT, apply, fix, run, snapshot
from tests.support import write

HEADING = "## Verified again"


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "project", IGNORES.files() | {REPEAT.path: REPEAT.old})


@pytest.fixture
def report(root, tmp_path):
    assert apply(root, IGNORES, "--markdown", tmp_path / "fix.md")[0] == 0
    return tmp_path / "fix.md"


def verified(root, *arguments):
    ran = run("verify", root, *arguments)
    assert ran.code == 0, ran.err
    return Path(ran.out.rpartition("Markdown report: ")[2].strip())


def test_each_note_replaces_the_last_one_whole(root, report):
    original, start = report.read_text(), snapshot(root)
    assert verified(root) == report
    assert "RC140 is still gone" in report.read_text()
    assert snapshot(root) == start

    write(root, {IGNORES.path: IGNORES.old})
    verified(root)
    body, note = report.read_text().split(HEADING)
    assert body == original + "\n"
    assert "RC140 is reported again" in note
    assert "still gone" not in note


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_text_of_the_same_shape_and_text_after_the_note_stay(root, report, monkeypatch, line_end):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    theirs = f"\n{HEADING}\n\n- Checked by hand.\n"
    original = report.read_text() + theirs
    report.write_text(original)
    verified(root)
    note = report.read_text().removeprefix(original + "\n")
    assert note.startswith(HEADING)

    report.write_text(f"{original}\n{note}\n{note}My remark.\n", newline=line_end)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    verified(root)
    expected = f"{original}\n{note}\nMy remark.\n\n{note.replace('1970-01-01', '1970-01-02')}"
    assert report.read_bytes() == expected.replace("\n", line_end).encode()


def test_a_note_never_lands_in_the_report_of_another_fix(root):
    first, second = (apply(root, safe)[1]["record_id"] for safe in (IGNORES, REPEAT))
    newest, older = verified(root), verified(root, "--record", first)
    assert newest != older
    assert [second in newest.read_text(), first in older.read_text()] == [True, True]
    assert verified(root, "--record", first) == older
    assert [path.read_text().count(HEADING) for path in (newest, older)] == [1, 1]


def test_a_fix_made_in_the_editor_gets_a_report(root):
    gate.fix(Scanner(root), Overrides(), IGNORES.id, apply=True)
    text = verified(root).read_text()
    assert text.index("+__pycache__/") < text.index(HEADING)


def test_a_rule_that_is_off_is_not_called_fixed(root, report):
    verified(root, "--ignore", "RC140")
    assert "RC140 was not checked" in report.read_text()


def test_a_rolled_back_fix_is_told_as_such(root):
    fix(root, "--rollback", apply(root, IGNORES)[1]["record_id"])
    assert "holds the bytes that it had before the fix" in verified(root).read_text()


def test_with_no_record_there_is_nothing_to_verify(root):
    ran = run("verify", root)
    assert (ran.code, ran.err) == (3, "reproof: error: this project has no record of a fix to verify\n")
