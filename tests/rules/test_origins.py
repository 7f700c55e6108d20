import pytest

from tests.support import check, notebook, repository, scan

COMMIT = "3f9c1d7e5b2a48c6900de1f4a7b85c3d2e6f1a09"
URL = "https://git.example.org/harbour/gauge.git"


def found_in(tmp_path, files, *rules):
    return scan(repository(tmp_path, files), select=rules or ("RC208", "RC209", "RC210", "RC212", "RC213")).findings


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        (f"gauge @ git+{URL}@{COMMIT}#subdirectory=py", "RC208", "commit 3f9c1d7e5b2a"),
        (f"git+{URL}@3f9c1d7", "RC208", "gauge comes from commit"),
        ("https://files.example.org/Tide_Gauge-1.0-py3-none-any.whl", "RC208", "tide-gauge comes from"),
        ("https://github.com/harbour/gauge/archive/refs/tags/v1.0.zip", "RC208", "not from an index"),
        (f"gauge[fast] @ git+{URL}@v1.2.0 ; python_version > '3'", "RC209", "the tag v1.2.0"),
        (f"-e git+{URL}@feature/units#egg=gauge", "RC209", "the branch or tag feature/units"),
        (f"git+{URL}@20240101", "RC209", "20240101"),
        ("git+ssh://git@git.example.org/harbour/gauge.git", "RC209", "the default branch"),
        ("git+https://me:secret@git.example.org/gauge.git@main", "RC209", "the branch main"),
        ("https://github.com/harbour/gauge/archive/main.zip", "RC209", "gauge follows the branch main"),
        ("-e ../gauge", "RC210", "outside"),
        ("/home/quill/gauge", "RC210", "outside"),
        ("C:\\wheels\\gauge-1.0-py3-none-any.whl", "RC210", "outside"),
        ("gauge @ file:///home/quill/gauge", "RC210", "/home/quill/gauge"),
        ("-e file:../gauge#egg=gauge", "RC210", "outside"),
        ("./wheels/gauge-1.0-py3-none-any.whl", "RC210", "does not have"),
        ("https://github.com/harbour/gauge", "RC208 RC212", "harbour/gauge"),
        (f"git+git://github.com/harbour/gauge@{COMMIT}", "RC208 RC212", "git://"),
        (f"git+{URL}@${{GAUGE_REF}}", "", ""),
        ("-e .[dev]", "", ""),
    ],
)
def test_each_kind_of_link_has_its_rule(line, code, words, tmp_path):
    found = found_in(tmp_path, {"requirements.txt": line + "\n"})
    assert sorted(each.code for each in found) == code.split()
    assert all(words in each.message and "secret" not in each.message for each in found)


@pytest.mark.parametrize(
    ("path", "table"),
    [
        ("pyproject.toml", "[tool.poetry.dependencies]"),
        ("pyproject.toml", "[tool.uv.sources]"),
        ("Pipfile", "[packages]"),
        ("pixi.toml", "[pypi-dependencies]"),
    ],
)
def test_tables_name_links_too(path, table, tmp_path):
    entries = f"""{table}
        a = {{ git = "{URL}" }}
        b = {{ git = "{URL}", tag = "stable" }}
        c = {{ git = "{URL}", rev = "{COMMIT}" }}
        d = {{ git = "git@git.example.org:harbour/d.git", branch = "cafe123" }}
        e = {{ path = "../e" }}
        f = {{ path = "." }}
    """
    found = found_in(tmp_path, {path: entries})
    assert sorted((each.at.line, each.code) for each in found) == [
        (2, "RC209"),
        (3, "RC209"),
        (4, "RC208"),
        (5, "RC209"),
        (6, "RC210"),
    ]


