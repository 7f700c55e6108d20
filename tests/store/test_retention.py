"""Clean-up deletes what it registered and is past keeping, and nothing else."""

import json
import os
import time
from pathlib import Path

import pytest

from reproof import api
from reproof.store import retention
from reproof.store.state import project_folder, state_folder
from tests.fixes.projects import IGNORES, apply, fix, records, run
from tests.reuse.projects import SCALE, WALK, reuse
from tests.support import repository, write

DAY = 24 * 60 * 60


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "project", {"a.py": SCALE, "b.py": WALK})


@pytest.fixture
def folder(root):
    return Path(project_folder(str(root)))


def age(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


def age_all(folder, days):
    for path in folder.rglob("*"):
        age(path, days)


def put(folder, name, kind, days=0, size=1):
    path = write(folder, {name: b"x" * size}) / name
    age(path, days)
    if kind:
        retention.register(str(path), kind)
    return path


def left(folder):
    return sorted(path.name for path in folder.iterdir() if path.is_file())


@pytest.mark.parametrize(("kind", "days"), [("report", 90), ("checkpoint", 7), ("diagnostic", 3)])
def test_a_file_goes_when_it_is_too_old(root, folder, kind, days):
    put(folder, "young", kind, days - 0.1)
    put(folder, "old", kind, days + 0.1)
    put(folder, "unregistered", None, 1000)
    ran = run("reuse", root, "--cleanup-only")
    assert (ran.code, ran.out.split(" (")[0]) == (0, "Removed 1 file")
    assert left(folder) == ["unregistered", "young"]
    assert not (folder / "reports").exists()


@pytest.mark.parametrize(("kind", "most"), [("report", 500), ("diagnostic", 200)])
def test_the_oldest_go_when_there_are_too_many(folder, kind, most):
    for number in range(most + 2):
        put(folder, f"{number:03}", kind, number / 1000)
    assert sorted(Path(file.path).name for file in retention.clean([str(folder)]).removed) == [f"{most}", f"{most + 1}"]


def test_over_the_size_limit_disposable_files_go_first_in_every_project(folder, monkeypatch):
    other = folder.with_name("other")
    monkeypatch.setattr(retention, "TOTAL_BYTES", 250)
    put(folder, "report", "report", 50, 100)
    put(folder, "diagnostic", "diagnostic", 0, 100)
    put(other, "old-cache", "cache", 9, 100)
    put(folder, "new-cache", "cache", 1, 100)
    retention.clean(retention.project_folders())
    assert (left(folder), left(other)) == (["new-cache", "report"], [])


def test_a_blocking_report_is_kept(root, folder):
    passed = reuse(root)["reports"]["canonical"]
    failed = reuse(root, {"b.py": SCALE})["reports"]["canonical"]
    age_all(folder, 1000)
    assert run("cache", "clean").code == 0
    assert (os.path.exists(passed), os.path.exists(failed)) == (False, True)


def test_a_backup_is_kept_for_as_long_as_a_rollback_can_use_it(tmp_path, monkeypatch):
    root = repository(tmp_path, IGNORES.files())
    folder = Path(project_folder(str(root)))
    assert apply(root, IGNORES)[0] == 0
    [record] = records(root)
    monkeypatch.setattr(retention, "TOTAL_BYTES", 0)
    age_all(folder, 1000)
    assert run("cache", "clean").code == 0
    assert fix(root, "--rollback", record["record_id"])[0] == 0
    assert (root / IGNORES.path).read_bytes() == IGNORES.old
    run("cache", "clean")
    assert records(root) == []


def test_a_backup_under_a_later_fix_is_kept_and_one_under_an_edit_is_not(root, folder):
    def sha(text):
        return retention._sha256_of(str(write(root, {"target": text}) / "target"))

    for name, before, after in [("overwritten", "x", "y"), ("first", "1", "2"), ("second", "2", "3")]:
        rollback = retention.Rollback(str(root / "target"), sha(before), sha(after))
        retention.register(str(put(folder, name, None, 1000)), "backup", rollback=rollback)
    retention.clean([str(folder)])
    assert left(folder) == ["first", "second"]


def test_nothing_outside_the_state_folder_is_deleted(root, folder):
    outside = put(root, "results.json", "report", 1000)
    put(folder, "link", "report").unlink()
    (folder / "link").symlink_to(outside)
    moved = put(folder, "moved/results.json", "report")
    moved.unlink()
    moved.parent.rmdir()
    moved.parent.symlink_to(root)
    entry = {"format_version": 1, "kind": "report", "keep": False, "rollback": None}
    entries = {
        "registry/up.json": json.dumps(entry | {"path": os.path.relpath(outside, folder)}),
        "registry/later.json": json.dumps(entry | {"format_version": 2, "path": put(folder, "later", None, 999).name}),
        "registry/damaged.json": "{",
    }
    write(folder, entries)
    assert run("cache", "clean", "--format", "json").json["removed"] == []
    assert outside.exists()


def test_info_and_clean(root, folder, tmp_path):
    other = write(tmp_path / "other", {"a.py": SCALE})
    report, _ = reuse(root)["reports"]["canonical"], reuse(other)
    [project] = run("cache", "info", root, "--format", "json").json["projects"]
    assert (project["folder"], project["cache_entries"]) == (str(folder), 2)
    assert project["kinds"]["report"] == {"files": 1, "bytes": os.path.getsize(report)}
    assert "2 projects" in run("cache", "info").out
    assert str(folder / "cache.sqlite") in run("cache", "clean", root, "--dry-run").out
    run("reuse", root, "--cleanup-only")
    assert left(folder) == ["cache.sqlite"]
    assert run("cache", "clean", root).code == 0
    assert (left(folder), left(Path(project_folder(str(other))))) == ([], ["cache.sqlite"])
    assert os.path.exists(report)
    missing = run("cache", "info", tmp_path / "missing")
    assert (missing.code, "does not exist" in missing.err) == (3, True)


def test_a_scan_cleans_up_once_a_day(root, folder):
    old = put(folder, "old", "diagnostic", 4)
    api.scan(root, select="RC702")
    assert not old.exists()
    put(folder, "old", "diagnostic", 4)
    api.scan(root, select="RC702", cache_mode="rebuild")
    assert old.exists()


def test_which_state_folder(tmp_path, monkeypatch):
    own = state_folder()
    monkeypatch.setenv("REPROCHECK_STATE_DIR", str(tmp_path))
    assert state_folder() == own
    monkeypatch.delenv("REPROOF_STATE_DIR")
    assert state_folder() == str(tmp_path)
    monkeypatch.delenv("REPROCHECK_STATE_DIR")
    assert "reproof" in Path(state_folder()).parts
