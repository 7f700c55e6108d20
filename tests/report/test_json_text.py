"""Reports are written faster than `json.dumps` does it, and to the same bytes."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from reproof.report.json_text import indented

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)
DOCUMENTS = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=15,
)


@given(DOCUMENTS)
@example({"rows": [{"a": "},\n      {"}, {"a": {}, "b": []}, {}, {"a": [1]}, {"a": 1}, {"b": None}, 0]})
def test_the_text_is_that_of_the_standard_library(document):
    assert indented(document) == json.dumps(document, indent=2)
