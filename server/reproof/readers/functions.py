"""The fingerprint of every function in a module or notebook, for `reproof reuse`."""

from __future__ import annotations

from collections.abc import Iterator

from reproof.model.facts.common import Gap, Suppression
from reproof.model.facts.reuse import Fingerprint
from reproof.model.text import Source, Text
from reproof.readers import suppressions, syntax_check
from reproof.reuse import lexer
from reproof.reuse.fingerprints import fingerprint
from reproof.reuse.normal_form import form_of

_DEEPEST = 8


def read(source: Source) -> Iterator[Fingerprint | Suppression | Gap]:
    for code in lexer.code_of(source):
        blank = lexer.blanked(code.text)
        is_suspect = lexer.looks_damaged(blank)
        for found in lexer.definitions(blank):
            # Each level of nesting is read once more, and the function around it stands for what lies deeper.
            if len(found.owners) >= _DEEPEST:
                continue
            form = form_of(code.text, found.start, found.limit)
            at = code.span(found.name_start, found.name_start + len(found.name))
            if form is None:
                is_suspect = True
            elif taken := fingerprint(form, at, found.start, found.limit):
                yield taken
        if is_suspect:
            yield from syntax_check.gaps(code)
    if "reproof:" in source.text:
        yield from (_past_decorators(comment, source) for comment in suppressions.read(source))


def _past_decorators(comment: Suppression, source: Text) -> Suppression:
    """A comment above a function's decorators is about the function."""
    cell = comment.at.cell
    code = next(code for code in lexer.code_of(source) if not cell or lexer.cell_number(code) == cell.number)
    if not code.line(comment.last).lstrip().startswith("@"):
        return comment
    return comment._replace(last=code.position(lexer.next_definition(code.text, code.offset(comment.last)))[0])
