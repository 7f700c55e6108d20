"""What is a copy, and how copies are grouped."""

import random
import shutil
import sysconfig
import textwrap
from pathlib import Path

import pytest
from rapidfuzz.distance import LCSseq

from reproof.reuse.compare import common_length
from tests.bench import reuse_recall
from tests.reuse.projects import EDITED, PARSE, PARSE_EDITED, RENAMED, SCALE, WALK, answer, groups, reuse
from tests.support import notebook

REFORMATTED = '''\
@cache
def standardise(
    values: list[float],
    floor: float = 1e-3,
) -> list[float]:
\t"""Centre and scale."""
\tmean: float = (sum(values)) / len(values)  # The centre.

\tspread = max((max(values) - min(values)), floor,)
\tif (spread > 1_000): raise ValueError('the values are ' 'too far apart')
\tscaled = [
\t    (value - mean) / spread
\t    for value in values
\t]
\treturn \\
\t    sorted(scaled, key=lambda each: abs(each))[:10]
'''
EXACT = {
    "verbatim": ("b.py", SCALE),
    "renamed": ("b.py", RENAMED),
    "reformatted": ("b.py", REFORMATTED),
    "crlf": ("b.py", SCALE.replace("\n", "\r\n")),
    "a method": ("b.py", "class Scaler:\n    @staticmethod\n" + textwrap.indent(RENAMED, "    ")),
    "in a notebook": ("b.ipynb", notebook("%matplotlib inline\n!ls", "import os\n" + RENAMED)),
}


@pytest.mark.parametrize(("path", "text"), EXACT.values(), ids=EXACT)
def test_an_exact_copy_blocks(tmp_path, path, text):
    report = reuse(tmp_path, {"a.py": SCALE + PARSE, path: text})
    assert groups(report) == [("P1", "a.py", path)]
    assert answer(report) == ("fail", "complete", True, "found")
    [finding] = report["findings"]
    assert (finding["id"], finding["line"], finding["column"], finding["end_column"]) == ("RC700", 1, 5, 16)
    [copy] = finding["related"]
    line = text.splitlines()[copy["line"] - 1]
    assert line[copy["column"] - 1 : copy["end_column"] - 1] in ("standardise", "rescale")


@pytest.mark.parametrize(
    "text",
    [
        EDITED,
        SCALE.replace("    if", "    print(spread)\n    if"),
        SCALE.replace("(value - mean)", "(mean - value)"),
        SCALE.replace("(value - mean)", "value - mean"),
        SCALE.replace("abs(", "round("),
    ],
)
def test_a_copy_that_computes_something_else_is_advisory(tmp_path, text):
    report = reuse(tmp_path, {"a.py": SCALE, "b.py": text})
    assert groups(report) == [("P2", "a.py", "b.py")]
    assert answer(report) == ("warn", "complete", True, "found")
    assert "100%" not in report["findings"][0]["message"]


def test_unlike_short_and_boilerplate_functions_are_no_copies(tmp_path):
    names = ["rate", "decay", "steps", "seed", "width", "depth"]
    constructor = f"class A:\n    def __init__(self, {', '.join(names)}):\n"
    constructor += "".join(f"        self.{name} = {name}\n" for name in names)
    both = constructor + "def add(a, b):\n    return a + b\n"
    report = reuse(tmp_path, {"a.py": both + SCALE + WALK, "b.py": both + PARSE, "c.py": f'TEXT = """\n{WALK}"""\n'})
    assert answer(report) == ("pass", "complete", True, "none_found")


def test_many_copies_are_one_finding_that_cites_each(tmp_path):
    files = {f"run{number:02}.py": SCALE for number in range(40)} | {"x.py": RENAMED, "y.py": EDITED}
    report = reuse(tmp_path, files)
    assert groups(report) == [("P1", *files)]
    assert report["findings"][0]["message"].startswith("standardise has 40 exact copies and 1 near copy")
    assert report["metrics"]["planned_pairs"] < 2 * len(files)


def test_an_inner_function_is_not_reported_again(tmp_path):
    outer = WALK + textwrap.indent(SCALE, "    ")
    assert groups(reuse(tmp_path, {"a.py": outer, "b.py": outer})) == [("P1", "a.py", "b.py")]


def test_a_copy_in_tests_is_advisory_and_vendored_code_is_left_out(tmp_path):
    files = {"a.py": SCALE + PARSE, "tests/test_a.py": SCALE, "third_party/lib/b.py": PARSE}
    assert groups(reuse(tmp_path, files)) == [("P2", "a.py", "tests/test_a.py")]


@pytest.mark.parametrize("path", ["a.py", "b.py", "c.py"])
def test_a_comment_on_any_copy_covers_the_group(tmp_path, path):
    files = {"a.py": SCALE, "b.py": REFORMATTED, "c.py": EDITED, "d.py": PARSE + PARSE_EDITED}
    files[path] = "# reproof: ignore[RC700] kept as published\n" + files[path]
    report = reuse(tmp_path, files)
    assert groups(report) == [("P2", "d.py", "d.py")]
    assert report["metrics"]["suppressed_findings"] == 1


def test_a_pair_too_large_to_compare_is_plausible_and_proves_nothing(tmp_path):
    report = reuse(tmp_path, {"reproof.toml": "reuse.max-size = 100", "a.py": SCALE, "b.py": EDITED})
    [finding] = report["findings"]
    assert (finding["id"], finding["priority"], finding["proof"]["verdict"]) == ("RC701", "P2", "plausible")
    assert answer(report) == ("warn", "bounded", False, "not_proven")
    assert groups(reuse(tmp_path, {"b.py": RENAMED})) == [("P1", "a.py", "b.py")]


def test_a_fingerprint_survives_moved_lines(tmp_path):
    [before] = reuse(tmp_path, {"a.py": SCALE, "b.py": SCALE})["findings"]
    [after] = reuse(tmp_path, {"a.py": WALK + SCALE})["findings"]
    assert before["line"] != after["line"]
    assert before["fingerprint"] == after["fingerprint"]


def test_the_two_measures_of_similarity_agree():
    chance = random.Random(0)
    for _ in range(200):
        first, second = ("".join(chance.choices("abcd", k=chance.randrange(150))) for _ in range(2))
        assert common_length(first, second) == LCSseq.similarity(first, second)


def test_copies_planted_in_real_code_are_found(tmp_path):
    for package in ("email", "logging"):
        source = Path(sysconfig.get_path("stdlib"), package)
        shutil.copytree(source, tmp_path / "real" / package, ignore=shutil.ignore_patterns("__pycache__"))
    for kind, (planted, similar, found) in reuse_recall.measure(tmp_path / "real", tmp_path, count=200).items():
        assert similar >= 0.9 * planted > 0 or (kind == "every pair" and similar > 180), kind
        assert found >= 0.95 * similar, kind
