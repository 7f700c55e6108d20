"""Functions to copy about, and short ways to read a reuse report."""

import json

from reproof.api import gather_reuse_report
from tests.support import write

SCALE = """\
def standardise(values, floor=0.001):
    mean = sum(values) / len(values)
    spread = max(max(values) - min(values), floor)
    if spread > 1000:
        raise ValueError("the values are too far apart")
    scaled = [(value - mean) / spread for value in values]
    return sorted(scaled, key=lambda each: abs(each))[:10]
"""
RENAMED = """\
def rescale(xs, least=0.001):
    centre = sum(xs) / len(xs)
    width = max(max(xs) - min(xs), least)
    if width > 1000:
        raise ValueError("the values are too far apart")
    out = [(x - centre) / width for x in xs]
    return sorted(out, key=lambda y: abs(y))[:10]
"""
EDITED = SCALE.replace("[:10]", "[:20]")
PARSE = """\
def parse_rows(text):
    rows = {}
    for line in text.splitlines():
        name, _, rest = line.partition("=")
        while rest.endswith(";"):
            rest = rest.removesuffix(";").strip()
        rows.setdefault(name.lower(), []).append(rest)
    return rows
"""
PARSE_EDITED = PARSE.replace(".lower()", ".upper()")
WALK = """\
def walk(graph, start):
    seen, waiting = {start}, [start]
    while waiting:
        node = waiting.pop()
        fresh = graph.neighbours(node) - seen
        seen |= fresh
        waiting.extend(fresh)
        yield node
"""


def reuse(root, files=None, *changed, **options):
    return gather_reuse_report(write(root, files or {}), changed_paths=changed, **options)


def groups(report):
    """Each finding's priority and the files of its copies."""
    return sorted(
        (finding["priority"], *sorted(place["file"] for place in (finding, *finding["related"])))
        for finding in report["findings"]
    )


def answer(report):
    keys = ("result_status", "completion_status", "evidence_complete", "duplicate_conclusion")
    return tuple(report[key] for key in keys)


def completions(report):
    return tuple(channel["completion"] for channel in report["channels"].values())


def stored(path):
    with open(path, "rb") as file:
        return json.load(file)
