"""`prove` on every claim case, against what was measured by running it."""

import pytest

from tests.run.helpers import prove
from tests.support import CASES, load_case, write_case


@pytest.mark.parametrize("path", sorted((CASES / "claims").glob("*.toml")), ids=lambda path: path.stem)
def test_prove_finds_the_measured_source_and_the_cited_line(path, root):
    case = load_case(path)
    ran = prove(write_case(case, root))

    is_steady = case["varies_with"] == "nothing"
    assert ran.report["varies_with"] == ([] if is_steady else [case["varies_with"]])
    assert ran.report["experiment"]["problem"] is None
    assert bool(ran.confirmed) != is_steady
    assert (ran.status == 2) != is_steady
    for entry in case.get("fires", []):
        rule, _, places = entry.partition(" ")
        if rule == "documented-deterministic-false":
            assert set(ran.confirmed) & set(places.split("|"))
            assert set(ran.verdicts.values()) == {"confirmed"}
