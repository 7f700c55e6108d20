"""Python by regular expression, which is several times faster than a syntax tree and takes any version of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from reproof.model.text import Text

STRING = (
    r'"""[^"\\]*+(?:(?:\\[\s\S]|"(?!""))[^"\\]*+)*+(?:"""|\\?\Z)'
    r"|'''[^'\\]*+(?:(?:\\[\s\S]|'(?!''))[^'\\]*+)*+(?:'''|\\?\Z)"
    r'|"[^"\\\n]*+(?:\\[\s\S][^"\\\n]*+)*+"?'
    r"|'[^'\\\n]*+(?:\\[\s\S][^'\\\n]*+)*+'?"
)
"""A string without its prefix. One that is never closed matches too, so that no text is searched twice."""

NUMBER = r"0[xXoObB]\w+|(?:\d[\d_]*+\.?[\d_]*+|\.\d[\d_]*+)(?:[eE][-+]?\d[\d_]*+)?[jJ]?"

_STRING_OR_COMMENT = re.compile(rf"#[^\n]*|{STRING}")
_DEFINITION = re.compile(r"\n\f?([ \t]*+)(?:(?:async[ \t]+)?(def)|class)[ \t]+(\w+)")


class Definition(NamedTuple):
    """A function. It ends at `limit` or before, and `owners` are the classes and functions around it."""

    start: int
    limit: int
    name_start: int
    name: str
    owners: tuple[str, ...]


def code_of(source: Text) -> list[Text]:
    """The Python in a file: all of a module, or each code cell of a notebook."""
    if not source.path.lower().endswith(".ipynb"):
        return [source]
    from reproof.syntax import notebook

    return [cell.python() for cell in notebook.code_cells(source)]


def cell_number(code: Text) -> int | None:
    """Which cell a result of `code_of` is."""
    return getattr(getattr(code, "parent", None), "number", None)


def next_definition(code: str, offset: int) -> int:
    """The offset of the name in the next line that starts a `def` or `class`."""
    found = _DEFINITION.search(code, offset)
    return found.start(3) if found else offset


def blanked(code: str) -> str:
    """The code with spaces for its comments and strings. A string that is never closed leaves a `?`."""
    return _STRING_OR_COMMENT.sub(_blank, code)


def _blank(found: re.Match[str]) -> str:
    text = found[0]
    quote = text[0]
    is_closed = quote == "#" or (len(text) > 1 and text.endswith(quote * 3 if text.startswith(quote * 3) else quote))
    return (" " if is_closed else "?") * len(text)


def looks_damaged(blank: str) -> bool:
    """Whether blanked code has an open string, a bracket too many, or a character that Python has no use for."""
    return any(blank.count(pair[0]) != blank.count(pair[1]) for pair in ("()", "[]", "{}")) or any(
        character in blank for character in "?$`"
    )


def definitions(blank: str) -> Iterator[Definition]:
    """Every function in blanked code, inner ones first."""
    around: list[tuple[int, re.Match[str]]] = []

    def close(width: int, limit: int) -> Iterator[Definition]:
        while around and around[-1][0] >= width:
            found = around.pop()[1]
            if found[2]:
                owners = tuple(owner[3] for _, owner in around)
                yield Definition(found.start(), limit, found.start(3) - 1, found[3], owners)

    # With a line end put before the text, a match starts at the offset that its line has in the text itself.
    for found in _DEFINITION.finditer("\n" + blank):
        width = len(found[1].expandtabs())
        yield from close(width, found.start())
        around.append((width, found))
    yield from close(0, len(blank))
