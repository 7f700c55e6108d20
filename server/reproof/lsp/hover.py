"""Hover, answered from the last scan's marks."""

from __future__ import annotations

import re

from lsprotocol import types

from reproof.lsp import convert
from reproof.lsp.editor import Editor
from reproof.lsp.positions import Range
from reproof.lsp.worker.messages import Mark
from reproof.report.escaping import for_markdown

MOST_CARDS = 5

_PLACES = re.compile(r"\n(?:\n- \[.*)+(?:\n- and \d+ more)?")
_MARKUP = re.compile(
    r"^(?P<fence>`{3,})\w*\n(?P<code>.*?)\n(?P=fence)$|(?P<span>`[^`\n]+`)|\\(?P<escaped>.)|\*\*|\[|\]\(<[^>]*>\)",
    re.MULTILINE | re.DOTALL,
)


def at(editor: Editor, uri: str, position: types.Position) -> types.Hover | None:
    point = Range((position.line, position.character), (position.line, position.character))
    own = editor.folders.marks_at(uri, point)
    # A promise's own card already lists the findings that cite it.
    is_promise = any(mark.related and not mark.fingerprint for mark, _ in own)
    cited = [] if is_promise else editor.folders.marks_citing(uri, point)
    if not own and not cited:
        return None
    cards = [_without_places(mark.hover) if editor.shows_messages else _with_message(mark) for mark, _ in own]
    cards += [_with_message(mark) for mark, _ in cited if all(mark is not other for other, _ in own)]
    cards = list(dict.fromkeys(cards))
    if len(cards) > MOST_CARDS:
        cards[MOST_CARDS:] = [f"And {len(cards) - MOST_CARDS} more."]
    contents = types.MarkupContent(kind=types.MarkupKind.Markdown, value="\n\n---\n\n".join(cards))
    formats = editor.window.capability("text_document.hover.content_format")
    if formats and types.MarkupKind.Markdown not in formats:
        contents = types.MarkupContent(kind=types.MarkupKind.PlainText, value=_plain(contents.value))
    return types.Hover(contents=contents, range=convert.to_lsp((own or cited)[0][1]))


def _with_message(mark: Mark) -> str:
    """A card leaves the message out, since VS Code shows it above. Elsewhere it goes under the title."""
    title, _, rest = mark.hover.partition("\n\n")
    return "\n\n".join([title, for_markdown(mark.message), rest]) if mark.fingerprint else mark.hover


def _without_places(card: str) -> str:
    """VS Code lists a diagnostic's related places above the card too."""
    return _PLACES.sub("", card, count=1)


def _plain(card: str) -> str:
    """Takes off the little Markdown that cards use. A link leaves its text, which names the file and line."""
    return _MARKUP.sub(lambda found: found["code"] or found["span"] or found["escaped"] or "", card)
