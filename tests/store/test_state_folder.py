"""The default state folder is the one that platformdirs names, however it is found."""

import subprocess
import sys

import pytest
from platformdirs import user_state_dir

from reproof.store.state import state_folder


@pytest.fixture(autouse=True)
def no_folder_given(state_folder, monkeypatch):
    for name in ("REPROOF_STATE_DIR", "REPROCHECK_STATE_DIR", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("xdg", [None, "", " ", "/var/ada", "/var/ada/", "/var/ada ", "state", "~/state", "/var/é a"])
@pytest.mark.parametrize("home", [None, "/", "/srv/ada", "/srv/ada/", "/srv/ada//", "/srv/../ada"])
def test_it_agrees_with_platformdirs(monkeypatch, home, xdg):
    monkeypatch.delenv("HOME", raising=False)
    for name, value in {"HOME": home, "XDG_STATE_HOME": xdg}.items():
        if value is not None:
            monkeypatch.setenv(name, value)
    assert state_folder() == user_state_dir("reproof", appauthor=False)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ask platformdirs")
def test_the_everyday_case_loads_no_library(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    code = "import sys; from reproof.store import state; print(state.state_folder(), 'platformdirs' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-P", "-c", code], text=True)
    assert printed == f"{tmp_path}/.local/state/reproof False\n"
