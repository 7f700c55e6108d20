import pytest

from tests.support import check, repository, scan


def test_tool_settings_alone_declare_nothing():
    check("RC003", "--- pyproject.toml\n[tool.ruff]\n^\n--- fit.py\nimport numpy")


@pytest.mark.parametrize(
    "files",
    [
        '--- pyproject.toml\n[project]\nname = "tide"',
        "--- pyproject.toml\n[project",
        "--- setup.py\nimport setuptools\nsetuptools.setup(**load())",
        "--- envs/gpu.yaml\ndependencies: [numpy]",
        "--- service/Pipfile\n[packages]",
        '--- fit.py\n# /// script\n# dependencies = ["numpy"]\n# ///',
        "--- README.md\n```sh\nconda env create -f tide.yml\n```\n--- tide.yml\ndependencies: [numpy]",
    ],
)
def test_any_declaration_counts(files):
    check("RC003", files)


def test_each_unconstrained_runtime_dependency_is_cited_and_an_artifact_is_stricter():
    files = """
        --- pyproject.toml
        [project]
        name = "tide"
        dependencies = ["attrs", "rich>=13", "gauge", "six"]
                         ^^^^^
        optional-dependencies.plot = ["matplotlib"]
        [tool.uv]
        constraint-dependencies = ["six<2"]
        sources.gauge = { git = "https://git.example.org/gauge" }
        --- environment.yml
        dependencies: [python, pip, scipy]
                                    ^^^^^
        --- docs/requirements.txt
        sphinx
        --- requirements-dev.txt
        pytest
    """
    assert {found.severity for found in check("RC203", files)} == {"info"}
    assert {found.severity for found in check("RC203", files, profile="artifact")} == {"warning"}


@pytest.mark.parametrize(
    "files",
    [
        '--- Pipfile\n[packages]\nsix = "*"\n--- Pipfile.lock\n{"default": {"six": {"version": "==1.16.0"}}}',
        "--- requirements.txt\n-c pins.txt\nsix\n--- pins.txt\nsix==1.16.0\nidna",
        "--- setup.cfg\n[options]\ninstall_requires = six\n--- requirements.txt\nsix==1.16.0",
    ],
)
def test_a_lock_or_constraint_holds_a_bare_name(files):
    check("RC203", files)


def test_pins_in_an_alternative_file_hold_nothing():
    check("RC203", "--- requirements-cpu.txt\nsix\n^^^\n--- requirements-gpu.txt\nsix==1.16.0")


def test_mixing_takes_all_three_styles():
    check("RC204", "--- requirements.txt\na==1\n^^^^ pin\nb==1.*\n^^^^^^ range\nc\n^")
    check("RC204", "--- requirements.txt\na==1\nb>=1\n--- requirements-dev.txt\nc")


def test_includes_count_from_their_own_file_and_say_why_they_are_absent():
    found = check(
        "RC206",
        """
        --- requirements/dev.txt
        -r base.txt
        -r requirements/base.txt
           ^^^^^^^^^^^^^^^^^^^^^
        -rBase.txt
          ^^^^^^^^
        --requirement "local.txt"
                       ^^^^^^^^^
        -r ../../shared.txt
           ^^^^^^^^^^^^^^^^
        -r https://files.example.org/more.txt
        -r ${LISTS}/more.txt
        # -r old.txt
        --- requirements/base.txt
        --- requirements/local.txt
        --- .gitignore
        local.txt
        ^^^^^^^^^ ignore
        --- setup.cfg
        [options]
        install_requires = file: requirements/base.txt, gone.txt
                                                        ^^^^^^^^
        """,
    )
    assert [each.variant for each in found] == [None, "case", "ignored", "outside", None]


def test_only_constraints_are_rc207():
    check("RC207", "--- requirements.txt\n-r a.txt\n-c b.txt\n   ^^^^^")


def test_an_include_above_the_scanned_folder_is_still_in_the_repository(tmp_path):
    root = repository(tmp_path, {"app/requirements.txt": "-r ../base.txt\n-e ../lib\n", "base.txt": "", "lib/a": ""})
    assert scan(root / "app", select=("RC206", "RC210")).findings == ()
