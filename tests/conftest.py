import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

# No test may fail for being on a slow machine.
settings.register_profile("untimed", settings.default, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("untimed")


@pytest.fixture(autouse=True)
def state_folder(tmp_path_factory, monkeypatch):
    """Each test has a state folder of its own, and git sees none of the user's settings."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("REPROOF_STATE_DIR", str(folder))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(folder / "no-such-config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder
