"""How each format writes a comment."""

from __future__ import annotations

import re

from reproof.model import paths


def comment_style(path: str) -> tuple[str, str] | None:
    """What opens and closes a comment in a file, or in a cell of a notebook. None where there are no comments."""
    name = paths.name_of(path).lower()
    if name.endswith((".md", ".markdown", ".mdown", ".mdx")):
        return "<!-- ", " -->"
    if name.endswith(".rst"):
        return ".. ", ""
    if name.endswith(".json") or name in ("pipfile.lock", "runtime.txt"):
        return None
    return "# ", ""


def suppression_line(path: str, text: str, line: int, code: str) -> tuple[int, str] | None:
    """Where to insert a comment that ignores a finding on `line`: the line that it goes above, and its text."""
    style = comment_style(path)
    lines = text.split("\n")
    if style is None or not 1 <= line <= len(lines):
        return None
    # A comment would cut a continued line short, so it goes above the first of them.
    while line > 1 and lines[line - 2].rstrip("\r").endswith("\\"):
        line -= 1
    indent = re.split(r"\S", lines[line - 1].rstrip("\r"), maxsplit=1)[0]
    if style[0] != "# " and is_in_code_block(path, lines, line):
        style = "# ", ""
    # In reST a comment runs on until a blank line.
    after = "\n" if style[0] == ".. " else ""
    return line, f"{indent}{style[0]}reproof: ignore[{code}]{style[1]}\n{after}"


def is_in_code_block(path: str, lines: list[str], line: int) -> bool:
    if path.lower().endswith(".rst"):
        return lines[line - 1][:1] in (" ", "\t")
    fences = sum(text.lstrip().startswith(("```", "~~~")) for text in lines[: line - 1])
    return fences % 2 == 1 or lines[line - 1].startswith(("    ", "\t"))
