import pytest

from reproof.model.text import Text
from tests.support import check, parse_fixture, repository, scan

PINS, RANGES, REPEAT, DEV = "RC200", "RC201", "RC202", "RC205"
PROJECT = '[project]\nname = "tide"\nrequires-python = ">=3.10"\n'

MEETING = {
    "two spellings": """
--- requirements.txt
Typing_Extensions==4.9.0
^^^^^^^^^^^^^^^^^^^^^^^^ other
typing-extensions == 4.12.2  # newer
^^^^^^^^^^^^^^^^^^^^^^^^^^^
""",
    "an include of any name, two deep": """
--- requirements.txt
-r lists/a.list
six==1.16.0
^^^^^^^^^^^
--- lists/a.list
--requirement=../b.txt
--- b.txt
-r requirements.txt
six==1.15.0
^^^^^^^^^^^ other
""",
    "two includes of one file": """
--- requirements.txt
-r a.txt
-r b.txt
--- a.txt
six==1.16.0
^^^^^^^^^^^
--- b.txt
six==1.15.0
^^^^^^^^^^^ other
""",
    "a file and the project that it installs": """
--- requirements/ci.txt
-e .
six==1.16.0
^^^^^^^^^^^
--- setup.cfg
[options]
install_requires =
    six==1.15.0
    ^^^^^^^^^^^ other
""",
    "setup.py and the file that it reads": """
--- setup.py
from setuptools import setup
with open("deps.txt") as f:
    NEEDS = f.read().splitlines()
setup(name="tide", install_requires=NEEDS, tests_require=["six==1.16.0"])
                                                           ^^^^^^^^^^^
--- deps.txt
six==1.15.0
^^^^^^^^^^^ other
""",
    "a dynamic file and a group that another includes": f"""
--- pyproject.toml
{PROJECT}dynamic = ["dependencies"]
[tool.setuptools.dynamic]
dependencies = {{ file = ["deps.txt"] }}
[dependency-groups]
all = [{{ include-group = "Lint" }}]
lint = ["six==1.16.0"]
         ^^^^^^^^^^^
--- deps.txt
six==1.15.0
^^^^^^^^^^^ other
""",
    "dev and test groups": """
--- pyproject.toml
[dependency-groups]
dev = ["pytest==8.0.0"]
        ^^^^^^^^^^^^^ other
test = ["pytest==8.3.0"]
         ^^^^^^^^^^^^^
""",
    "extras that a third brings together": f"""
--- pyproject.toml
{PROJECT}[project.optional-dependencies]
a = ["six==1.16.0"]
      ^^^^^^^^^^^
b = ["six==1.15.0"]
      ^^^^^^^^^^^ other
all = ["Tide[a,b]"]
""",
    "Poetry groups": """
--- pyproject.toml
[tool.poetry.dependencies]
six = "1.15.0"
^^^^^^^^^^^^^^ other
[tool.poetry.group.docs.dependencies]
Six = { version = "==1.16.0" }
^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
""",
    "Pipfile": """
--- Pipfile
[packages]
six = "==1.15.0"
^^^^^^^^^^^^^^^^ other
[dev-packages]
six = "==1.16.0"
^^^^^^^^^^^^^^^^
""",
    "conda and its pip section": """
--- environment.yml
dependencies:
  - conda-forge::numpy=1.24
    ^^^^^^^^^^^^^^^^^^^^^^^ other
  - graphviz=2.50
  - pip:
      - numpy==1.26.4
        ^^^^^^^^^^^^^
      - graphviz==0.20
""",
    "one command": """
--- README.md
```sh
pip install -r web.txt -r jobs.txt
```
--- web.txt
six==1.16.0
^^^^^^^^^^^
--- jobs.txt
six==1.15.0
^^^^^^^^^^^ other
""",
    "a file and the project that the next line installs": f"""
--- README.md
```sh
pip install -r requirements.txt
pip install -e .
```
--- requirements.txt
six==1.16.0
^^^^^^^^^^^
--- pyproject.toml
{PROJECT}dependencies = ["six==1.15.0"]
                 ^^^^^^^^^^^ other
""",
    "a dev file beside the main one": """
--- requirements.txt
six==1.15.0
^^^^^^^^^^^ other
--- requirements-dev.txt
six==1.16.0
^^^^^^^^^^^
""",
    "markers that share a patch release": """
--- requirements.txt
six==1.15.0; python_full_version < "3.11.4"
^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ other
six==1.16.0; python_version >= "3.11"
^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
""",
}

