import pytest

from tests.support import check, repository, scan, write


def codes(root, **overrides):
    return [finding.code for finding in scan(root, **overrides).findings]


def test_an_empty_folder_has_findings_with_no_file(tmp_path):
    findings = scan(tmp_path).findings
    assert {finding.code for finding in findings} == {f"RC{n:03}" for n in (1, 2, 3, 4, 6, 7, 8, 10)}
    assert {finding.at for finding in findings} == {None}


@pytest.mark.parametrize(
    ("files", "anchor"),
    [
        (["README.md", "requirements.txt", "pyproject.toml"], "pyproject.toml"),
        (["README.md", "requirements.txt"], "requirements.txt"),
        (["README.md", "requirements-dev.txt"], "requirements-dev.txt"),
        (["readme.RST"], "readme.RST"),
    ],
)
def test_a_finding_about_something_absent_sits_on_an_existing_file(tmp_path, files, anchor):
    (finding,) = scan(repository(tmp_path, dict.fromkeys(files, "")), select=("RC006",)).findings
    assert finding.at.path == anchor


def test_a_subfolder_of_a_repository_is_inside_it_and_shares_its_ci_and_ignores(tmp_path):
    root = repository(tmp_path, {".gitignore": "*.pyc\n", "sub/a.py": ""})
    assert not {"RC004", "RC007", "RC008"} & set(codes(root / "sub"))


def test_an_ignored_readme_is_not_in_the_repository(tmp_path):
    assert "RC001" in codes(repository(tmp_path, {".gitignore": "README.md\n", "README.md": "# A\n"}))


def test_no_version_is_not_claimed_of_a_file_that_could_not_be_read(tmp_path):
    assert codes(repository(tmp_path, {"pyproject.toml": "[project\n"}), select=("RC002", "RC011")) == ["RC011"]


def test_a_parse_error_is_at_the_parsers_position_and_other_findings_stay(tmp_path):
    check(
        "config-does-not-parse",
        """
        --- pyproject.toml
        [project]
        name = tides
               ^^^^^
        --- tests/data/pyproject.toml
        [broken
        --- {{cookiecutter.name}}/pyproject.toml
        {% if x %}
        --- broken.py
        def f(:
        """,
    )
    root = write(repository(tmp_path, {"pyproject.toml": "["}), {"requirements.txt": "a==1\na==2\n"})
    assert {"RC011", "RC200"} <= set(codes(root))
