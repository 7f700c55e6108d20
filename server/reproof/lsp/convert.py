"""From the worker's plain values to the protocol's types."""

from __future__ import annotations

from collections.abc import Callable

from lsprotocol import types

from reproof.lsp.positions import Range
from reproof.lsp.worker.messages import Mark, Place

Locate = Callable[[Place], tuple[str, Range]]

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
    "hint": types.DiagnosticSeverity.Hint,
}


def from_lsp(where: types.Range) -> Range:
    return Range((where.start.line, where.start.character), (where.end.line, where.end.character))


def to_lsp(where: Range) -> types.Range:
    start, end = (types.Position(line=line, character=character) for line, character in where)
    return types.Range(start=start, end=end)


def diagnostic(mark: Mark, locate: Locate) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(location=types.Location(uri=uri, range=to_lsp(where)), message=label)
        for label, place in mark.related
        for uri, where in [locate(place)]
    ]
    return types.Diagnostic(
        range=to_lsp(locate(mark.place)[1]),
        message=mark.message,
        severity=_SEVERITIES[mark.severity],
        code=mark.code,
        source="reproof",
        related_information=related or None,
        data={"fingerprint": mark.fingerprint} if mark.fingerprint else None,
    )
