"""RC121 to RC123."""

import pytest

from tests.support import check, notebook, repository, scan

MISSING = "missing-input-file"


def test_reads_of_absent_files():
    check(MISSING, """
        --- src/report.py
        import os
        import numpy as np
        from os.path import dirname, join
        from pandas import read_csv as table
        from pathlib import Path

        HERE = Path(__file__).resolve().parent
        NAME = "c.csv"
        LEVELS = HERE.parent / "data" / "levels.csv"
                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ value
        # frame.to_csv("data/a.csv")
        print("reading data/a.csv")
        table("data/a.csv")
              ^^^^^^^^^^^^
        table("data/a.csv")
              ^^^^^^^^^^^^ again
        np.load(file=join(dirname(__file__), "b.npy"))
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        open(f"data/{NAME}", encoding="utf-8")
             ^^^^^^^^^^^^^^
        (Path(__file__).parents[1] / "VERSION").read_text()
        ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        open("data/" "d" + ".csv", "rb")
             ^^^^^^^^^^^^^^^^^^^^
        open("../../outside/e.csv")
             ^^^^^^^^^^^^^^^^^^^^^

        def load[T](kind: T):
            if not LEVELS.exists():
                raise SystemExit(f"{LEVELS} is missing")
            return LEVELS.open()
                   ^^^^^^
        --- data/units.csv
        metre
    """)  # fmt: skip


def test_reads_that_find_their_file_or_allow_for_its_absence():
    check(MISSING, '''
        --- scripts/report.py
        """>>> open("doctest.csv")"""
        import contextlib, os, sys, webbrowser
        import pandas as pd
        from pathlib import Path

        open("data/units.csv"), open("../data/units.csv"), open("./beside.txt"), open("data\\\\units.csv")
        open(os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "data", "units.csv"))
        Path(__file__).with_name("beside.txt").read_text()
        os.listdir("data")
        open(sys.argv[1]), open(f"data/{sys.argv[1]}.csv"), open("/etc/hosts"), open("path/to/yours.csv")
        pd.read_csv("https://example.org/a.csv"), pd.read_csv("~/a.csv"), pd.read_json('{"a": [1]}')
        webbrowser.open("page.html"), archive.open("member.txt"), open("local.yaml"), open(".env")
        if os.path.exists("cache.json"):
            open("cache.json")
        try:
            open("optional.ini")
        except FileNotFoundError:
            pass
        with contextlib.suppress(OSError):
            open("other.ini")
        if not Path("big.bin").is_file():
            prepare()
        open("big.bin")
        name = "default.csv"
        if len(sys.argv) > 2:
            name = sys.argv[2]
        open(name)
        TABLE = "shadowed.csv"

        def load(TABLE, path="argument.csv"):
            return open(TABLE), open(path), [open(name) for name in sys.argv]
        --- scripts/moves.py
        import os
        os.chdir("data")
        open("units.csv")
        --- scripts/runs.py
        import subprocess
        subprocess.run(["solver", "deck"])
        open("solver.lis")
        --- scripts/beside.txt
        --- local.example.yaml
        --- data/units.csv
    ''')  # fmt: skip


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("make.py", 'frame.to_csv("data/levels.csv")'),
        ("make.py", 'import os\nopen(os.path.join(args.out, "levels.csv"), "w")'),
        ("make.py", 'for name in names:\n    open(f"data/{name}.csv", "w")'),
        ("make.py", 'from pathlib import Path\n(Path("data") / name).write_bytes(body)'),
        ("make.py", 'fetch("https://example.org/levels.csv?raw=true")'),
        ("make.py", 'import zipfile\nzipfile.ZipFile(archive).extractall("data")'),
        ("make.py", 'import os\nos.system("wget https://example.org/levels.csv -P " + folder)'),
        ("make.py", "from report import LEVELS\nsave(LEVELS)"),
        ("make.py", 'train(output_dir="data")'),
        ("get.sh", "curl -o data/levels.csv https://example.org/latest"),
        ("get.sh", "tar xf tides.tar.gz -C data"),
        ("README.md", "```sh\nwget -P data https://example.org/levels.csv\n```"),
        ("README.md", "```sh\npython make.py --output data/levels.csv\n```"),
        ("Makefile", "data/levels.csv:\n\tRscript make.R"),
        ("dvc.yaml", "stages:\n  get:\n    outs:\n      - data"),
        ("data/levels.csv.dvc", "outs: []"),
        ("params.yaml", "output_file: data/levels.csv"),
        ("make.ipynb", notebook("%%writefile data/levels.csv\n1.5")),
    ],
)
def test_a_file_that_the_project_makes(tmp_path, path, text):
    files = {"report.py": 'LEVELS = "data/levels.csv"\nopen(LEVELS)\nopen("other/x.txt")\n', path: text + "\n"}
    found = scan(repository(tmp_path, files), select=(MISSING,)).findings
    assert [finding.values["path"] for finding in found] == ["other/x.txt"]


