import pytest
import pytest_asyncio

from tests.lsp.driver import PROJECT, Project, started
from tests.support import repository


@pytest.fixture(scope="module")
def server_state(tmp_path_factory):
    return tmp_path_factory.mktemp("server-state")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client(server_state):
    """Starting a server takes most of a test's time, so a module's tests share one and each adds its own folder."""
    async with started(server_state) as client:
        yield client


@pytest_asyncio.fixture(loop_scope="module")
async def open_project(client, server_state, tmp_path, monkeypatch):
    monkeypatch.setenv("REPROOF_STATE_DIR", str(server_state))
    roots = []

    async def add(files=None, name="project"):
        roots.append(repository(tmp_path / name, PROJECT | (files or {})))
        client.change_folders(added=roots[-1:])
        project = Project(client, roots[-1])
        await project.settle()
        return project

    client.messages.clear()
    client.written.clear()
    yield add
    client.change_folders(removed=roots)
