"""Times `reproof reproduce` against reprocheck's on projects that both can install.

    python tests/bench/reproduce.py --peer PATH/TO/reprocheck [PROJECT...]

With no project it makes a small setuptools package with two dependencies. Both tools reach the package index.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAMPLE = {
    "README.md": "# sample\n",
    "sample/__init__.py": "import attrs\nimport six\n",
    "pyproject.toml": """
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "sample"
version = "1.0"
requires-python = ">=3.11"
dependencies = ["attrs", "six"]
""",
}


def sample_project(folder):
    for name, text in SAMPLE.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def seconds_for(tool, project, scratch):
    """The wall time of one run, which must have installed the project and imported any module that it tried."""
    report = scratch / "report.json"
    report.unlink(missing_ok=True)
    command = [*tool, "reproduce", project, "--network", "--runtime-checks", "--json", report]
    state = dict.fromkeys(("REPROOF_STATE_DIR", "REPROCHECK_STATE_DIR"), tempfile.mkdtemp(dir=scratch))
    started = time.perf_counter()
    subprocess.run(command, env=os.environ | state, stdout=subprocess.DEVNULL, check=False)
    seconds = time.perf_counter() - started
    reproduction = json.loads(report.read_text())["reproduction"]
    imports = reproduction["runtime_checks"]["imports"]
    if not reproduction["installation"]["success"] or not all(check["imported"] for check in imports):
        raise SystemExit(f"{tool[-1]} did not reproduce {project}")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("projects", nargs="*", type=Path)
    parser.add_argument("--peer", required=True, help="the reprocheck program")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    tools = [[sys.executable, "-P", "-m", "reproof"], [arguments.peer]]
    print(f"{'project':<16}{'reproof':>10}{'reprocheck':>12}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for project in arguments.projects or [sample_project(scratch / "sample")]:
            rounds = [[seconds_for(tool, project, scratch) for tool in tools] for _ in range(arguments.rounds)]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            print(f"{project.name:<16}{ours:>8.1f} s{theirs:>10.1f} s{ours / theirs:>8.2f}")


if __name__ == "__main__":
    main()
