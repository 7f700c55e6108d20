"""RC106, RC141, RC151 and RC211."""

import pytest

from tests.support import check, notebook, repository, scan


def undeclared(root, files):
    found = scan(repository(root, files), select=("undeclared-import",)).findings
    return sorted(finding.values["package"] for finding in found)


def test_removed_modules_that_are_unguarded_and_in_range():
    found = check("removed-standard-module", """
        --- pyproject.toml
        [project]
        requires-python = ">=3.9,<3.13"
                           ^^^^^^^^^^^ range
        dependencies = ["pyasyncore"]
        --- tool.py
        import asyncore, cgi, parser, sys
        from distutils.util import strtobool
             ^^^^^^^^^^^^^^
        if sys.version_info < (3, 12):
            import smtpd
        try:
            import asynchat
        except ImportError:
            asynchat = None
        def load():
            import imp
                   ^^^
        --- parser.py
        --- setup.py
        import setuptools
        from distutils.command import build
        --- old.py
        # /// script
        # requires-python = "==3.9.*"
        # ///
        import imp
    """)  # fmt: skip
    assert found[0].message == "Python 3.12 removed distutils, and the project accepts Python >=3.9,<3.13."


@pytest.mark.parametrize(
    ("files", "count"),
    [({}, 0), ({".python-version": "3.11\n"}, 0), ({".python-version": "3.12\n"}, 1),
     ({"environment.yml": "dependencies:\n  - python=3.13\n"}, 1)],
)  # fmt: skip
def test_without_a_range_the_selected_python_decides(tmp_path, files, count):
    root = repository(tmp_path, {"tool.py": "import imp\n", **files})
    assert len(scan(root, select=("RC106",)).findings) == count


def test_ignored_source_is_reported_on_its_pattern():
    check("imported-source-ignored", """
        --- .gitignore
        build/
        data/
        ^^^^^
        helpers.py
        ^^^^^^^^^^
        _version.py
        config.py
        overrides.py
        --- tide/__init__.py
        from ._version import version
        from .data.coast import load
             ^^^^^^^^^^^ import
        from . import config
        try:
            from . import overrides
        except ImportError:
            pass
        --- tide/_version.py
        --- tide/config.py
        --- tide/config.example.py
        --- tide/overrides.py
        --- tide/data/coast.py
        --- scripts/run.py
        import build, helpers
                      ^^^^^^^ import
        --- scripts/helpers.py
        --- build/notes.txt
    """)  # fmt: skip


def test_a_clone_still_shows_the_ignored_sub_package():
    (finding,) = check("imported-source-ignored", """
        --- .gitignore
        lib/
        ^^^^
        --- tide/__init__.py
        from tide.lib import tables
             ^^^^^^^^ import
    """)  # fmt: skip
    assert finding.confidence == "medium"


def test_a_librarys_module_is_not_missed_in_a_source_folder_that_is_a_package(tmp_path):
    files = {".gitignore": "data/\n", "lib/__init__.py": "", "train.py": "import torch.utils.data\nimport data\n"}
    assert scan(repository(tmp_path, files), select=("RC141",)).findings == ()


def test_a_search_that_stops_at_a_folder_without_init():
    (finding,) = check("package-without-init", """
        --- setup.py
        from setuptools import find_packages, setup
        setup(name="tide", package_dir={"": "src"}, packages=find_packages("src", exclude=["tide.extra"]))
                                                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        --- src/tide/__init__.py
        from .io.formats import csv
             ^^^^^^^^^^^ import
        from .extra import more
        --- src/tide/io/formats/__init__.py
        --- src/tide/io/formats/csv.py
        --- src/tide/extra/more.py
        --- src/tide/scripts/unused.py
        from . import helper
        --- src/tide/scripts/helper.py
        --- src/tools/release.py
        --- tests/test_release.py
        from tools import release
    """)  # fmt: skip
    assert finding.values["folders"] == "src/tide/io"


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"setup.cfg": "[options]\npackages = find:\n"}, 1),
        ({"setup.cfg": "[options]\npackages = find_namespace:\n"}, 0),
        ({"pyproject.toml": "[tool.setuptools.packages.find]\nnamespaces = false\n"}, 1),
        ({"pyproject.toml": "[tool.setuptools.packages.find]\nwhere = ['.']\n"}, 0),
    ],
)
def test_declarative_searches(tmp_path, files, count):
    root = repository(tmp_path, {"tide/__init__.py": "import tide.io.csv\n", "tide/io/csv.py": "", **files})
    assert len(scan(root, select=("RC151",)).findings) == count