PROJECT = f'[project]\nname = "tide"\ndependencies = ["gauge @ git+{URL}@main"]\n'
UV_LOCK = f'[[package]]\nname = "gauge"\nsource = {{ git = "{URL}?rev=main#{COMMIT}" }}\n'


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": PROJECT, "uv.lock": UV_LOCK},
        {
            "pyproject.toml": PROJECT,
            "poetry.lock": f'[[package]]\nname = "gauge"\nsource = {{ type = "git", resolved_reference = "{COMMIT}" }}',
        },
        {"pyproject.toml": PROJECT, "pdm.lock": f'[[package]]\nname = "gauge"\ngit = "{URL}"\nrevision = "{COMMIT}"'},
        {"pyproject.toml": PROJECT, "pylock.toml": f'[[packages]]\nname = "gauge"\nvcs.commit-id = "{COMMIT}"'},
        {
            "Pipfile": f'[packages]\ngauge = {{ git = "{URL}" }}',
            "Pipfile.lock": f'{{"default": {{"gauge": {{"git": "{URL}", "ref": "{COMMIT}"}}}}}}',
        },
        {"requirements.in": f"git+{URL}@main", "requirements.txt": f"gauge @ git+{URL[:-4]}@{COMMIT}"},
        {
            "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]',
            "uv.lock": UV_LOCK,
            "libs/a/pyproject.toml": PROJECT,
        },
    ],
)
def test_a_lock_that_holds_the_commit_is_enough(files, tmp_path):
    assert found_in(tmp_path, files, "RC209") == ()


def test_a_lock_that_pip_does_not_read_offers_its_commit(tmp_path):
    files = {"pyproject.toml": PROJECT, "uv.lock": UV_LOCK, "requirements.txt": f"git+{URL}@main#egg=gauge\n"}
    (found,) = found_in(tmp_path, files, "RC209")
    assert found.edit.text == f"@{COMMIT}"
    assert files["requirements.txt"][found.edit.at.column - 1 : found.edit.at.end_column - 1] == "@main"


def test_notebooks_that_share_an_install_line_are_one_finding(tmp_path):
    cells = f"%pip install -q git+{URL} sklearn", "!pip install torch==2.3.1+cu121 -f https://files.example.org"
    found = found_in(tmp_path, {"a.ipynb": notebook(*cells), "b.ipynb": notebook(f"!pip install git+{URL}")})
    assert [(each.code, each.at.path, len(each.related)) for each in found] == [
        ("RC212", "a.ipynb", 0),
        ("RC209", "a.ipynb", 1),
    ]


def test_paths_that_a_clone_has_or_makes_are_fine():
    check(
        "RC210",
        """
        --- docs/requirements.txt
        -e ..
        -e libs/gauge
        -e ./src/buoy
        --- libs/gauge/setup.py
        --- README.md
        ```sh
        git clone https://git.example.org/buoy.git src/buoy
        ```
        --- pyproject.toml
        [project]
        dependencies = ["gauge @ file:///${PROJECT_ROOT}/libs/gauge", "gauge @ {root:uri}/libs/gauge"]
        """,
    )


@pytest.mark.parametrize(
    ("path", "severity"),
    [
        ("ci/requirements-dev.txt", "info"),
        ("requirements-upstream.txt", "info"),
        ("requirements-dev.txt", "warning"),
        ("ci/requirements.txt", "warning"),
    ],
)
def test_an_environment_for_early_warning_is_meant_to_follow_a_branch(path, severity, tmp_path):
    root = repository(tmp_path, {path: "tides @ git+https://example.org/tides.git@main\n"})
    assert [finding.severity for finding in scan(root, select=("RC209",)).findings] == [severity]


def test_a_script_that_installs_its_own_project_and_an_upstream_environment(tmp_path):
    link = "git+https://example.org/{0}.git@main"
    files = {
        "pyproject.toml": f'[project]\nname = "tides"\ndependencies = ["a @ {link.format("a")}"]\n'
        f'[tool.hatch.envs.upstream]\nextra-dependencies = ["b @ {link.format("b")}"]\n',
        "plot.py": f'# /// script\n# dependencies = ["tides @ {link.format("tides")}"]\n# ///\n',
    }
    found = scan(repository(tmp_path, files), select=("RC209",)).findings
    assert {each.values["name"]: each.severity for each in found} == {"a": "warning", "b": "info", "tides": "info"}
