"""The JSON report: its published schema, its facts and its bytes."""

import json
import os
import sys

import jsonschema
import pytest

from reproof.report.json_report import report_json
from tests.baseline.projects import FILES, scanned
from tests.fixes.projects import run
from tests.support import CASES, REPOSITORY, load_case, repository, reproof, scan, write, write_case

SCHEMA = json.loads((REPOSITORY / "docs/schemas/report.schema.json").read_text())


def closed(schema):
    """The published schema lets later releases add keys. This release must describe all that it writes."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    is_described = schema.get("type") == "object" and "properties" in schema and not schema.get("additionalProperties")
    return {key: closed(value) for key, value in schema.items()} | (
        {"additionalProperties": False} if is_described else {}
    )


VALIDATOR = jsonschema.Draft202012Validator(closed(SCHEMA))


def document_of(root, **overrides):
    return json.loads(json.dumps(report_json(scan(root, **overrides))))


def test_the_schema_is_valid_and_rejects_a_wrong_report(tmp_path):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    document = document_of(write(tmp_path, FILES))
    document["findings"][0]["severity"] = "fatal"
    del document["coverage"]
    assert len(list(jsonschema.Draft202012Validator(SCHEMA).iter_errors(document))) == 2


def test_the_report_of_every_sample_project_fits_the_schema(tmp_path):
    for path in [*sorted(CASES.glob("scan/*.toml")), *sorted(CASES.glob("claims/*.toml"))[::6]]:
        VALIDATOR.validate(document_of(write(tmp_path / path.stem, load_case(path)["files"])))


def test_reports_with_a_baseline_a_gap_or_nothing_fit_the_schema(tmp_path):
    root = repository(tmp_path / "project", FILES | {"broken.py": b"\0\1\2\3\4\5"})
    first = scanned(root, tmp_path / "first.json")
    (tmp_path / "empty").mkdir()
    for path in (
        first,
        scanned(root, tmp_path / "second.json", "--baseline", first),
        scanned(tmp_path / "empty", tmp_path / "e.json"),
    ):
        VALIDATOR.validate(json.loads(path.read_text()))


def test_reports_of_real_runs_fit_the_schema(tmp_path):
    root = write_case(load_case(CASES / "claims/clock-in-report.toml"), tmp_path / "project")
    write(root, {"requirements.txt": ""})
    assert reproof("reproduce", root).returncode in (0, 1)
    assert reproof("prove", root, "--", sys.executable, "main.py").returncode == 2
    document = document_of(root)
    assert document.keys() >= {"reproduction", "varies_with", "experiment"}
    VALIDATOR.validate(document)


def test_the_facts_are_those_of_the_project(tmp_path):
    files = FILES | {"src/demo/other.py": "open('/home/ada/a')  # reproof: ignore[RC120] on purpose\n"}
    document = document_of(repository(tmp_path, files))
    declared = {each["name"]: each for each in document["dependencies"]["declarations"]}
    assert (
        declared["requests"].items()
        >= {"raw_name": "Requests", "specifier": ">=2", "extras": ["socks"], "line": 10}.items()
    )
    assert declared["tool"].items() >= {"reference_kind": "vcs", "vcs_ref": "main", "vcs_commit": None}.items()
    assert [(each["value"], each["exists"]) for each in document["dependencies"]["includes"]] == [("other.txt", False)]
    assert [each["value"] for each in document["python_requirements"]] == ["3.9", "3.10", ">=3.11"]
    assert [each["command"] for each in document["readme_commands"]] == [
        "pip install -r requirements.txt",
        "python run.py",
    ]
    assert [each["is_mutable"] for each in document["workflow_references"]] == [True, True]
    assert document["facts"]["project_metadata"]["version_providers"] == ["setuptools-scm"]
    assert document["suppressed_count"] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows a file name that is not UTF-8")
def test_the_same_tree_gives_the_same_bytes_whatever_the_hash_seed_and_the_cache(tmp_path):
    root = repository(tmp_path / "project", FILES | {os.fsdecode(b"caf\xe9.py"): "open('/home/ada/a')\n"})
    outputs = []
    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed, "SOURCE_DATE_EPOCH": "86400"}
        for command in ("scan", "suggest"):
            assert reproof(command, root, "--output-dir", tmp_path / seed, env=environment).returncode == 0
        outputs.append({path.name: path.read_bytes() for path in (tmp_path / seed).iterdir()})
    assert outputs[0] == outputs[1]
    document = json.loads(outputs[0]["reprocheck-report.json"].decode("ascii"))
    assert document["scan_timestamp"] == "1970-01-02T00:00:00+00:00"
    assert b"caf\xe9.py" in [os.fsencode(each["file"] or "") for each in document["findings"]]
    report = tmp_path / "1/reprocheck-report.json"
    assert run("scan", root, "--baseline", report, "--fail-on", "info").code == 0


@pytest.mark.parametrize("value", ["yesterday", "-1", "1.5", "9" * 30])
def test_a_wrong_source_date_epoch_is_named(tmp_path, monkeypatch, value):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", value)
    ran = run("scan", tmp_path)
    assert (ran.code, "SOURCE_DATE_EPOCH" in ran.err, value in ran.err.replace("1970", "")) == (3, True, False)
