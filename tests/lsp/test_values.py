"""URIs, columns, framing and roots, without a server."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reproof.lsp import roots, stdio, uris
from reproof.lsp.positions import Range, replaced, width
from reproof.lsp.worker import buffers
from tests.support import write


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/My%20Work/caf%C3%A9.py", "C:\\My Work\\café.py"),
        ("file:///C:/My%20Work/", "C:\\My Work"),
        ("file:///c:", "C:\\"),
        ("file://localhost/d:/a.py", "D:\\a.py"),
        ("file://server/share/a.py", "\\\\server\\share\\a.py"),
    ],
)
def test_windows_uris(uri, path):
    assert uris.path_of(uri, windows=True) == path
    assert uris.path_of(uris.uri_of(path, windows=True), windows=True) == path


@pytest.mark.parametrize("uri", ["untitled:Untitled-1", "git:/a/b.py", "file://", "file:///a%00b", "file://[", ""])
def test_what_is_not_a_file_has_no_path(uri):
    assert uris.path_of(uri) is None


@pytest.mark.parametrize("path", ["/a b/c#d?e%20;f.py", "/caf\udce9.py", "/a\\b", "/c:/a"])
def test_posix_names_survive_the_round_trip(path):
    assert uris.path_of(uris.uri_of(path, windows=False), windows=False) == path


def test_a_folder_holds_only_what_is_below_it():
    assert uris.relative_to("C:\\Work", "C:\\work\\Src\\a.py", windows=True) == "Src/a.py"
    assert uris.relative_to("C:\\Work", "D:\\Work\\a.py", windows=True) is None
    assert uris.relative_to("C:\\", "C:\\a.py", windows=True) == "a.py"
    assert uris.relative_to("/work", "/Work/a.py", windows=False) is None
    assert uris.relative_to("/work", "/workshop/a.py", windows=False) is None
    assert uris.relative_to("/work", "/work", windows=False) == ""


pieces = st.text("aé😀\f\u2028", max_size=4)


@settings(derandomize=True, max_examples=50)
@given(pieces, pieces, pieces, st.sampled_from(["\n", "\r", "\r\n"]), st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_an_incremental_change_lands_on_its_text(before, old, after, line_end, encoding):
    where = Range((1, width(before, encoding)), (1, width(before + old, encoding)))
    assert (
        replaced(f"\f{line_end}{before}{old}{after}{line_end}", where, "X", encoding)
        == f"\f{line_end}{before}X{after}{line_end}"
    )


def test_framing_recovers_after_a_wrong_header():
    stream = (
        b"noise\r\n\r\ncontent-length:1\r\nContent-Type: x\r\n\r\nabContent-Length: x\r\n\r\nContent-Length: 1\r\n\r\nc"
    )
    assert list(stdio.bodies(io.BytesIO(stream + b"Content-Length: 99999999999999\r\n\r\nd"))) == [b"a", b"c", b"d"]


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbfcaf\xc3\xa9\r\n", b"caf\xe9\r", "café\n".encode("utf-16")])
def test_only_an_edit_makes_a_buffer_differ(saved):
    assert not buffers.differs("café", saved)
    assert buffers.differs("café\n\n", saved)
    assert buffers.differs("cafe\n", saved)


def test_an_unsaved_buffer_is_read_in_its_files_encoding(tmp_path):
    write(tmp_path, {"a.py": b"# coding: latin-1\n"})
    text = "# coding: latin-1\n# é\n"
    assert buffers.unsaved(str(tmp_path), {"a.py": text}) == {"a.py": text.encode("latin-1")}


def test_the_root_of_a_lone_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path, dict.fromkeys([".git/HEAD", "repo/.git/HEAD", "repo/sub/setup.py", "plain/pyproject.toml"], ""))
    expected = {
        "repo/sub/pkg/a.py": "repo",
        "plain/docs/index.md": "plain",
        "scripts/a.py": "scripts",
        "notes/todo.md": None,
        "a.py": None,
        "plain/.venv/lib/site-packages/numpy/a.py": None,
    }
    for file, root in expected.items():
        assert roots.root_of(str(tmp_path / file)) == (root and str(tmp_path / root)), file
