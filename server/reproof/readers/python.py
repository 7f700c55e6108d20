"""Python source."""

from __future__ import annotations

from collections.abc import Iterator

from reproof.model.facts.common import Fact
from reproof.model.text import Source
from reproof.readers.code.imports import read_imports
from reproof.syntax.skim import Skim


def read(source: Source) -> Iterator[Fact]:
    yield read_imports(source, Skim(source.text))
