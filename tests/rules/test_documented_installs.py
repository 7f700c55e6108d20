"""RC112, RC114, RC115 and RC133 to RC135: what the install instructions say."""

import pytest

from tests.support import check, notebook, repository, scan

PYPROJECT = """
[project]
name = "tidewatch"
requires-python = ">=3.10,<3.14"
dependencies = ["pandas>=2.1", "torch"]
optional-dependencies = { Fast_IO = ["pyarrow"], plot = ["matplotlib"] }

[dependency-groups]
test = ["hypothesis"]
"""
URL = "https://git.example.org/harbour"


def findings(root, rule, page, files=None):
    files = {"pyproject.toml": PYPROJECT} if files is None else files
    return scan(repository(root, {"README.md": f"# tidewatch\n\n{page}\n"} | files), select=(rule,)).findings


def block(commands):
    return f"```bash\n{commands}\n```"


@pytest.mark.parametrize(
    ("commands", "files", "tools"),
    [
        ("poetry install\npoetry run pytest", {"pyproject.toml": PYPROJECT}, ["poetry"]),
        ("uv sync", {"requirements.txt": "click\n"}, ["uv"]),
        ("pipenv install --dev\npixi run fit", {"pyproject.toml": PYPROJECT}, ["pipenv", "pixi"]),
        ("poetry install", {"pyproject.toml": "[tool.poetry]\npackage-mode = false\n"}, []),
        ("cd server\npipenv sync", {"server/Pipfile": "[packages]\n"}, []),
        ("uv sync\npdm install\nhatch run test", {"pyproject.toml": PYPROJECT}, []),
        ("poetry add tidewatch\npipenv install tidewatch\npixi add tidewatch", {"pyproject.toml": PYPROJECT}, []),
        ("uv venv\nuv pip install -r requirements.txt\nuv run fit.py\nuvx ruff", {"requirements.txt": "click\n"}, []),
        (f"git clone {URL}/other\ncd other\npoetry install", {"requirements.txt": "click\n"}, []),
        ("poetry install", {"pyproject.toml": "[tool.poetry\n"}, []),
    ],
)
def test_a_documented_manager_needs_its_files(commands, files, tools, tmp_path):
    assert [finding.values["tool"] for finding in findings(tmp_path, "RC112", block(commands), files)] == tools


@pytest.mark.parametrize(
    ("commands", "lock", "count"),
    [
        ("pip install -e .\npip install tidewatch", "uv.lock", 1),
        ("uv pip install .", "uv.lock", 1),
        ("pip install -e .\nuv run pytest", "uv.lock", 0),
        (f"git clone {URL}/tidewatch\ncd tidewatch\npip install .\nuv sync", "uv.lock", 0),
        ("pip install uv", "uv.lock", 0),
        ("pip install .", "pylock.toml", 1),
        ("uv pip sync pylock.toml", "pylock.toml", 0),
        ("pip install .", "tools/pylock.ci.toml", 0),
    ],
)
def test_some_documented_install_has_to_read_the_lock(commands, lock, count, tmp_path):
    files = {"pyproject.toml": PYPROJECT, lock: 'version = 1\nlock-version = "1.0"\n'}
    assert len(findings(tmp_path, "RC114", block(commands), files)) == count


@pytest.mark.parametrize(
    ("page", "packages"),
    [
        (block("pip install . 'Seaborn>=0.13' pandas\npip install seaborn"), ["seaborn"]),
        ("## Installation\n\nYou also need `python -m pip install scipy`.", ["scipy"]),
        (block("conda install -c conda-forge scipy pytorch cudatoolkit=11.8"), ["scipy"]),
        (block("pip install -U pip setuptools wheel uv poetry\npip install 'TideWatch[plot]' pyarrow"), []),
        (block("conda create -n seaborn python=3.11\nconda activate seaborn"), []),
        (block("uv run seaborn --flag value\nuv run --with seaborn python fit.py\npipx install black"), []),
        (block("pip install --index-url https://index.example.org/simple --only-binary numpy torch"), []),
        (block("pip install .\n\n# optional\npip install seaborn\npip install scipy  # for speed"), []),
        ("Optionally, add plots:\n\n" + block("pip install seaborn"), []),
        ("If you want plots, run `pip install seaborn`.", []),
        ("## Install\n\n### Optional dependencies\n\n" + block("pip install seaborn"), []),
        ("## Usage\n\n" + block("pip install seaborn"), []),
        (block("pip install <package> package-name requirements.txt dist/tidewatch.whl"), []),
    ],
)
def test_packages_that_only_the_instructions_name(page, packages, tmp_path):
    assert [finding.values["package"] for finding in findings(tmp_path, "RC115", page)] == packages


@pytest.mark.parametrize("files", [{"fit.py": ""}, {"setup.py": "setup(name='a', install_requires=compute())\n"}])
def test_no_package_is_lacking_where_the_list_is_unknown(files, tmp_path):
    assert findings(tmp_path, "RC115", block("pip install seaborn"), files) == ()