APART = {
    "separate extras": f"""
--- pyproject.toml
{PROJECT}[project.optional-dependencies]
cpu = ["jax==0.4.35", "scipy<1.13"]
gpu = ["jax==0.4.30", "scipy>=1.14"]
""",
    "groups that nothing resolves together": """
--- pyproject.toml
[dependency-groups]
oldest = ["numpy==1.24.0"]
newest = ["numpy==2.1.0"]
""",
    "a declared conflict": f"""
--- pyproject.toml
{PROJECT}[dependency-groups]
old = ["numpy==1.24.0"]
dev = [{{ include-group = "old" }}]
test = ["numpy==2.1.0"]
[tool.uv]
conflicts = [[{{ group = "dev" }}, {{ group = "test" }}]]
""",
    "an override": f"""
--- pyproject.toml
{PROJECT}dependencies = ["numpy<2"]
[dependency-groups]
dev = ["numpy>=2"]
[tool.uv]
override-dependencies = ["numpy==2.1.0"]
""",
    "build requirements, scripts, files and sub-projects": f"""
--- pyproject.toml
{PROJECT}dependencies = ["numpy==1.26.4"]
[build-system]
requires = ["numpy==2.1.0"]
--- requirements.txt
numpy==2.0.0
--- tool.py
# /// script
# dependencies = ["numpy==1.20.0"]
# ///
--- app/pyproject.toml
{PROJECT}dependencies = ["numpy==1.21.0"]
""",
    "platforms under two names": """
--- requirements.txt
torch==2.2.2; platform_system == "Darwin" and platform_machine == "x86_64"
torch==2.4.1; sys_platform == "linux" or platform_machine == "arm64"
torch==2.3.0; os_name == "nt"
""",
    "markers that meet only on a Python outside the range": f"""
--- pyproject.toml
{PROJECT}dependencies = ["six==1.15.0; python_version < '3.11'", "six==1.16.0; python_version != '3.10'"]
""",
    "Poetry's multiple constraints": """
--- pyproject.toml
[tool.poetry.dependencies]
numpy = [{ version = "^1.24", python = "<3.10" }, { version = "^2.1", python = "^3.10" }]
jax = [{ version = "0.4.1", platform = "linux" }, { version = "0.4.2", markers = "sys_platform == 'darwin'" }]
""",
    "branches of setup.py": """
--- setup.py
import sys, setuptools
needs = ["click"]
if sys.version_info < (3, 10):
    needs.append("numpy==1.24.0")
else:
    needs += ["numpy==2.1.0"]
setuptools.setup(install_requires=needs + (["six<1"] if sys.platform == "win32" else ["six>1"]))
""",
    "a compiled lock, a constraint and a build of the pinned version": """
--- requirements.in
-c constraints.txt
torch==2.4.1
six>=1.10
numpy<2; python_version < "3.9"
--- constraints.txt
six<2
--- requirements.txt
# This file is autogenerated by pip-compile
six==1.16.0
numpy==2.1.0
torch==2.4.1+cpu
""",
    "an export and pins by hand that satisfy the project": f"""
--- pyproject.toml
{PROJECT}dependencies = ["six>=1.10", "idna==3.7"]
--- requirements.txt
-e .
six==1.16.0
idna==3.7
--- requirements-dev.txt
# This file was autogenerated by uv via the following command:
-e .
six==1.15.0
""",
    "a narrower extra, other extras and a marker": f"""
--- pyproject.toml
{PROJECT}dependencies = ["ray>=2", "ray[tune]>=2.1", "numpy>=1.20", "numpy>=1.26; python_version >= '3.12'"]
[project.optional-dependencies]
fast = ["numpy>=2"]
""",
    "a version with no PEP 440 form": """
--- environment.yml
dependencies: [openssl=1.1.1w, openssl>=1.1]
""",
    "a dev file that stands on its own": """
--- requirements.txt
a==1
b==1
c==1
--- requirements-dev.txt
a==2
b==1
c==1
""",
}


@pytest.mark.parametrize("name", MEETING)
def test_pins_that_are_installed_together_conflict(name):
    assert len(check(PINS, MEETING[name])) == 1


@pytest.mark.parametrize("name", APART)
def test_what_is_apart_or_deliberate_is_silent(name, tmp_path):
    files, _ = parse_fixture(APART[name])
    assert scan(repository(tmp_path, files), select=(PINS, RANGES, REPEAT, DEV)).findings == ()


def test_disjoint_ranges_are_an_error_and_with_an_extra_a_warning():
    found = check(
        RANGES,
        f"""
--- pyproject.toml
{PROJECT}dependencies = ["six<1.16", "idna~=2.8"]
                 ^^^^^^^^ other
                             ^^^^^^^^^ other
[project.optional-dependencies]
web = ["idna==3.7"]
        ^^^^^^^^^
[tool.uv]
dev-dependencies = ["six>=1.16"]
                     ^^^^^^^^^
""",
    )
    assert [(each.severity, each.confidence) for each in found] == [("error", "high"), ("warning", "medium")]
    assert (
        found[0].message == "No version of six satisfies both six>=1.16 here and six<1.16 in the runtime dependencies."
    )


