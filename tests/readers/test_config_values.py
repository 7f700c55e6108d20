"""Which config files must parse."""

import pytest

from reproof.model.facts.common import Gap, ParseError
from reproof.readers import dispatch


def failures(path, text):
    return [fact for fact in dispatch.read(path, "config_values", text.encode()) if isinstance(fact, ParseError | Gap)]


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("configs/train.yaml", "model:\n  depth: 4\n\twidth: 2\n", 3),
        ("mkdocs.yml", "site_name: a: b\n", 1),
        ("ruff.toml", "select = [E]\n", 1),
        ("config.json", '{\n "a": 1\n "b": 2\n}\n', 3),
        ("pytest.ini", "addopts = -q\n", 1),
    ],
)
def test_configuration_that_does_not_parse(path, text, line):
    assert failures(path, text)[0].at.line == line


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("configs/train.yaml", "{% if wide %}\nwidth: 2\n{% endif %}\n"),
        ("configs/train.yaml", "sizes: [${width}, 2]\n"),
        ("chart/templates/config.yaml", "a: b: c\n"),
        ("mkdocs.yml", "emoji: !!python/name:material.emoji\n"),
        ("config.json", '{\n // why\n "a": 1\n}\n'),
        ("config.json", '{"a": 1}\n{"a": 2}\n'),
        ("config.json", ""),
        ("tsconfig.json", '{"a": 1,}'),
        ("data/records.json", "{broken"),
        ("tests/config.yaml", "a: b: c\n"),
        ("yolo.cfg", "[layer]\n[layer]\n"),
    ],
)
def test_templates_dialects_and_data_need_not_parse(path, text):
    assert failures(path, text) == []
