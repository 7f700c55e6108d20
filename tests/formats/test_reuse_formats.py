"""Reuse reports as release 0.1 stored them. Add samples here, and never change one."""

import json
import os
from pathlib import Path

import pytest

from reproof.reuse.fingerprints import ALGORITHM_VERSION
from reproof.store import retention
from reproof.store.state import project_folder
from tests.formats.test_fixes_and_baselines import keys
from tests.reuse.projects import reuse, stored
from tests.support import load_case, write

SAMPLES = Path(__file__).parent / "reuse-1"


@pytest.fixture
def root(tmp_path):
    return write(tmp_path, load_case(SAMPLES / "project.toml")["files"])


def with_checkpoint(root):
    """Put the stored checkpoint and its entry where a run would have left them."""
    entry = stored(SAMPLES / "registry-entry.json")
    files = {entry["path"]: (SAMPLES / "checkpoint.json").read_bytes(), "registry/entry.json": json.dumps(entry)}
    return write(project_folder(str(root)), files) / entry["path"]


@pytest.mark.parametrize("kind", ["printed", "canonical", "diagnostic"])
def test_no_key_has_gone(root, kind):
    report = reuse(root, top_k=2)
    assert keys(stored(SAMPLES / f"{kind}.json")) <= keys(
        report if kind == "printed" else stored(report["reports"][kind])
    )


def test_findings_keep_their_fingerprints(root):
    reports = stored(SAMPLES / "canonical.json"), reuse(root, top_k=2)
    before, now = ([finding["fingerprint"] for finding in report["findings"]] for report in reports)
    assert before == now != []


def test_a_checkpoint_is_resumed_while_the_algorithm_is_the_same(root):
    expected = reuse(root)
    is_same = stored(with_checkpoint(root))["algorithm_version"] == ALGORITHM_VERSION
    report = reuse(root)
    assert report["metrics"]["resumed_pairs"] == (2 if is_same else 0)
    assert (report["findings"], report["channels"]) == (expected["findings"], expected["channels"])


def test_a_registered_file_is_still_cleaned(root):
    path = with_checkpoint(root)
    os.utime(path, (0, 0))
    retention.clean(retention.project_folders())
    assert not path.exists()