@pytest.mark.parametrize(
    ("page", "version"),
    [
        ("Python 3.8+", "3.8"),
        ("- Python >= 3.9.1, < 3.13", "3.9.1"),
        ("- `python>=3.9`", "3.9"),
        ("It works with **Python** 3.11, 3.12 and 3.14.", "3.14"),
        ("It supports Python 3.9–3.12.", "3.9"),
        ("Python version: 3.8 or later is\nrequired.", "3.8"),
        ("You need at least Python 3.7 to run it. Python 2.7 is not supported.", "3.7"),
        ("## Requirements\n\nPython 3.9", "3.9"),
        ("Requires Python >=3.10,<3.16", "3.15"),
        ("![](https://img.shields.io/badge/python-3.8%20%7C%203.9-blue)", "3.8"),
        (block("conda create -n tide python=3.8 -y"), "3.8"),
        (block("python3.9 -m venv .venv"), "3.9"),
        (block("uv venv --python 3.9"), "3.9"),
        ("Requires Python 3.10+, or Python 3, or Python >3.9, <3.14.", None),
        ("Python 3.8 is no longer supported.", None),
        ("The last release to support Python 3.8 is 0.4.", None),
        ("For Python 3.8, use version 0.4.", None),
        ("For Python 3.8, use tidewatch 0.4.", None),
        ("It can check code written for Python 3.6 or later.", None),
        ("It brings what Python 3.14 has in its `tides` module to everyone.", None),
        ("It needs IPython 3.2 and opencv-python 3.4.", None),
        ("## History\n\n- Requires Python 3.6+", None),
        (block(f"git clone {URL}/other && cd other\nconda create -n other python=3.8"), None),
    ],
)
def test_the_readme_promises_a_python(page, version, tmp_path):
    assert [finding.values["version"] for finding in findings(tmp_path, "RC133", page)] == [version] * bool(version)


def test_a_promise_is_judged_by_its_own_project():
    check(
        "readme-python-outside-range",
        """
        --- README.rst
        It needs *Python* 3.9 or newer.
                          ^^^
        --- pyproject.toml
        [project]
        requires-python = ">=3.11"
                           ^^^^^^ range
        --- examples/README.md
        This example needs Python 3.9.
        --- gauge/README.md
        It needs Python 3.9 or newer.
        --- gauge/pyproject.toml
        [project]
        requires-python = ">=3.9"
        """,
    )


@pytest.mark.parametrize(
    ("commands", "names"),
    [
        ('pip install -e ".[plot, plots]"', ["plots"]),
        ("pip install -e .[dev,fast-io]", ["dev"]),
        ("pip install 'tidewatch[gpu]>=1.0' 'pandas[gpu]'", ["gpu"]),
        (f'pip install "tidewatch[gpu] @ git+{URL}/tidewatch"', ["gpu"]),
        ("pip install '.[test]' --group plot", ["test", "plot"]),
        ("uv sync --extra plot --extra=gpu --group test --only-group docs", ["gpu", "docs"]),
        ("uv run --extra gpu python fit.py --extra other", ["gpu"]),
        ('poetry install --with test,docs -E "plot gpu"', ["docs", "gpu"]),
        ("pdm install -G plot -G test -G docs", ["docs"]),
        ("pip install '.[extra1,extra2]' '.[<name>]' \".[$EXTRAS]\" '.[EXTRA]' '.[...]'", []),
        ("uv add --group docs sphinx\nuv sync --all-extras --dev", []),
        (f"git clone {URL}/other\ncd other\npip install '.[gpu]'", []),
        ("cd gauge\npip install '.[gpu]'\ncd ..\npip install './gauge[plot]'", ["plot"]),
    ],
)
def test_extras_and_groups_have_to_be_declared(commands, names, tmp_path):
    gauge = '[project]\nname = "gauge"\noptional-dependencies.gpu = []\n'
    found = findings(tmp_path, "RC134", block(commands), {"pyproject.toml": PYPROJECT, "gauge/pyproject.toml": gauge})
    assert [finding.values["name"] for finding in found] == names


def test_computed_extras_are_unknown(tmp_path):
    files = {"setup.py": "from setuptools import setup\nsetup(name='a', extras_require=compute())\n"}
    assert findings(tmp_path, "RC134", block("pip install '.[gpu]'"), files) == ()


def test_extras_are_checked_in_automation_too():
    check(
        "undeclared-extra-or-group",
        """
        --- pyproject.toml
        [project]
         ^^^^^^^ metadata
        name = "tidewatch"
        --- Dockerfile
        FROM python:3.12
        WORKDIR /app
        COPY pyproject.toml uv.lock ./
        RUN uv sync --extra serve
                            ^^^^^
        --- .readthedocs.yaml
        python:
          install:
            - {path: ., extra_requirements: [docs]}
                                             ^^^^
        --- .gitlab-ci.yml
        test:
          script: ["pip install -e '.[test]'"]
                                      ^^^^
        """,
    )