def test_poetry_carets_and_choices_are_compared():
    check(
        RANGES,
        """
        --- pyproject.toml
        [tool.poetry.dependencies]
        a = "^0.2.3"
        ^^^^^^^^^^^^ other
        b = "~1.2 || ^3"
        [tool.poetry.dev-dependencies]
        a = ">=0.3"
        ^^^^^^^^^^^
        b = "3.4.*"
        """,
    )


def test_a_range_that_excludes_itself_is_one_finding():
    check(RANGES, "--- requirements.txt\nsix>=1\nsix>2,<1\n^^^^^^^^")


def test_stale_exports_of_one_range_are_one_finding():
    check(
        RANGES,
        f"""
--- pyproject.toml
{PROJECT}dependencies = ["six>=1.16"]
                 ^^^^^^^^^ other
--- requirements-a.txt
# Autogenerated by pip-compile:
#    pip-compile --output-file=requirements-a.txt pyproject.toml
six==1.15.0
^^^^^^^^^^^
--- requirements-b.txt
-e .
six==1.15.0
^^^^^^^^^^^ same
""",
    )


def test_compatible_but_different_is_a_warning_that_quotes_a_version():
    (found,) = check(REPEAT, "--- requirements.txt\nrich>13\n^^^^^^^ other\nrich<15\n^^^^^^^")
    assert (found.severity, found.edit, found.values["witness"]) == ("warning", None, "14")


def test_a_repeat_across_lists_has_no_edit():
    (found,) = check(REPEAT, "--- requirements.txt\n-r a.txt\nsix>=1\n^^^^^^\n--- a.txt\nsix>=1.0\n^^^^^^^^ other")
    assert (found.severity, found.edit) == ("info", None)


def test_dev_that_narrows_runtime_is_rc205_alone():
    files = "--- requirements.txt\nsix>=1\n{}--- requirements-test.txt\n-r requirements.txt\nsix==1.16.0\n{}"
    check(DEV, files.format("^^^^^^ other\n", "^^^^^^^^^^^"))
    check(REPEAT, files.format("", ""))


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("requirements.txt", "six==1\nidna\nSix == 1\nrich\n", "six==1\nidna\nrich\n"),
        ("requirements.txt", "six\nsix", "six\n"),
        ("requirements.txt", "six\nsix  # for old code\n", "six\n# for old code\n"),
        ("requirements.txt", "six==1 --hash=sha256:a\nsix==1 --hash=sha256:b\n", None),
        ("environment.yml", "dependencies:\n  - six\n  - 'six'\n  - pip\n", "dependencies:\n  - six\n  - pip\n"),
        ("environment.yml", "dependencies: [six, six]\n", "dependencies: [six]\n"),
        ("setup.cfg", "[options]\ninstall_requires =\n  a\n  a\n", "[options]\ninstall_requires =\n  a\n"),
        ("pyproject.toml", '[project]\ndependencies = ["a", "a", "b"]', '[project]\ndependencies = ["a", "b"]'),
        ("pyproject.toml", '[project]\ndependencies = ["a",\n "a", "b"]', '[project]\ndependencies = ["a",\n "b"]'),
        ("pyproject.toml", '[project]\ndependencies = [\n "a",\n "a"\n]', '[project]\ndependencies = [\n "a",\n]'),
        ("pyproject.toml", '[project]\ndependencies = ["a",\n "a"\n , "b"]', None),
        ("setup.py", "setuptools.setup(install_requires=['a', 'a'])", "setuptools.setup(install_requires=['a'])"),
        ("setup.py", "A = ['a']\nsetuptools.setup(install_requires=['a'] + A)", None),
    ],
)
def test_the_edit_drops_only_the_repeat(path, before, after, tmp_path):
    (found,) = scan(repository(tmp_path, {path: before}), select=(REPEAT,)).findings
    if after is None:
        assert found.edit is None
    else:
        text, at = Text(path, before), found.edit.at
        start, end = text.offset(at.line, at.column), text.offset(at.end_line, at.end_column)
        assert before[:start] + found.edit.text + before[end:] == after


def test_very_many_variants_are_a_gap(tmp_path):
    lines = "".join(f"six>=1.{minor}\n" for minor in range(70))
    report = scan(repository(tmp_path, {"requirements.txt": lines}), select=(RANGES,))
    assert [(gap.path, gap.status) for gap in report.gaps] == [("requirements.txt", "bounded")]
