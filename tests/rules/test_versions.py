import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from reproof.project.versions import selected_by, share_a_python
from tests.support import check, repository, scan


def test_only_the_pin_outside_the_range_is_cited():
    check(
        "python-pin-outside-range",
        """
        --- .python-version
        3.11
        # 3.8
        3.10
        ^^^^
        pypy3.9-7.3.11
        ^^^^^^^^^^^^^^
        3.13t
        system
        my-env
        --- runtime.txt
        python-3.11.2
               ^^^^^^
        --- pyproject.toml
        [project]
        requires-python = ">=3.11.4"
                           ^^^^^^^^ range
        """,
    )


def test_a_sub_project_has_its_own_range():
    check(
        "python-pin-outside-range",
        """
        --- pyproject.toml
        [project]
        requires-python = ">=3.12"
        --- old/pyproject.toml
        [project]
        requires-python = ">=3.8"
        --- old/.python-version
        3.8
        """,
    )


def test_environment_files_are_compared_with_the_metadata_and_not_with_each_other():
    check(
        "python-requirements-conflict",
        """
        --- pyproject.toml
        [project]
        requires-python = ">=3.10"
                           ^^^^^^ other
        [tool.poetry.dependencies]
        python = "~3.9"
                  ^^^^
        --- new/pyproject.toml
        [project]
        requires-python = ">=3.12,<3.11"
                           ^^^^^^^^^^^^
        --- other/pyproject.toml
        [project]
        requires-python = ">=3.10"
        --- other/environment-a.yml
        dependencies: [python=3.10]
        --- other/environment-b.yml
        dependencies: [python=3.12]
        """,
    )


def test_a_pin_that_is_no_version_is_cited_and_a_name_is_not():
    check(
        "invalid-python-version",
        """
        --- .python-version
        3,11
        ^^^^
        3.9+
        ^^^^
        3.x
        miniconda3-latest
        3.11.4/envs/tides
        """,
    )


@pytest.mark.parametrize("pin", ["3.x", "3", "3.13t", "3.14.0rc1", "3.14-dev", "pypy-3.11", "cpython@3.12"])
def test_selections_that_a_current_range_accepts(pin):
    assert share_a_python((">=3.11",), (selected_by(pin),))


VERSIONS = [f"3.{minor}.{patch}" for minor in range(7, 15) for patch in range(8)]
CLAUSE = st.builds(
    "{}3.{}{}".format,
    st.sampled_from([">=", "<=", "<", "==", "~="]),
    st.integers(8, 13),
    st.sampled_from(["", ".0", ".4"]),
)


@seed(1)
@given(st.lists(CLAUSE, min_size=1, max_size=3), st.integers(8, 13))
def test_a_pin_is_excluded_exactly_when_packaging_accepts_none_of_its_releases(clauses, minor):
    specifier = ",".join(clauses)
    accepted = [version for version in SpecifierSet(specifier).filter(VERSIONS) if version.startswith(f"3.{minor}.")]
    assert share_a_python((specifier,), (selected_by(f"3.{minor}"),)) == bool(accepted)


@pytest.mark.parametrize(
    ("path", "more", "fires"),
    [
        ("workflow/envs/plots.yaml", "", False),
        ("tests/old/environment.yml", "", False),
        ("examples/environment.yml", "  - pip: [-e ..]\n", True),
        ("ci/envs/oldest.yaml", "", True),
    ],
)
def test_an_environment_that_is_not_for_the_project_has_its_own_python(path, more, fires, tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "tides"\nrequires-python = ">=3.11"\n',
        path: f"channels: [conda-forge]\ndependencies:\n  - python=3.7\n{more}",
    }
    assert bool(scan(repository(tmp_path, files), select=("RC103",)).findings) == fires
