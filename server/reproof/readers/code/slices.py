"""The lines that a value can come from. A long script that only saves a file need not be parsed whole to name it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

from reproof.model.patterns import regex
from reproof.readers.python_tokens import INLINE, Logical, logical_lines
from reproof.syntax.skim import occurrences

# These two find all that they should, and some more.
_VARIABLE = regex(r"""(?<![\w.])[^\W\d]\w*+(?![("'])""")
_BARE_NAME = regex(r"""(?<![\w.])(\w++)(?![.(\["'])[\s\\]*+([:=]?)""")
_BINDERS = ("def", "async", "with", "global", "except")
_CLAUSES = ("else", "elif", "except", "finally", "case")
_MOST_NAMES = 50


def lines_behind(text: str, calls: Iterable[int], values: Iterable[int]) -> list[tuple[int, int]] | None:
    """The lines with some calls, those that may bind a variable in `values`, and the headers above them all.

    `values` are the offsets where arguments of the calls start. None if it is as well to parse everything.
    """
    lines = [*logical_lines(text)]
    indents, starts, codes = zip(*lines, strict=True) if lines else ((INLINE,), (), ())
    if INLINE in indents:
        return None
    kept = {bisect_right(starts, at) - 1 for at in calls}
    pending: list[str] = []
    for at in values:
        _, start, code = lines[bisect_right(starts, at) - 1]
        pending += _VARIABLE.findall(code, at - start, code.rfind(")"))
    followed: set[str] = set()
    while pending and len(followed) < _MOST_NAMES:
        if (name := pending.pop()) not in followed:
            followed.add(name)
            for number in [number for number, code in enumerate(codes) if name in code]:
                may_bind, may_assign = _bearing(codes[number], name)
                kept.update([number] if may_bind else ())
                pending += _VARIABLE.findall(codes[number]) if may_assign else ()
    return None if pending else [_range_of(text, line) for line in _with_headers(lines, kept)]


def _bearing(code: str, name: str) -> tuple[bool, bool]:
    """Whether a line may bind a name, and whether it may do so with a plain assignment."""
    may_bind = False
    for at in occurrences(code, name):
        if (found := _BARE_NAME.match(code, at)) and found[1] == name:
            equals = code.find("=", at)
            is_target = code.count("(", 0, equals) <= code.count(")", 0, equals) if equals >= 0 else found[2] == ":"
            if is_target and found[2]:
                return True, True
            may_bind |= is_target or code.startswith(_BINDERS) or "for" in code or ":=" in code or "lambda" in code
    return may_bind, False


def _with_headers(lines: list[Logical], kept: set[int]) -> list[Logical]:
    found = []
    # The next line up that is indented by less than one of these is needed: a header, or the clause before another.
    wanted: list[int] = []
    for number in reversed(range(len(lines))):
        indent, _, code = lines[number]
        is_header = bool(wanted) and indent < wanted[-1]
        # A `try` is not valid without its handler.
        if is_header or number in kept or code.startswith(("except", "finally")):
            found.append(lines[number])
            while wanted and indent < wanted[-1]:
                wanted.pop()
            wanted.append(indent + code.startswith(_CLAUSES))
    return found[::-1]


def _range_of(text: str, line: Logical) -> tuple[int, int]:
    _, start, code = line
    return text.rfind("\n", 0, start) + 1, text.find("\n", start + len(code)) + 1 or len(text)