def test_install_commands_that_cannot_work():
    found = check(
        "broken-install-command",
        f"""
        --- README.md
        ```sh
        pip install numpy>=1.26 "scipy>=1.11" 'rich<14' click\\>=8 idna==3.7 > log.txt 2>&1
                    ^^^^^^^^^^^
        uv add dask[array]>=2024.1,<2025 && echo done>1.txt
               ^^^^^^^^^^^^^^^^^^^^^^^^^
        conda install numpy<2
                      ^^^^^^^
        pip install -e {URL}/gauge#egg=gauge -e git+{URL}/mast {URL}/sail.zip
                       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        pip install requirements/dev.txt -r requirements.txt
                    ^^^^^^^^^^^^^^^^^^^^
        uv pip install .
        ```
        --- .github/workflows/ci.yml
        jobs:
          test:
            steps:
              - run: "pip install tox>=4"
                                  ^^^^^^
        --- Dockerfile
        FROM python:3.12
        RUN ["pip", "install", "numpy>=1.26"]
        """,
    )
    assert [finding.edit.text for finding in found] == [
        '\\"tox>=4\\"',
        '"numpy>=1.26"',
        '"dask[array]>=2024.1,<2025"',
        '"numpy<2"',
        f"git+{URL}/gauge#egg=gauge",
        "-r requirements/dev.txt",
    ]


def test_a_notebook_passes_its_line_to_a_shell(tmp_path):
    files = {"tour.ipynb": notebook("print(1)", "%pip install -q torch>=2.1")}
    (finding,) = findings(tmp_path, "RC135", "", files)
    assert (finding.at.cell, finding.edit.text) == ((2, 1, 17, 1, 27), '"torch>=2.1"')


@pytest.mark.parametrize(
    ("instructions", "count"),
    [
        ("FROM python:3.12\nRUN uv pip install click", 1),
        ("FROM ghcr.io/astral-sh/uv:python3.12-bookworm\nRUN uv pip sync requirements.txt", 1),
        ("FROM python:3.12 AS one\nRUN uv venv\nFROM python:3.12\nRUN uv pip install click", 1),
        ("FROM python:3.12 AS one\nRUN uv venv\nFROM one\nRUN uv pip install click", 0),
        ("FROM python:3.12\nRUN uv pip install --system click", 0),
        ("FROM python:3.12\nRUN uv pip install --python /usr/bin/python3 click", 0),
        ("FROM python:3.12\nRUN python -m uv pip install click", 0),
        ("FROM python:3.12\nENV A=1 \\\n  UV_SYSTEM_PYTHON=1\nRUN uv pip install click", 0),
        ("FROM python:3.12\nRUN UV_SYSTEM_PYTHON=1 uv pip install click", 0),
        ("FROM python:3.12\nENV VIRTUAL_ENV /opt/tide\nRUN uv pip install click", 0),
        ("FROM python:3.12\nRUN python -m venv .venv && uv pip install click", 0),
        ("FROM python:3.12\nRUN <<END\nuv sync\nuv pip install click\nEND", 0),
        ("FROM python:3.12\nCOPY --from=one /app/.venv .venv\nRUN uv pip install click", 0),
        ("FROM registry.example.org/harbour/base:1.2\nRUN uv pip install click", 0),
    ],
)
def test_uv_needs_an_environment_in_an_image(instructions, count, tmp_path):
    assert len(findings(tmp_path, "RC135", "", {"Dockerfile": instructions + "\n"})) == count


def test_a_table_in_the_manual_lists_cases_and_gives_no_instruction(tmp_path):
    table = "| With | Runs |\n|-|-|\n| lock | `uv sync`, `poetry install` |\n| list | `pip install -r list.txt` |\n"
    files = {"pyproject.toml": PYPROJECT, "docs/installers.md": table}
    assert scan(repository(tmp_path, files), select=("RC11", "RC13")).findings == ()


def test_a_package_for_one_kind_of_support_is_optional(tmp_path):
    page = "## Install\n\nTo use it with MPI support, add a package. This is done by `pip install mpi4py`."
    assert findings(tmp_path, "RC115", page) == ()


def test_a_package_named_in_passing_or_in_the_manual_is_no_warning(tmp_path):
    page = (
        "The model is now also part of a larger library, which runs it in a few lines, with `pip install transformers`."
    )
    files = {"pyproject.toml": PYPROJECT, "docs/installation.md": block("pip install delocate")}
    found = findings(tmp_path, "RC115", page, files)
    assert [(each.values["package"], each.severity) for each in found] == [("delocate", "info")]


def test_what_an_earlier_release_supports_is_history(tmp_path):
    assert findings(tmp_path, "RC133", "tidewatch 5.1 supports Python 3.8+.") == ()


def test_pbr_declares_extras_in_a_section_of_its_own(tmp_path):
    files = {
        "setup.cfg": "[metadata]\nname = tide\n[extras]\ngpu = cupy\n",
        "README.md": block("pip install '.[gpu,plot]'"),
    }
    (finding,) = scan(repository(tmp_path, files), select=("RC134",)).findings
    assert "plot" in finding.message
