import json

import pytest

from reproof.engine.scanner import Scanner
from tests.support import REPOSITORY, repository, reproof

LAB = (REPOSITORY / "tests/formats/pack-1.toml").read_text()
OTHER = """
id = "other"
limitations = ["Knows only *one* thing."]
[[rules]]
id = "legacy-loader"
message = "Scratch files are {not} shared."
match = { file = "*.tmp" }
"""
PROJECT = {
    "reproof.toml": 'packs = ["packs/other.toml", "packs/lab.toml"]',
    "packs/lab.toml": LAB,
    "packs/other.toml": OTHER,
    "fit.py": "from lab.data import load_legacy as load\n\nload(1)\nload(2)\n",
    "requirements.txt": "Old_Gauge==1\n",
}


def test_a_packs_words_reach_the_terminal_and_markdown_and_not_the_json(tmp_path):
    done = reproof("scan", repository(tmp_path / "project", PROJECT | {"a.tmp": ""}), "--output-dir", tmp_path)
    markdown = (tmp_path / "reprocheck-report.md").read_text()
    findings = json.loads((tmp_path / "reprocheck-report.json").read_text())["findings"]

    assert (
        "other:legacy-loader: 1 finding(s) flagged.\nScratch files are {not} shared.\n\n"
        "lab:legacy-loader: 2 finding(s) flagged.\nThe legacy loader reads from the shared drive.\n"
        "Suggestion: Call lab.data.fetch with a version.\n\n"
        "lab:old-gauge: 1 finding(s) flagged.\n"
    ) in done.stdout
    assert "lab:notebooks" not in done.stdout
    assert "## Guidance\n\nother:legacy-loader: 1 finding(s) flagged." in markdown
    assert [(f["file"], f["line"]) for f in findings if f["id"] == "lab:legacy-loader"] == [
        ("fit.py", 3),
        ("fit.py", 4),
    ]
    assert "Loaders chosen" not in done.stdout + json.dumps(findings)


def test_limitations_are_shown_whatever_was_found(tmp_path):
    root = repository(tmp_path, PROJECT | {"fit.py": "", "requirements.txt": ""})
    markdown = reproof("scan", root, "--format", "markdown").stdout
    assert "## Guidance" not in markdown
    assert "What other says it does not handle:\n\n- Knows only \\*one\\* thing.\n\nWhat lab says" in markdown


def test_a_packs_rules_can_be_selected_explained_and_suppressed(tmp_path):
    root = repository(
        tmp_path, PROJECT | {"fit.py": PROJECT["fit.py"] + "load(3)  # reproof: ignore[lab:legacy-loader]\n"}
    )
    findings = json.loads(reproof("scan", root, "--select", "lab", "--format", "json").stdout)["findings"]
    assert sorted(finding["id"] for finding in findings) == ["lab:legacy-loader", "lab:legacy-loader", "lab:old-gauge"]
    assert "Call lab.data.fetch" in reproof("explain", "lab:legacy-loader", cwd=root).stdout


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("message", "mesage", "6:1: unknown key 'mesage' in a rule; did you mean 'message'?"),
        ("file =", "fil =", "7:11: unknown key 'fil' in a match; did you mean 'file'?"),
        ("match", 'severity = "high"\nmatch', "7:12: unknown severity 'high'"),
        ("Scratch", "a\\u001b[2J", "6:13: a pack's text may not hold the control character U+001B"),
        ("Scratch", "\u202e", "6:12: a pack's text may not hold the format character U+202E"),
        ("Scratch", "\u2028", "6:12: a pack's text may not hold the line separator character U+2028"),
        ('file = "*.tmp"', 'call = "a b"', "7:18: 'call' needs a dotted Python name, not 'a b'"),
        ('match = { file = "*.tmp" }', "", "4:3: a rule needs the key 'match'"),
        (
            '"*.tmp" }',
            '"a" }\n[[rules]]\nid = "b"\nmessage = "c"\nmatch.file = "a"',
            "11:1: 'other:b' has the same match",
        ),
        ('["Knows only *one* thing."]', "3", "3:15: 'limitations' must be a list"),
    ],
)
def test_a_malformed_pack_is_refused_at_its_position_and_the_other_runs(tmp_path, old, new, error):
    report = Scanner(repository(tmp_path, PROJECT | {"packs/other.toml": OTHER.replace(old, new)})).scan()
    (problem,) = report.settings.problems
    assert str(problem).startswith(f"packs/other.toml:{error}")
    assert "lab:legacy-loader" in [finding.code for finding in report.findings]
