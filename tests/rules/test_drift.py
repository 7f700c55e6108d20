"""RC702 and RC703."""

import pytest

from reproof.config import Overrides
from reproof.engine.scanner import Scanner
from tests.support import check, notebook, scan, write

USUAL = {"a.py": "STD = (0.229, 0.224, 0.225)\n", "b.py": "norm(std=[0.229, 0.224, 0.225])\n"}
ODD = "STD = (0.228, 0.224, 0.225)\n"
MODULE = """\
def resize(image, config, size=224):
    if image is None:
        raise ValueError("no image was given")
    options = {"rate": config["rate"], "seed": config.get("seed")}
    return transform(image, size, mode="bilinear", axes=["x"], clip=True, **options) * 0.5
"""


def found(root, rule, files):
    return list(scan(write(root, files), select=(rule,)).findings)


def test_a_near_miss_cites_the_usual_places():
    [finding] = check(
        "RC702",
        """
        --- a.py
        STD = (0.229, 0.224, 0.225)
              ^^^^^^^^^^^^^^^^^^^^^ usual
        --- b.py
        norm(std=[.229, .224, .225])
                 ^^^^^^^^^^^^^^^^^^ usual
        --- c.py
        def f(std=[0.228, 0.224, 0.225]): ...
                  ^^^^^^^^^^^^^^^^^^^^^
        """,
    )
    assert finding.message == "This has 0.228, 0.224, 0.225, and 2 other places have 0.229, 0.224, 0.225."
    assert finding.severity == "warning"


NEAR_MISSES = {
    "swapped digits": {"c.py": "STD = (0.229, 0.242, 0.225)"},
    "the last item": {"c.py": "STD = (0.229, 0.224, 0.255)"},
    "rounded": {"c.py": "STD = (0.23, 0.224, 0.225)"},
    "over lines": {"c.py": "STD = [\n    0.228,  # Red.\n    0.224,\n    0.225,\n]"},
    "beside the mean": {"c.py": "STATS = ((0.485, 0.456, 0.406), (0.228, 0.224, 0.225))"},
    "in a notebook": {"c.ipynb": notebook("%pwd", ODD)},
}
NO_DRIFT = {
    "equal": {"c.py": "STD = [0.2290, 2.24e-1, 0.225]"},
    "another data set": {"c.py": "STD = (0.247, 0.243, 0.261)"},
    "far off": {"c.py": "STD = (0.731, 0.224, 0.225)"},
    "as common": {"c.py": ODD, "d.py": ODD},
    "in a test": {"tests/test_c.py": ODD},
    "vendored": {"third_party/lib/c.py": ODD},
    "in text": {"c.py": f"# {ODD}TEXT = '''{ODD}'''"},
    "arguments": {"c.py": "colour(0.228, 0.224, 0.225)"},
    "a table": {"c.py": "T = [" + "".join(f"(0.22{digit}, 0.224, 0.225),\n" for digit in range(1, 9)) + "]"},
    "round numbers": {"c.py": "A = B = (0.9, 0.999)\nC = (0.9, 0.999)\nD = (0.9, 0.99)\nE = (0.9, 0.998)"},
    "suppressed at a usual place": {"c.py": ODD, "a.py": "# reproof: ignore[RC702] both are meant\n" + USUAL["a.py"]},
}


@pytest.mark.parametrize("files", NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_near_misses(tmp_path, files):
    assert [finding.at.path for finding in found(tmp_path, "RC702", USUAL | files)] == list(files)


@pytest.mark.parametrize("files", NO_DRIFT.values(), ids=NO_DRIFT)
def test_what_is_no_constant_drift(tmp_path, files):
    assert found(tmp_path, "RC702", USUAL | files) == []


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("224", "256", "256 for 224"),
        ("0.5", "0.25", "0.25 for 0.5"),
        ("True", "False", "False for True"),
        ('"bilinear"', '"nearest"', "one string for another"),
        ('"x"', '"y"', "one string for another"),
    ],
)
def test_a_notebook_copy_with_other_constants(tmp_path, old, new, changes):
    text = notebook("import os", MODULE.replace(old, new).replace("options", "extra"))
    [finding] = found(tmp_path, "RC703", {"lab/images.py": MODULE, "look.ipynb": text})
    assert finding.message == f"This redefines resize of lab/images.py with other constants: {changes}."
    assert (finding.severity, finding.at.path, finding.at.cell.number) == ("info", "look.ipynb", 2)
    places = {related.role: related.at for related in finding.related}
    assert places["original"][:3] == ("lab/images.py", 1, 5)
    at = places["changed"]
    assert text.split("\n")[at.line - 1][at.column - 1 : at.end_column - 1].replace("\\", "") == new


@pytest.mark.parametrize(
    "copy",
    [
        MODULE,
        MODULE.replace("0.5", "5e-1").replace("224", "224.0").replace('"', "'"),
        MODULE.replace("no image was given", "give an image"),
        MODULE.replace('"rate"', '"lr"').replace('"seed"', '"state"'),
        MODULE.replace("resize", "shrink").replace("224", "64"),
        "def resize(image, size=64):\n    return image[:size]\n",
    ],
)
def test_what_is_no_drifted_copy(tmp_path, copy):
    assert found(tmp_path, "RC703", {"images.py": MODULE, "look.ipynb": notebook(copy)}) == []


def test_a_copy_that_agrees_with_some_module_has_not_drifted(tmp_path):
    other = MODULE.replace("224", "256")
    assert found(tmp_path, "RC703", {"small.py": MODULE, "large.py": other, "look.ipynb": notebook(other)}) == []


def test_a_save_reads_the_saved_file_alone(tmp_path):
    scanner = Scanner(write(tmp_path, USUAL | {"c.py": "", "images.py": MODULE, "look.ipynb": notebook(MODULE)}))
    drift = Overrides(select=("RC702", "RC703"))
    assert scanner.scan(drift).findings == ()
    write(tmp_path, {"images.py": MODULE.replace("224", "256") + ODD})
    assert sorted(finding.code for finding in scanner.scan(drift).findings) == ["RC702", "RC703"]
    assert {path for path, _ in scanner.readings.parsed} == {"images.py"}
