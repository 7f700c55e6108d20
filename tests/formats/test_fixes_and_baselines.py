"""Files as release 0.1 stored them. They must open for ever, so add samples here and never change one."""

import json
import shutil
from pathlib import Path

import pytest

from reproof.store.fix_records import Records
from tests.baseline.projects import compared, scanned
from tests.fixes.projects import fix, run
from tests.support import load_case, repository

SAMPLES = Path(__file__).parent / "fixes-1"
RECORD = "20260101T000000-FIX-RC140-001-0a1b2c"


def sample(name):
    return json.loads((SAMPLES / name).read_text())


@pytest.fixture
def root(tmp_path):
    """The project that the samples were made from."""
    return repository(tmp_path / "demo", load_case(SAMPLES / "project.toml")["files"])


def keys(value, path=""):
    if isinstance(value, dict):
        return {name for key, item in value.items() for name in (f"{path}.{key}", *keys(item, f"{path}.{key}"))}
    return {name for item in value for name in keys(item, f"{path}[]")} if isinstance(value, list) else set()


def test_a_baseline_still_knows_each_of_its_findings(root):
    stored = {each["fingerprint"] for each in sample("baseline.json")["report"]["findings"]}
    findings = run("scan", root, "--baseline", SAMPLES / "baseline.json", "--format", "json").json["findings"]
    assert {each["fingerprint"] for each in findings if each["in_baseline"]} == stored
    assert len(stored) > 10


def test_a_baseline_and_the_report_in_it_still_compare(root, tmp_path):
    (tmp_path / "old.json").write_text(json.dumps(sample("baseline.json")["report"]))
    today = scanned(root, tmp_path / "today.json")
    for stored in (SAMPLES / "baseline.json", tmp_path / "old.json"):
        diff = compared(stored, today)
        assert [diff["findings"]["resolved"], diff["dependencies"], diff["python"], diff["ci"]] == [[]] * 4


def test_a_fix_record_still_verifies_and_rolls_back(root):
    before = (root / ".gitignore").read_bytes()
    folder = Path(Records(str(root.resolve())).folder, RECORD)
    folder.mkdir(parents=True)
    for name in ("record.json", "before.bin"):
        shutil.copy(SAMPLES / name, folder)
    (root / ".gitignore").write_text(sample("suggestions.json")["suggestions"][0]["after"], newline="")

    assert "holds the bytes that the fix wrote" in run("verify", root, "--record", RECORD).out
    assert fix(root, "--rollback", RECORD)[1]["status"] == "ROLLED_BACK"
    assert (root / ".gitignore").read_bytes() == before


def test_each_document_keeps_its_version_and_its_keys(root, tmp_path):
    def printed(*arguments):
        return run(*arguments, "--format", "json").json

    first = scanned(root, tmp_path / "first.json")
    run("baseline", "save", first, "--output", tmp_path / "baseline.json")
    today = {
        "baseline": json.loads((tmp_path / "baseline.json").read_text()),
        "suggestions": printed("suggest", root),
        "fix": printed("fix", root, "--suggestion", "FIX-RC140-001", "--apply"),
        "records": printed("fix", root, "--list"),
        "diff": printed("baseline", "compare", first, scanned(root, tmp_path / "second.json")),
        "trend": printed("baseline", "trend", first, first, tmp_path / "second.json"),
    }
    for name, document in today.items():
        stored = sample(f"{name}.json")
        assert keys(stored) <= keys(document), name
        version = next(iter(stored))
        assert version.endswith("_schema_version")
        assert document[version] == stored[version] == "1"
