"""Times `reproof reuse` side by side with jscpd, and measures its recall against an exhaustive comparison.

    npm install --prefix ~/peers jscpd
    python tests/bench/reuse.py CHECKOUT --jscpd ~/peers/node_modules/.bin/jscpd [--ten-copies]

It exits 1 when a figure misses its limit. It needs Linux, where /proc gives the memory of a whole process tree.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import reuse_recall

MIB = 1024 * 1024


class Cost(NamedTuple):
    wall: float
    cpu: float


def timed(command):
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode not in (0, 2):
            sys.exit(f"{command} exited with {process.returncode}")
        # A blocker exits 2 even from a run that was cut short, and such a run would look fast.
        if command[0] == sys.executable and not json.load(output)["evidence_complete"]:
            sys.exit(f"{command} did not complete")
    return cost


def peak_memory(command):
    """In MiB, over the whole process tree. Sampling takes time, so this is a run of its own."""

    def held(pid):
        with suppress(OSError, IndexError):
            own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) * 1024
            lists = Path(f"/proc/{pid}/task").glob("*/children")
            return own + sum(held(child) for each in lists for child in each.read_text().split())
        return 0

    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, held(process.pid))
            time.sleep(0.01)
    return peak / MIB


def reuse(root, *flags):
    options = ["--format", "json", "--soft-timeout", "3600", *flags]
    return [sys.executable, "-P", "-m", "reproof", "reuse", str(root), *options]


def cold(root, measure):
    shutil.rmtree(os.environ["REPROOF_STATE_DIR"], ignore_errors=True)
    return measure(reuse(root))


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def verdict(label, value, limit, *, at_least=False):
    holds = value >= limit if at_least else value <= limit
    print(f"  {label:<52}{value:>9.3f}  {'holds' if holds else 'MISSES'} {'>=' if at_least else '<='} {limit:g}")
    return holds


def side_by_side(arguments, folder):
    root, clock = arguments.checkout, attrgetter(arguments.clock)
    jscpd = [arguments.jscpd, str(root), "--format", "python", "--reporters", "silent"]
    changed = reuse(root, "--changed-path", arguments.changed_path)
    timed(changed)
    rounds = [(timed(jscpd), cold(root, timed), timed(changed)) for _ in range(arguments.runs)]
    peer, full, one = map(median, zip(*rounds, strict=True))
    memory = peak_memory(jscpd), cold(root, peak_memory), peak_memory(changed)
    print(f"{root.name}, medians of {arguments.runs} runs on {len(os.sched_getaffinity(0))} cores")
    labels = ("jscpd", "full scan, cold", "one changed path, warm")
    for label, cost, held in zip(labels, (peer, full, one), memory, strict=True):
        print(f"  {label:<28}{cost.wall:6.2f} s wall {cost.cpu:6.2f} s CPU {held:6.0f} MiB")
    yield verdict("full scan: time, as a share of jscpd's", clock(full) / clock(peer), 2)
    yield verdict("full scan: memory, as a share of jscpd's", memory[1] / memory[0], 0.5)
    yield verdict("one changed path: time, as a share of jscpd's", clock(one) / clock(peer), 0.25)
    if arguments.ten_copies:
        many = Path(folder, "ten")
        for number in range(10):
            shutil.copytree(root, many / f"copy{number}", symlinks=True, ignore=shutil.ignore_patterns(".git"))
        cost, held = cold(many, timed), cold(many, peak_memory)
        print(f"  {'ten copies, cold':<28}{cost.wall:6.2f} s wall {cost.cpu:6.2f} s CPU {held:6.0f} MiB")
        yield verdict("ten copies: time, as a multiple of one's", clock(cost) / clock(full), 12)
        yield verdict("ten copies: memory in GiB", held / 1024, 1)


def recall(checkout, folder):
    print(f"Recall on {checkout.name}: found, of the pairs that an exhaustive comparison finds")
    for kind, (planted, similar, found) in reuse_recall.measure(checkout, folder).items():
        label = f"{kind}: {found:,} of {similar:,}" + (f" ({planted} planted)" if planted else "")
        yield verdict(label, found / similar, 0.95, at_least=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--jscpd", help="the jscpd command; without it only recall is measured")
    parser.add_argument("--changed-path", default="astropy/units/core.py")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--clock", choices=Cost._fields, default="wall", help="cpu is steadier on a busy machine")
    parser.add_argument("--ten-copies", action="store_true")
    parser.add_argument("--no-recall", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # An installed reproof has its bytecode, so one in a checkout gets some too.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = os.path.join(folder, "bytecode")
        os.environ["REPROOF_STATE_DIR"] = os.path.join(folder, "state")
        verdicts = list(side_by_side(arguments, folder)) if arguments.jscpd else []
        verdicts += [] if arguments.no_recall else recall(arguments.checkout, folder)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
