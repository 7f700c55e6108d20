"""Patterns are compiled late, so a mistake in one must show here and not in a user's scan."""

import ast
import marshal
import re
from importlib import import_module
from pathlib import Path

import pytest

import reproof
from reproof.model import pattern_table, patterns


def test_a_pattern_is_compiled_once_and_only_when_used(monkeypatch):
    compiled, compile_ = [], re.compile
    monkeypatch.setattr(re, "compile", lambda *given: compiled.append(given) or compile_(*given))
    word = patterns.regex("tide", re.I)
    assert (word.pattern, compiled) == ("tide", [])
    assert [bool(word.search(text)) for text in ("Tides", "waves")] == [True, False]
    assert compiled == [("tide", re.I)]


@pytest.fixture
def table(tmp_path, monkeypatch):
    path = tmp_path / pattern_table.NAME
    monkeypatch.setattr(pattern_table, "PATH", path)
    pattern_table._table.cache_clear()
    yield path
    pattern_table._table.cache_clear()


def test_a_stored_pattern_needs_no_compiler_and_is_what_the_compiler_gives(table, monkeypatch):
    import_module("reproof.readers.docs")
    written = [*patterns.written(), (r"(?i)(?P<first>é)(b)(?P<last>c)", re.M), (rb"\xff+", 0)]
    expected = [re.compile(*each) for each in written]
    table.write_bytes(pattern_table.table_of(written))
    with monkeypatch.context() as without:
        without.delattr(re, "compile")
        restored = [pattern_table.compiled(*each) for each in written]
    assert len(restored) > 100
    assert restored == expected
    assert [(each.groups, each.groupindex) for each in restored] == [
        (each.groups, each.groupindex) for each in expected
    ]
    assert restored[-2].match("Ébc").lastgroup == "last"


@pytest.mark.parametrize(
    "content",
    [None, b"", b"no table", marshal.dumps(7), marshal.dumps({("a+", 0): marshal.dumps((32, [999], 0, {}, ()))})],
)
def test_a_missing_or_damaged_table_leaves_the_work_to_the_compiler(table, content):
    if content is not None:
        table.write_bytes(content)
    assert pattern_table.compiled("a+", 0) == re.compile("a+")


def test_nothing_is_stored_if_python_has_changed_its_private_parts(monkeypatch):
    assert marshal.loads(pattern_table.table_of([("a+", 0)]))
    monkeypatch.setattr(pattern_table, "_INTERNALS", object())
    assert marshal.loads(pattern_table.table_of([("a+", 0)])) == {}


def test_every_pattern_compiles():
    package = Path(reproof.__file__).parent
    for path in package.rglob("*.py"):
        calls = (node.func for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call))
        if written := sum(isinstance(callee, ast.Name) and callee.id == "regex" for callee in calls):
            name = ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
            found = list(deferred_in(vars(import_module(name))))
            assert len(found) >= written, name
            assert all(pattern.groups >= 0 for pattern in found)


def deferred_in(value):
    if isinstance(value, patterns.Pattern):
        yield value
    elif isinstance(value, dict | tuple | list):
        members = [each for key, each in value.items() if key != "__builtins__"] if isinstance(value, dict) else value
        for member in members:
            yield from deferred_in(member)
