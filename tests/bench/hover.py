"""Does the server answer while it scans? Times hover over real stdio during a cold scan, and again once idle.

    python -m tests.bench.hover PROJECT [--saves 2000]

With --saves, it goes on to edit and save the README of a copy that many times, and prints memory and idle CPU time.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from reproof.lsp import uris
from tests.bench.stdio_client import STATUS, Client

PAUSE = 0.005
IDLE_SECONDS = 5


def target(client):
    """Where a diagnostic is, so that hover has a card to give, or any place while there is none."""
    for uri, diagnostics in client.diagnostics.items():
        if diagnostics:
            start = diagnostics[0]["range"]["start"]
            return uris.path_of(uri), start["line"], start["character"]
    return "README.md", 0, 0


def timed_hover(client):
    place = target(client)
    started = time.perf_counter()
    answer = client.hover(*place)
    time.sleep(PAUSE)
    return (answer.at - started) * 1000, answer.body["result"] is not None


def describe(name, samples):
    delays = sorted(delay for delay, _ in samples)
    median, p95, worst = statistics.median(delays), delays[int(0.95 * len(delays))], delays[-1]
    print(f"{name}: {len(delays)} hovers, {sum(has_card for _, has_card in samples)} with a card")
    print(f"  median {median:.1f} ms, p95 {p95:.1f} ms, worst {worst:.1f} ms")


def hover_during_cold_scan(root):
    with tempfile.TemporaryDirectory() as state, Client(root, env={"REPROOF_STATE_DIR": state}) as client:
        client.wait_for(lambda body: body.get("method") == STATUS)
        during = []
        while client.status["scanning"]:
            during.append(timed_hover(client))
        return during, [timed_hover(client) for _ in range(50)]


def endure(root, saves):
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(root, Path(scratch, "project"), symlinks=True)
        readme = min(copy.glob("README*")).name
        text = (copy / readme).read_text(encoding="utf-8")
        with Client(copy, env={"REPROOF_STATE_DIR": str(Path(scratch, "state"))}) as client:
            client.wait_until_idle()
            client.open(readme)
            for number in range(1, saves + 1):
                client.save(readme, f"{text}\nRun ``python absent_{number}.py`` first.\n")
                client.wait_until_idle()
                if number == 10 or number % max(1, saves // 4) == 0:
                    print(f"after {number} saves: {client.resident_megabytes():.1f} MB in server and worker")
            time.sleep(1)
            before = client.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            print(f"idle for {IDLE_SECONDS} s: {(client.cpu_seconds() - before) * 1000:.1f} ms of CPU time")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--saves", type=int, default=0)
    arguments = parser.parse_args()
    runs = [hover_during_cold_scan(arguments.project) for _ in range(arguments.runs)]
    describe("during a cold scan", [sample for during, _ in runs for sample in during])
    describe("when idle", [sample for _, idle in runs for sample in idle])
    if arguments.saves:
        endure(arguments.project, arguments.saves)


if __name__ == "__main__":
    main()
