import os

import pytest

pytest.register_assert_rewrite("tests.run.helpers")


@pytest.fixture(autouse=True)
def workspaces(tmp_path_factory, monkeypatch):
    """The folder that workspaces go to. No installer setting of this machine reaches a test."""
    folder = tmp_path_factory.mktemp("tmp")
    monkeypatch.setenv("TMPDIR", str(folder))
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    # These tests start reproof some 250 times, and to compile it each time would take longer than the runs.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return folder


@pytest.fixture
def root(tmp_path):
    return tmp_path / "project"
