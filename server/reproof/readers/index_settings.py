"""Whether a text gives pip or uv another index for all that they install: in a variable, or with `pip config`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from reproof.model.facts.dependencies import IndexSetting
from reproof.model.text import Source


def read(source: Source) -> Iterator[IndexSetting]:
    variable = r"(?:PIP|UV)_(?:EXTRA_|DEFAULT_)?(?:INDEX(?:_URL)?|FIND_LINKS)\b"
    if re.search(rf"{variable}|config set \w+\.(?:(?:extra-)?index-url|find-links)", source.text):
        yield IndexSetting(source.path)
