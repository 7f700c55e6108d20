import json
from typing import get_type_hints

import pytest

from reproof import api
from tests.support import repository, reproof

FILES = {".python-version": "3.9\n", "pyproject.toml": '[project]\nrequires-python = ">=3.11"\n'}


def test_scan_gives_what_the_command_prints(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    root = repository(tmp_path, FILES)
    printed = reproof("scan", root, "--format", "json", "--ignore", "RC006,RC007", "--profile", "artifact").stdout
    assert api.scan(root, ignore=["RC006", "RC007"], profile="artifact") == json.loads(printed)


def test_the_types_name_the_keys(tmp_path):
    report = api.scan(repository(tmp_path, FILES), select="RC101")
    (finding,) = report["findings"]

    assert set(get_type_hints(api.Report)) <= set(report)
    assert set(finding) == set(get_type_hints(api.Finding)) - {"cell", "in_baseline"}
    assert set(finding["related"][0]) == set(get_type_hints(api.Related)) - {"cell"}
    assert set(report["coverage"]) == set(get_type_hints(api.Coverage))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"path": "gone"}, "gone does not exist"),
        ({"select": ["no-redme"]}, "did you mean 'no-readme'"),
        ({"profile": "artefact"}, "did you mean 'artifact'"),
        ({"cache_mode": "of"}, "did you mean 'off'"),
        ({"baseline": "gone.json"}, "gone.json"),
    ],
)
def test_a_mistake_raises_the_one_error(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(api.ReproofError, match=cause):
        api.scan(**options)
