"""Areas, the one hop along imports, and the three channels."""

import pytest

from reproof.api import ReproofError
from tests.reuse.projects import PARSE, SCALE, WALK, answer, completions, groups, reuse
from tests.support import git, notebook, repository, write

CHAIN = {
    "app/__init__.py": "",
    "app/main.py": "from typing import TYPE_CHECKING\nimport near.util\nif TYPE_CHECKING:\n    import hints\n" + SCALE,
    "near/__init__.py": "",
    "near/util.py": "import far\n" + SCALE + PARSE,
    "far/__init__.py": SCALE + PARSE,
    "hints/__init__.py": SCALE,
}
NOT_PROVEN = ("warn", "incomplete", False, "not_proven")


def areas(report):
    return [channel["areas"] for channel in report["channels"].values()]


def test_a_change_reaches_one_hop_of_runtime_imports(tmp_path):
    report = reuse(tmp_path, CHAIN, "app/main.py")
    assert groups(report) == [("P1", "app/main.py", "near/util.py")]
    assert areas(report) == [["app"], ["near"], []]
    assert completions(report) == ("complete", "complete", "not_required")
    assert report["source_fingerprint_file_count"] == 4
    assert (report["findings"][0]["areas"], report["findings"][0]["channels"]) == (
        ["app", "near"],
        ["cross_capability"],
    )
    assert [channel["finding_count"] for channel in report["channels"].values()] == [0, 1, 0]


@pytest.mark.parametrize("kind", ["new", "extract", "lifecycle"])
def test_other_requests_reach_every_area(tmp_path, kind):
    report = reuse(tmp_path, CHAIN, "app/main.py", request=kind)
    assert groups(report) == [("P1", "app/main.py", "far/__init__.py", "hints/__init__.py", "near/util.py")]
    assert areas(report) == [["app"], ["near"], ["far", "hints"]]
    assert [channel["executed_pairs"] for channel in report["channels"].values()] == [0, 1, 2]


def test_a_full_scan_has_every_area_and_compares_each_pair_once(tmp_path):
    report = reuse(tmp_path, CHAIN | {"run.py": WALK, "look.ipynb": notebook(WALK)})
    assert areas(report)[0] == ["app", "far", "hints", "near", "notebooks", "scripts"]
    assert completions(report) == ("complete",) * 3
    assert len(report["findings"]) == 3
    assert report["metrics"]["executed_pairs"] == 3 + 1 + 1


def test_an_area_has_its_tests(tmp_path):
    files = CHAIN | {"tests/test_one.py": "import hints\n" + SCALE, "tests/test_far.py": SCALE}
    report = reuse(tmp_path, files, "hints")
    assert groups(report) == [("P2", "hints/__init__.py", "tests/test_one.py")]
    assert completions(report) == ("complete", "not_required", "not_required")


def test_configured_areas_replace_the_packages_and_a_specific_glob_wins(tmp_path):
    config = """
        [tool.reproof.reuse.areas]
        everything = ["**"]
        lab = ["lab/**"]
        plots = ["lab/plot_*.py"]
        common = { paths = ["common/**"], shared = true }
    """
    files = dict.fromkeys(["lab/train.py", "lab/plot_a.py", "lab/plot_b.py", "common/c.py", "loose.py"], SCALE)
    report = reuse(tmp_path, files | {"pyproject.toml": config}, "lab/plot_a.py")
    assert areas(report) == [["plots"], ["common"], []]
    assert groups(report) == [("P1", "common/c.py", "lab/plot_a.py", "lab/plot_b.py")]
    assert answer(reuse(tmp_path, {}, "loose.py")) == NOT_PROVEN
    assert reuse(tmp_path)["metrics"]["files_in_no_area"] == 1


@pytest.mark.parametrize(
    ("changed", "files", "reason"),
    [
        ("missing.py", {}, "no such file"),
        ("README.md", {"README.md": "# Demo\n"}, "not a Python file"),
        ("../outside.py", {}, "outside the project"),
        ("", {}, "outside the project"),
        ("own/bad.py", {"own/__init__.py": WALK, "own/bad.py": "x = = 1\n"}, "does not parse"),
        ("own/bad.py", {"own/__init__.py": WALK, "own/bad.py": b"x = '\xff\0'"}, "not read"),
        ("bad.ipynb", {"bad.ipynb": "{", "good.ipynb": notebook(WALK)}, "not valid"),
        ("own/__init__.py", {"own/__init__.py": SCALE}, "no other readable file"),
        ("own/a.py", {"own/__init__.py": "def f(:\n", "own/a.py": SCALE}, "no other readable file"),
    ],
)
def test_a_path_that_cannot_be_checked_never_falls_back_to_other_areas(tmp_path, changed, files, reason):
    report = reuse(tmp_path, CHAIN | files, changed)
    assert answer(report) == NOT_PROVEN
    assert any(reason in each["reason"] for each in report["reasons"]), report["reasons"]
    assert report["source_fingerprint_file_count"] <= 2


@pytest.mark.parametrize("files", [{"README.md": ""}, {"reproof.toml": "reuse.areas.all = ['**']", "a.py": SCALE}])
def test_a_full_scan_without_an_area_is_incomplete(tmp_path, files):
    assert answer(reuse(tmp_path, files)) == NOT_PROVEN


def test_a_broken_file_counts_only_where_it_is_in_scope(tmp_path):
    files = CHAIN | {"far/broken.py": "def f(:\n"}
    assert reuse(tmp_path, files, "app/main.py")["evidence_complete"]
    report = reuse(tmp_path, {}, "app/main.py", request="new")
    assert completions(report) == ("complete", "complete", "incomplete")
    assert answer(report) == ("fail", "incomplete", False, "found")


def test_a_symlink_is_a_gap_and_is_not_followed(tmp_path):
    root = write(tmp_path / "project", {"a.py": SCALE, "b.py": WALK})
    (root / "link.py").symlink_to(write(tmp_path, {"outside.py": SCALE}) / "outside.py")
    assert answer(reuse(root)) == NOT_PROVEN


def test_since_takes_committed_unstaged_and_untracked_changes(tmp_path):
    root = repository(tmp_path, {"old.py": SCALE + WALK, "older.py": WALK, "edited.py": "", "gone.py": PARSE})
    git(root, "tag", "start")
    assert answer(reuse(root, since="start")) == ("pass", "complete", True, "none_found")
    write(root, {"committed.py": SCALE})
    git(root, "rm", "-q", "gone.py")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Change")
    report = reuse(root, {"edited.py": SCALE, "new.py": SCALE, "README.md": ""}, since="start")
    assert report["changed_paths"] == ["committed.py", "edited.py", "new.py"]
    assert groups(report) == [("P1", "committed.py", "edited.py", "new.py", "old.py")]
    assert report["evidence_complete"]
    with pytest.raises(ReproofError, match="does not know the commit 'nowhere'"):
        reuse(root, since="nowhere")