def test_writing_other_files_explains_nothing():
    check(MISSING, """
        --- report.py
        import numpy, os
        os.makedirs("results", exist_ok=True)
        rows = open("data/levels.csv")
                    ^^^^^^^^^^^^^^^^^
        for name in rows:
            open(os.path.join("results", f"{name}.csv"), "w")
        open("results/levels.csv", "w")
        numpy.save("weights", rows)
        numpy.load("weights.npy")
        --- plot.py
        open("data/levels.csv")
             ^^^^^^^^^^^^^^^^^
        --- params.yaml
        input: data/levels.csv
        --- tests/test_report.py
        def test_report(tmp_path):
            (tmp_path / "levels.csv").write_text("1")
    """)  # fmt: skip


def test_reads_through_a_function_of_the_same_file():
    check(MISSING, """
        --- setup.py
        import os

        def read(*parts):
            with open(os.path.join(os.path.dirname(__file__), *parts)) as file:
                return file.read()

        def load(path, mode="r"):
            return open(path).read()

        def cached(path):
            if is_fresh():
                return open(path).read()

        def fetched(path):
            download(path)
            return open(path).read()

        read("docs", "HISTORY.rst"), read("docs", "index.rst")
                     ^^^^^^^^^^^^^
        load(path="levels.csv"), cached("a.csv"), fetched("b.csv")
                  ^^^^^^^^^^^^
        --- docs/index.rst
    """)  # fmt: skip


def test_tests_count_and_test_data_does_not():
    check(MISSING, """
        --- tests/test_load.py
        from pathlib import Path

        def test_sample():
            assert parse(open("tests/sample.csv"))
                              ^^^^^^^^^^^^^^^^^^

        def test_expected():
            result = run()
            assert result == (Path(__file__).parent / "expected.txt").read_text()
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^

        def test_generated():
            run("project")
            assert Path("project", "README.rst").read_text()

        def test_absent():
            with pytest.raises(FileNotFoundError):
                open("none.csv")

        @mock.patch("builtins.open")
        def test_mocked(_):
            open("mocked.csv")
        --- tests/data/script.py
        open("fixture.csv")
    """)  # fmt: skip


def test_another_letter_case_comes_with_an_edit():
    first, second = check("path-in-other-case", """
        --- load.py
        import os
        open("./Data/Levels.CSV")
             ^^^^^^^^^^^^^^^^^^^
        open(os.path.join("DATA", "levels.csv"))
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        --- data/levels.csv
        1.5
        ^ file
    """)  # fmt: skip
    assert (first.edit.text, first.edit.at.column, first.edit.at.end_column) == ("./data/levels.csv", 7, 24)
    assert second.edit is None


def test_each_absent_file_has_one_rule(tmp_path):
    files = {
        ".gitignore": "*.csv\n",
        "load.py": 'open("a.csv")\nopen("b.csv")\nopen("c.txt")\nopen("made.csv")\nopen("made.csv", "w")\n',
        "a.csv": "",
        "made.csv": "",
        "C.txt": "",
    }
    found = scan(repository(tmp_path, files), select=("RC121", "RC122", "RC123")).findings
    assert [(finding.code, finding.at.line) for finding in found] == [("RC121", 2), ("RC122", 3), ("RC123", 1)]


def test_an_ignored_file_cites_its_pattern():
    check("input-file-ignored", """
        --- .gitignore
        data/
        ^^^^^ pattern
        --- tide/load.py
        import pathlib
        (pathlib.Path(__file__).parent / "data/datum.json").read_text()
        ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        --- tide/data/datum.json
        {}
    """)  # fmt: skip


def test_a_notebook_is_one_module_that_runs_in_its_folder(tmp_path):
    files = {
        "notes/a.ipynb": notebook("import pandas as pd\nDATA = '../data/'", "pd.read_csv(DATA + 'units.csv')",
                                  "pd.read_csv(DATA + 'none.csv')", "!wget https://example.org/b.csv", "open('b.csv')"),
        "notes/b.ipynb": notebook("%cd /content/clone", "open('c.csv')"),
        "data/units.csv": "",
    }  # fmt: skip
    (finding,) = scan(repository(tmp_path, files), select=(MISSING,)).findings
    assert (finding.values["path"], finding.at.cell.number) == ("../data/none.csv", 3)


def test_the_built_site_and_a_query_are_no_input(tmp_path):
    code = 'open("site/search.json")\nopen("absent.csv")\nlink = "?name=levels.csv"\n'
    found = scan(repository(tmp_path, {"mkdocs.yml": "site_name: a\n", "a.py": code}), select=(MISSING,)).findings
    assert [finding.values["path"] for finding in found] == ["absent.csv"]


def test_a_folder_named_after_a_test_that_holds_none_is_its_data(tmp_path):
    code = 'open("absent.csv")\n'
    files = {"tests/test_export/scripts/step.py": code, "tests/test_import/test_a.py": code}
    found = scan(repository(tmp_path, files), select=(MISSING,)).findings
    assert [(finding.at.path, finding.related) for finding in found] == [("tests/test_import/test_a.py", ())]


def test_the_null_device_of_windows_is_no_file(tmp_path):
    found = scan(repository(tmp_path, {"a.py": 'open("NUL")\nopen("NULL")\n'}), select=("RC121",)).findings
    assert [each.at.line for each in found] == [2]
