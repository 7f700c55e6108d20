"""The facts of metadata, environment files and locks that no rule's test shows."""

import configparser
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reproof.model.facts.common import Gap, ParseError, ToolUse
from reproof.model.facts.dependencies import Dependency, EntryPoint, Include, Lock, Metadata, PackageSearch
from reproof.model.facts.versions import PythonRange
from reproof.model.text import Text
from reproof.readers import dispatch
from reproof.syntax import ini
from reproof.syntax.tree import InvalidSyntaxError


def facts(path, text, kind):
    found = dispatch.read(path, dispatch.DEFAULT, text if isinstance(text, bytes) else text.encode())
    assert [fact for fact in found if isinstance(fact, Gap) and fact.status == "error"] == []
    return [fact for fact in found if isinstance(fact, kind)]


def cited(text, at):
    return text.split("\n")[at.line - 1][at.column - 1 : at.end_column - 1]


@pytest.mark.parametrize(
    ("path", "text", "written", "specifiers"),
    [
        ("pyproject.toml", '[project]\nrequires-python = ">= 3.9, <4"', ">= 3.9, <4", (">=3.9,<4",)),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\npython = "~2.7 || ^3.6"',
            "~2.7 || ^3.6",
            (">=2.7,<2.8", ">=3.6,<4.0"),
        ),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "3.11"', "3.11", ("==3.11.*",)),
        ("setup.cfg", "[options]\npython-requires = >=3.6.*  # old", ">=3.6.*", ()),
        ("setup.py", "import setuptools\nP = '>=3.8'\nsetuptools.setup(python_requires=P)", ">=3.8", (">=3.8",)),
        ("Pipfile", '[requires]\npython_version = "3.11"', "3.11", ("==3.11.*",)),
        ("pixi.toml", '[dependencies]\npython = ">=3.11,<3.13"', ">=3.11,<3.13", (">=3.11,<3.13",)),
        ("environment.yml", "dependencies:\n  - conda-forge::python=3.10", "3.10", ("==3.10.*",)),
        ("environment.yml", "dependencies:\n  - python=3.8.5=h7579374_1", "3.8.5", ("==3.8.5.*",)),
        ("environment.yml", "dependencies:\n  - python >=3.9.*|2.7", ">=3.9.*|2.7", (">=3.9", "==2.7.*")),
        ("a.py", '# /// script\n#\n# requires-python = ">=3.12"\n# ///\n', ">=3.12", (">=3.12",)),
    ],
)
def test_python_ranges(path, text, written, specifiers):
    (found,) = facts(path, text, PythonRange)
    assert (found.written, cited(text, found.at), found.specifiers) == (written, written, specifiers)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", '[project.scripts]\ntide = "tide.cli:main"'),
        ("pyproject.toml", '[project.entry-points."a.b"]\ntide = "tide.cli"'),
        ("pyproject.toml", '[tool.poetry.scripts]\ntide = "tide.cli:main"\nb = { reference = "b.sh", type = "file" }'),
        ("setup.cfg", "[options.entry_points]\nconsole_scripts =\n    tide = tide.cli:main [web]"),
        ("setup.py", "import setuptools\nsetuptools.setup(entry_points={'gui_scripts': ['tide=tide.cli:main']})"),
        ("setup.py", "import setuptools\nsetuptools.setup(entry_points='''\n[console_scripts]\nt=tide.cli:main\n''')"),
    ],
)
def test_entry_points(path, text):
    assert [(each.module, cited(text, each.at)) for each in facts(path, text, EntryPoint)] == [("tide.cli",) * 2]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a/setup.py", "setuptools.setup(packages=find_packages('src', exclude=['t*']))", [("a/src", ("*",), ("t*",))]),
        ("setup.py", "setuptools.setup(packages=find_packages() + ['more'])", []),
        ("setup.py", "setuptools.setup(packages=find_namespace_packages())", []),
        ("setup.cfg", "[options]\npackages = find:\n[options.packages.find]\ninclude = a, b", [("", ("a", "b"), ())]),
        ("pyproject.toml", "[tool.setuptools.packages.find]\nnamespaces = false", [("", ("*",), ())]),
        ("pyproject.toml", "[tool.setuptools.packages.find]\nwhere = ['src']", []),
    ],
)
def test_only_a_search_that_needs_init_files_is_recorded(path, text, expected):
    assert [search[1:] for search in facts(path, text, PackageSearch)] == expected


def test_tools_that_a_file_configures():
    assert {use.tool for use in facts("pyproject.toml", "[tool.ruff.lint]\n[tool.mypy]", ToolUse)} == {"ruff", "mypy"}
    assert {use.tool for use in facts("setup.cfg", "[tool:pytest]\n[coverage:run]", ToolUse)} == {"pytest", "coverage"}


