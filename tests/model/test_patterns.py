"""Patterns are compiled late, so a mistake in one must show here and not in a user's scan."""

import ast
import re
from importlib import import_module
from pathlib import Path

import reproof
from reproof.model import patterns


def test_a_pattern_is_compiled_once_and_only_when_used(monkeypatch):
    compiled, compile_ = [], re.compile
    monkeypatch.setattr(re, "compile", lambda *given: compiled.append(given) or compile_(*given))
    word = patterns.regex("tide", re.I)
    assert (word.pattern, compiled) == ("tide", [])
    assert [bool(word.search(text)) for text in ("Tides", "waves")] == [True, False]
    assert compiled == [("tide", re.I)]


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
