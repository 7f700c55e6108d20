"""Ways of saving a file that its real consumer rejects. The text was still decoded, so its other facts stand."""

from __future__ import annotations

import re
from collections.abc import Iterator

from reproof.model.facts.common import ParseError
from reproof.model.text import Source, Span


def rejected_encoding(source: Source, syntax: str, *, allows_mark: bool = False) -> Iterator[ParseError]:
    """For a format that must be UTF-8."""
    if source.encoding.startswith(("utf-16", "utf-32")):
        detail = f"it is saved as {source.encoding[:6].upper()}, and must be UTF-8"
        yield ParseError(Span.start_of(source.path), syntax, detail)
    elif source.mark and not allows_mark:
        yield ParseError(Span.start_of(source.path), syntax, "it starts with a byte order mark, which pip rejects")
    elif source.encoding != "utf-8" and (found := re.search(r"[^\x00-\x7f]", source.text)):
        yield ParseError(source.span(*found.span()), syntax, f"'{found[0]}' is not saved as UTF-8")


def rejected_toml(source: Source, *, allows_mark: bool = True) -> Iterator[ParseError]:
    yield from rejected_encoding(source, "TOML", allows_mark=allows_mark)
    if source.encoding == "utf-8" and (found := re.search(rb"\r(?!\n)", source.data)):
        line = source.data.count(b"\n", 0, found.start()) + 1
        at = source.span(source.offset(line), source.offset(line + 1) - 1)
        yield ParseError(at, "TOML", "this line ends in a lone CR, and must end in LF or CRLF")


def rejected_yaml(source: Source) -> Iterator[ParseError]:
    """YAML may be any form of Unicode."""
    if not source.encoding.startswith("utf"):
        yield from rejected_encoding(source, "YAML")
