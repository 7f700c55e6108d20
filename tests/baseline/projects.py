"""A project with something in every part of the report, which reprocheck can read too."""

import json

from tests.fixes.projects import run

FILES = {
    "pyproject.toml": """[build-system]
requires = ["setuptools>=61", "setuptools-scm"]
build-backend = "setuptools.build_meta"

[project]
name = "demo"
dynamic = ["version"]
requires-python = ">=3.11"
dependencies = [
    "Requests[socks]>=2; python_version > '3'",
    "numpy",
    "tool @ git+https://example.org/tool.git@main",
]

[project.optional-dependencies]
plot = ["matplotlib==3.9.0"]

[dependency-groups]
lint = ["ruff"]

[tool.ruff]

[tool.setuptools_scm]
""",
    "requirements.txt": "six==1.16.0\n-r other.txt\n",
    ".python-version": "3.10\n",
    ".gitignore": "*.log\n",
    "README.md": "# Demo\n\n```bash\npip install -r requirements.txt\npython run.py\n```\n",
    ".github/workflows/ci.yml": """on: push
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.9"
""",
    "src/demo/__init__.py": 'open("/home/ada/results.csv")\nopen("data/input.csv")\n',
    "tests/test_demo.py": "def test_demo():\n    pass\n",
}
UNNAMED = {name: text for name, text in FILES.items() if name != "pyproject.toml"}


def edit(root, path, old, new):
    text = (root / path).read_text()
    assert old in text
    (root / path).write_text(text.replace(old, new))


def scanned(root, output, *arguments):
    ran = run("scan", root, "--json", output, *arguments)
    assert ran.code == 0, ran.err
    return output


def rewritten(path, output, change):
    document = json.loads(path.read_text())
    change(document)
    output.write_text(json.dumps(document))
    return output


def compared(baseline, report):
    ran = run("baseline", "compare", baseline, report, "--format", "json")
    assert ran.code == 0, ran.err
    return ran.json


def codes(diff, kind):
    return sorted((change["current"] or change["previous"])["id"] for change in diff["findings"][kind])