def test_a_top_level_folder_without_init_that_an_entry_point_needs(tmp_path):
    setup = "from setuptools import *\nsetup(packages=find_packages(), entry_points={'gui_scripts': ['t=tide.cli']})\n"
    (finding,) = scan(repository(tmp_path, {"setup.py": setup, "tide/cli.py": ""}), select=("RC151",)).findings
    assert finding.values["folders"] == "tide"


def test_one_finding_for_each_undeclared_package():
    found = check("undeclared-import", """
        --- requirements.txt
        pandas==2.2.3
        --- a.py
        import pandas, numpy as np
                       ^^^^^
        from yaml import safe_load
             ^^^^
        if __name__ == "__main__":
            import gaugelib
                   ^^^^^^^^
        --- b.py
        try:
            import numpy.linalg
                   ^^^^^^^^^^^^ again
        finally:
            pass
    """)  # fmt: skip
    assert {finding.values["package"]: (finding.severity, finding.message) for finding in found}["pyyaml"] == (
        "warning",
        "yaml is imported, and nothing declares pyyaml, which provides it.",
    )
    assert [finding.values["package"] for finding in found if finding.severity == "info"] == ["numpy"]


def test_import_names_that_differ_from_their_packages(tmp_path):
    declared = (
        "Pillow opencv-python-headless scikit_learn psycopg2-binary google-cloud-storage ruamel.yaml python-gauge"
    )
    declared += " matplotlib cupy-cuda12x protobuf ray[tune] PyTide"
    imports = "PIL, cv2, sklearn, psycopg2, google.cloud, ruamel.yaml, gauge, mpl_toolkits, cupy, ray, tide, scipy"
    files = {"requirements.txt": declared.replace(" ", "\n"), "a.py": f"import {imports}\n"}
    assert undeclared(tmp_path, files) == ["scipy"]


@pytest.mark.parametrize(
    "files",
    [
        {"uv.lock": 'version = 1\n[[package]]\nname = "seaborn"\nversion = "0.13.2"\n'},
        {"requirements-dev.txt": "seaborn\n"},
        {"environment.yml": "dependencies:\n  - seaborn-base\n"},
        {"scripts/tide.yml": "name: tide\ndependencies:\n  - python=3.12\n  - pip:\n    - seaborn\n"},
        {"Dockerfile": "FROM python:3.12.7\nRUN pip install seaborn==0.13.2\n"},
        {"Dockerfile": "FROM debian:12.7\nRUN apt-get install -y python3-seaborn\n"},
        {"Dockerfile": "FROM pytorch/pytorch:2.4.0\n", "plot.py": "import torch, torchvision\n"},
        {"package.xml": "<package><depend>std_msgs</depend></package>", "plot.py": "import rclpy, std_msgs\n"},
        {"src/seaborn/__init__.py": ""},
        {"requirements.txt": "-r missing.txt\n"},
        {"plot.py": "import pytest\npytest.importorskip('seaborn')\nimport seaborn\n", "requirements.txt": "pytest\n"},
        {"plot.py": "import contextlib\nwith contextlib.suppress(ImportError):\n    import seaborn\n"},
        {"plot.py": "# Generated by a tool. Do not edit.\nimport seaborn\n"},
        {"plot.py": "'''\nimport seaborn\n'''\nimport tomllib, annotationlib, imp, __future__\n"},
        {"plot.py": "", "a.ipynb": notebook("!git clone https://example.org/a/b\n%cd b", "import models")},
        {"plot.py": "", "a.ipynb": notebook("%pip install -q seaborn", "import seaborn, IPython, google.colab")},
    ],
)
def test_imports_that_are_accounted_for(tmp_path, files):
    assert undeclared(tmp_path, {"requirements.txt": "rich\n", "plot.py": "import seaborn\n", **files}) == []


def test_a_service_or_a_system_program_is_not_its_python_client(tmp_path):
    files = {
        "requirements.txt": "rich\n",
        "compose.yaml": "services:\n  queue:\n    image: redis:7.4\n",
        "Dockerfile": "FROM debian:12.7\nRUN apt-get install -y graphviz\n",
        "plot.py": "import redis, graphviz\n",
    }
    assert undeclared(tmp_path, files) == ["graphviz", "redis"]


