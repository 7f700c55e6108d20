"""No setting can turn a run that skipped work into a clean one."""

import pytest

from tests.fixes.projects import run
from tests.reuse.projects import EDITED, PARSE, PARSE_EDITED, SCALE, WALK, answer, completions, groups, reuse
from tests.support import write

CLEAN = {"a.py": SCALE, "b.py": WALK}
NEAR = {"a.py": SCALE + PARSE, "b.py": EDITED + PARSE_EDITED}
REFUSED = [
    "top-k = 0",
    "top-k = -1",
    "top-k = inf",
    "soft-timeout = 0",
    "soft-timeout = nan",
    "hard-timeout = inf",
    "hard-timeout = -5",
    "soft-timeout = 100\nhard-timeout = 100.5",
    "max-length-ratio = 7.9",
    "min-overlap = 0.51",
    "min-overlap = -0.1",
    "similarity = 0.99",
    "max-size = 1",
]


@pytest.mark.parametrize("setting", REFUSED)
def test_a_budget_that_would_hide_copies_fails_closed(tmp_path, setting):
    report = reuse(tmp_path, CLEAN | {"pyproject.toml": f"[tool.reproof.reuse]\n{setting}\n"})
    assert answer(report) == ("warn", "incomplete", False, "not_proven")
    assert [reason["code"] for reason in report["reasons"]] == ["reuse-scan-configuration-invalid"]
    assert setting.split()[0] in report["reasons"][0]["reason"]
    assert len(reuse(tmp_path, NEAR)["findings"]) == 2


@pytest.mark.parametrize("flag", ["--top-k=0", "--soft-timeout=-1", "--hard-timeout=nan"])
def test_flags_fail_closed_too(tmp_path, flag):
    write(tmp_path, CLEAN)
    ran = run("reuse", tmp_path, flag)
    assert ran.code == 0
    assert "reuse-scan-configuration-invalid" in ran.out
    assert "no duplicates found" not in ran.out
    assert run("reuse", tmp_path, flag, "--strict-completeness").code == 1


def test_top_k_keeps_the_best_pairs_and_says_what_it_dropped(tmp_path):
    report = reuse(tmp_path, NEAR | {"c.py": WALK + WALK}, top_k=1)
    assert groups(report) == [("P1", "c.py", "c.py")]
    assert answer(report) == ("fail", "bounded", False, "found")
    assert completions(report) == ("bounded", "not_required", "complete")
    channel = report["channels"]["intra_capability"]
    assert [channel[key] for key in ("planned_pairs", "executed_pairs", "budget")] == [3, 1, 1]
    assert channel["skip_reasons"] == {"top_k": 2}
    assert reuse(tmp_path, top_k=3)["evidence_complete"]


def test_flags_beat_config_which_beats_defaults(tmp_path):
    default = reuse(tmp_path, CLEAN)["budget"]
    assert (default["soft_timeout"], default["hard_timeout"]) == (60, 75)
    config = "[reuse]\ntop-k = 7\nsoft-timeout = 200\nhard-timeout = 300\nmin-overlap = 0\nsimilarity = 0.7\n"
    report = reuse(tmp_path, {"reproof.toml": config}, top_k=9, soft_timeout=250)
    changed = {"top_k": 9, "soft_timeout": 250, "hard_timeout": 300, "min_overlap": 0, "similarity": 0.7}
    assert report["budget"] == default | changed
    assert report["evidence_complete"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("topk = 5", "top-k"),
        ("top-k = 'many'", "whole number"),
        ("diagnostics = 'alwais'", "always"),
        ("areas = 3", "must be a table"),
        ("areas.a = { shared = true }", "list of globs"),
    ],
)
def test_a_misspelt_setting_is_an_error_at_its_place(tmp_path, setting, cause):
    ran = run("reuse", write(tmp_path, CLEAN | {"reproof.toml": f"[reuse]\n{setting}\n"}))
    assert (ran.code, ran.out) == (3, "")
    assert "reproof.toml:2:" in ran.err
    assert cause in ran.err