def test_setup_py_follows_constants_and_files_and_admits_the_rest():
    text = """
import os, setuptools
print "built for Python 2"
def read(name="unused.txt"):
    BASE = []
    return open(name).read()
BASE = ["six>=1", *("idna",)]
extras = {"web": BASE + ["rich"], ":os_name=='nt'": "colorama"}
extras["docs"] = read(os.path.join("lists", "docs.txt"))
options = dict(name="Tide_Watch", install_requires=BASE, extras_require=extras)
setuptools.setup(**options)
"""
    assert [(each.section, each.name, each.marker) for each in facts("setup.py", text, Dependency)] == [
        ("", "six", ""),
        ("", "idna", ""),
        ("extra:web", "six", ""),
        ("extra:web", "idna", ""),
        ("extra:web", "rich", ""),
        ("", "colorama", "os_name=='nt'"),
    ]
    assert [include[1:4] for include in facts("setup.py", text, Include)] == [("read", "lists/docs.txt", "extra:docs")]
    (known,) = facts("setup.py", text, Metadata)
    assert (known.name, known.extras, known.is_complete) == ("tide-watch", ("web", "docs"), True)
    (computed,) = facts("setup.py", text.replace('"rich"', 'f"rich=={V}"'), Metadata)
    assert not computed.is_complete


def test_constants_that_double_do_not_hang():
    steps = "".join(f"a{number + 1} = a{number} + a{number}\n" for number in range(60))
    text = f"import setuptools\na0 = ['six']\n{steps}setuptools.setup(install_requires=a60)"
    assert not facts("setup.py", text, Metadata)[0].is_complete


@pytest.mark.parametrize(
    ("encoding", "cause"), [("utf-8-sig", "byte order mark"), ("utf-16", "UTF-16"), ("latin-1", "'é' is not saved")]
)
def test_toml_in_another_encoding_is_rejected_and_still_read(encoding, cause):
    data = '[project]\ndependencies = ["six"]  # café'.encode(encoding)
    with pytest.raises((UnicodeError, tomllib.TOMLDecodeError)):
        tomllib.loads(data.decode())
    assert [cause in error.detail for error in facts("pyproject.toml", data, ParseError)] == [True]
    assert [each.name for each in facts("pyproject.toml", data, Dependency)] == ["six"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("env/Chart.yaml", "apiVersion: v2\ndependencies:\n  - name: redis"),
        ("conda/meta.yaml", "{% set a = 1 %}\ndependencies: [{{ a }}]"),
        ("a.py", 'EXAMPLE = """\n# /// script\n# dependencies = ["six"]\n# ///\n"""'),
    ],
)
def test_look_alikes_declare_nothing(path, text):
    assert facts(path, text, Dependency) == []


def test_a_lock_keeps_its_lines_when_its_files_are_dropped():
    wheel = '    { url = "https://files.example.org/a.whl", hash = "sha256:ab" },\n'
    text = f'[[package]]\nname = "A_b"\nversion = "1"\nwheels = [\n{wheel * 3}]\n'
    assert facts("uv.lock", text, Lock)[0].packages == (("a-b", "1"),)
    assert facts("uv.lock", text + "=", ParseError)[0].at.line == 9


TABLES = [
    *("project.dependencies", "project.optional-dependencies.a", "project.scripts.a", "project.requires-python"),
    *("dependency-groups.a", "build-system.requires", "tool.poetry.dependencies.a", "tool.poetry.dependencies.python"),
    *("tool.poetry.group.a", "tool.uv.sources.a", "tool.uv.conflicts", "tool.pixi.dependencies.a", "tool.pdm"),
    *("tool.pixi.environments.a", "tool.hatch.version", "packages.a", "requires", "source", "package", "metadata"),
]
VALUES = [
    "1",
    "true",
    '""',
    '"é ["',
    "[]",
    "[1, [2], {}]",
    "{ git = 1, version = [] }",
    '[{ python = "x", path = "" }]',
]


@pytest.mark.parametrize("value", VALUES)
def test_values_of_the_wrong_type_fail_no_reader(value):
    for path in ("pyproject.toml", "Pipfile", "pixi.toml", "uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"):
        for table in TABLES:
            assert [gap for gap in facts(path, f"{table} = {value}", Gap) if gap.status == "error"] == []


INI_LINES = ["[a]", "[b] x", "k = v", "k: w = z", "j=", "  more", "\tk = 2", "", "# c", "  ; c", "bare", "= v", " [c]"]


@settings(derandomize=True, max_examples=300, database=None)
@given(st.lists(st.sampled_from(INI_LINES), max_size=6))
def test_ini_reads_as_configparser_does(lines):
    text = Text("a.ini", "\n".join(["[top]", *lines]))
    parser = configparser.RawConfigParser()
    try:
        parser.read_string(text.text)
    except configparser.Error:
        with pytest.raises(InvalidSyntaxError):
            ini.check(text)
        return
    ini.check(text)
    read = {name: {key: value.string for key, value in table.items()} for name, table in ini.parse(text).items()}
    assert read == {name: {key: value.strip() for key, value in parser[name].items()} for name in parser.sections()}


def test_a_script_header_with_spaces_after_its_fence_is_rejected_and_still_read():
    text = '# /// script \n# dependencies = ["six"]\n# ///\n'
    assert [error.at[1:3] for error in facts("a.py", text, ParseError)] == [(1, 13)]
    assert [each.name for each in facts("a.py", text, Dependency)] == ["six"]
