"""`--network`, `--as-of` and the user's settings, against an index that the test serves on loopback."""

import base64
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.run.helpers import each_sandbox, needs_sandbox, package, reproduce, wheel
from tests.support import write

PASSWORD = "marker-7f3a9c1e"
RELEASES = {"1.0": "2020-01-01T00:00:00Z", "2.0": "2021-06-01T12:00:00Z"}


@pytest.fixture
def index(tmp_path, monkeypatch):
    files = {path.name: (path, day) for v, day in RELEASES.items() for path in [wheel(tmp_path / "index", "base", v)]}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            listing = [
                {"filename": n, "url": f"/{n}", "hashes": {}, "upload-time": day} for n, (_, day) in files.items()
            ]
            page = json.dumps({"meta": {"api-version": "1.1"}, "name": "base", "files": listing}).encode()
            body = files[self.path[1:]][0].read_bytes() if self.path[1:] in files else page
            is_known = self.headers["Authorization"] == "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
            self.send_response(200 if is_known else 401)
            self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:{PASSWORD}@127.0.0.1:{server.server_port}/simple")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.mark.parametrize(("as_of", "version"), [("commit", "2.0"), ("2021-05-31", "1.0"), ("2021-06-01", "2.0")])
def test_as_of_resolves_as_on_that_day(root, index, as_of, version):
    ran = reproduce(package(root, build="requires = ['base']"), "--network", "--as-of", as_of)
    assert f"base=={version}" in ran.report["reproduction"]["installation"]["stderr_snippet"]


@each_sandbox
def test_the_index_is_not_reached_without_network(root, index, sandbox):
    assert reproduce(package(root, build="requires = ['base']"), "--sandbox", sandbox).observed == ["RC401", "RC404"]
    assert index.asked == []


@needs_sandbox
def test_the_network_and_its_settings_end_with_the_install(root, index):
    code = f"""import os, socket
assert "PIP_INDEX_URL" not in os.environ
socket.create_connection(("127.0.0.1", {index.server_port}))
"""
    ran = reproduce(
        package(root, {"tiny/__init__.py": code}, build="requires = ['base']"), "--network", "--runtime-checks"
    )
    assert "ConnectionRefusedError" in ran.findings("RC500")[0]["message"]


def test_the_users_uv_config_reaches_the_install_and_no_later_step(root, index, tmp_path, monkeypatch):
    config = write(tmp_path / "config", {"uv/uv.toml": f"index-url = {os.environ['PIP_INDEX_URL']!r}"})
    monkeypatch.delenv("PIP_INDEX_URL")
    ran = reproduce(
        package(root, build="requires = ['base']"), "--network", "--keep-workspace", XDG_CONFIG_HOME=str(config)
    )
    assert (ran.observed, bool(index.asked)) == ([], True)
    kept = (path for path in Path(ran.report["reproduction"]["workspace"]).rglob("*") if not path.is_symlink())
    assert [path for path in kept if path.is_file() and PASSWORD.encode() in path.read_bytes()] == []


def test_no_value_from_the_environment_reaches_a_report_or_a_record(root, index, state_folder):
    build = "import os\nraise RuntimeError(f\"{os.environ['UV_INDEX_OWN_PASSWORD']} {os.environ}\")"
    ran = reproduce(
        package(root, build=build), "--network", UV_INDEX_OWN_PASSWORD=PASSWORD + "2", SECRET=PASSWORD + "3"
    )
    assert "$UV_INDEX_OWN_PASSWORD" in ran.findings("RC401")[0]["message"]
    assert PASSWORD not in json.dumps(ran.report) + ran.stderr
    assert [path for path in state_folder.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()] == []
    assert "SECRET" not in Path(ran.report["reproduction"]["installation"]["stderr_path"]).read_text()