def test_silent_where_nothing_is_declared(tmp_path):
    assert undeclared(tmp_path, {"plot.py": "import seaborn\n"}) == []


def test_an_unknown_package_may_provide_an_unknown_import(tmp_path):
    assert undeclared(tmp_path, {"requirements.txt": "coastkit\n", "a.py": "import shoreline, scipy\n"}) == ["scipy"]


def test_a_sub_project_declares_for_itself(tmp_path):
    files = {
        "requirements.txt": "rich\n",
        "a.py": "import click\n",
        "tool/pyproject.toml": '[project]\nname = "tool"\ndependencies = ["click"]\n',
        "tool/b.py": "import click\n",
    }
    (finding,) = scan(repository(tmp_path, files), select=("RC211",)).findings
    assert (finding.at.path, finding.related) == ("a.py", ())


def test_what_ci_installs_does_not_serve_the_package(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "tide"\n',
        ".github/workflows/ci.yml": "jobs:\n  a:\n    steps:\n      - run: pip install pytest requests\n",
        "tide/__init__.py": "import requests\n",
        "tests/test_a.py": "import pytest\ndef test_a():\n    import module_written_by_the_test\n",
    }
    assert undeclared(tmp_path, files) == ["requests"]


def test_what_a_library_works_without_is_only_info(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "tide"\n',
        "tide/__init__.py": "import scipy\ndef to_graph():\n    import networkx\n",
        "docs/conf.py": "import sphinx, yaml\n",
    }
    found = scan(repository(tmp_path, files), select=("RC211",)).findings
    assert {each.values["package"]: each.severity for each in found} == {
        "scipy": "warning",
        "networkx": "info",
        "pyyaml": "info",
    }


def test_only_yaml_is_taken_for_an_environment_file(tmp_path):
    files = {"requirements.txt": "click\n", "notes.toml": "sample = '''\ndependencies:\n  - python=3.8\n'''\n"}
    report = scan(repository(tmp_path, files), select=("RC011", "RC211"))
    assert (report.findings, report.gaps) == ((), ())


def test_a_fork_and_a_tools_own_hook_raise_no_warning(tmp_path):
    files = {
        "requirements.txt": "docopt-ng\n",
        "a.py": "import docopt\nimport yaml\n",
        "hooks/hook-tides.py": "import PyInstaller\n",
    }
    found = scan(repository(tmp_path, files), select=("RC211",)).findings
    assert [finding.values["package"] for finding in found if finding.severity == "warning"] == ["pyyaml"]


def test_an_import_that_the_project_works_without_is_only_info(tmp_path):
    files = {
        "requirements.txt": "six\n",
        "a.py": "import yaml\n\n\ndef convert():\n    import lmdb\n",
        "colabs/plot.ipynb": notebook("import seaborn"),
    }
    found = scan(repository(tmp_path, files), select=("RC211",)).findings
    assert {each.values["module"]: each.severity for each in found} == {
        "yaml": "warning",
        "lmdb": "info",
        "seaborn": "info",
    }


def test_an_ignored_folder_that_cython_fills_is_no_lost_source(tmp_path):
    files = {".gitignore": "align/align\n", "align/__init__.py": "from .align.core import path\n", "align/core.pyx": ""}
    assert scan(repository(tmp_path, files), select=("RC141",)).findings == ()


def test_a_folder_that_the_search_excludes_needs_no_init_below(tmp_path):
    files = {
        "setup.py": 'from setuptools import *\nsetup(packages=find_packages(exclude=["examples"]))\n',
        "examples/__init__.py": "",
        "examples/run.py": "from examples.configs.small import RATE\n",
        "examples/configs/small.py": "",
    }
    assert scan(repository(tmp_path, files), select=("RC151",)).findings == ()


def test_a_module_that_a_library_loads_with_a_fallback_may_need_more(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "tides"\ndependencies = ["six"]\n',
        "tides/__init__.py": "from . import core\n\ntry:\n    from . import _fast\nexcept ImportError:\n    pass\n",
        "tides/core.py": "import yaml\n",
        "tides/_fast.py": "import greenlet\n",
    }
    found = scan(repository(tmp_path, files), select=("RC211",)).findings
    assert {each.values["module"]: each.severity for each in found} == {"yaml": "warning", "greenlet": "info"}
