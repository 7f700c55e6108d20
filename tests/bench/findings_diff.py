"""Shows how the findings on a folder of checkouts differ between two revisions of reproof.

    python -m tests.bench.findings_diff CHECKOUTS OLD [NEW] [--profile artifact]

NEW defaults to the working tree. Both revisions run with the libraries of the current environment.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def source_at(revision, scratch):
    if revision is None:
        return REPOSITORY / "server"
    archive = subprocess.run(["git", "archive", revision, "server"], cwd=REPOSITORY, stdout=subprocess.PIPE, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(scratch, filter="data")
    return scratch / "server"


def findings(source, checkout, state, flags):
    """One line for each finding and coverage gap, by its code."""
    environment = os.environ | {"PYTHONPATH": str(source), "REPROOF_STATE_DIR": str(state)}
    command = [sys.executable, "-P", "-m", "reproof", "scan", checkout, "--format", "json", *flags]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{checkout.name}: {done.stderr.strip()}")
    report = json.loads(done.stdout)
    lines = [
        (f["id"], f"{f['severity']} {f['file']}:{f['line']}:{f['column']} {f['message']}") for f in report["findings"]
    ]
    return Counter(lines + [("gap", f"{gap['path']} {gap['reason']}") for gap in report["coverage"]["gaps"]])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("old")
    parser.add_argument("new", nargs="?")
    arguments, flags = parser.parse_known_args()
    checkouts = sorted(path for path in arguments.checkouts.iterdir() if path.is_dir())
    totals = Counter()
    with tempfile.TemporaryDirectory() as folder:
        sources = [source_at(getattr(arguments, side), Path(folder, side)) for side in ("old", "new")]
        for checkout in checkouts:
            old, new = (findings(source, checkout, Path(folder, "state"), flags) for source in sources)
            changes = [(*line, "-") for line in (old - new).elements()] + [
                (*line, "+") for line in (new - old).elements()
            ]
            print(f"{checkout.name}: {old.total()} before, {new.total()} after")
            for code, text, sign in sorted(changes):
                totals[code, sign] += 1
                print(f"  {sign} {code} {text}")
    print(f"\n{totals.total()} changes in {len(checkouts)} checkouts")
    for code in sorted({code for code, _ in totals}):
        print(f"  {code}: +{totals[code, '+']} -{totals[code, '-']}")


if __name__ == "__main__":
    main()
