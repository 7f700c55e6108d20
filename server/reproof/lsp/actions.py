"""The code actions at a place: SAFE fixes first, then a diff to review, ignoring, and the rule's page."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types

from reproof.lsp import convert
from reproof.lsp.editor import Editor
from reproof.lsp.positions import Range, lines_of
from reproof.lsp.worker.messages import SETTINGS_CODE, Fix, Mark
from reproof.syntax.comments import suppression_line


def at(editor: Editor, uri: str, where: Range) -> list[types.CodeAction]:
    found = editor.folders.find(uri)
    if not found:
        return []
    session, path = found
    # With a bare cursor, anywhere on the line will do: in Neovim it usually rests at the line's start.
    marks = editor.folders.marks_at(uri, where) or editor.folders.marks_at(uri, where.whole_lines())
    # A comment cannot go into the JSON of a notebook that is open as text.
    is_json = path.lower().endswith(".ipynb") and not editor.documents.find_cell(uri)
    text = None if is_json else editor.documents.text_of(uri)
    actions: dict[tuple[str, str], types.CodeAction] = {}
    for mark, shown in marks:
        diagnostics = [convert.diagnostic(mark, lambda place: editor.folders.locate(session, place))]
        for key, action in _for_mark(mark, shown, uri, session.folder.uri, text):
            action.kind, action.diagnostics = types.CodeActionKind.QuickFix, diagnostics
            actions.setdefault((action.title, key), action)
    return sorted(actions.values(), key=lambda action: not action.is_preferred)


def _for_mark(
    mark: Mark, shown: Range, uri: str, folder_uri: str, text: str | None
) -> Iterator[tuple[str, types.CodeAction]]:
    """Each action, with what tells it from another of the same title."""
    if mark.fix:
        yield mark.fix.id, _fix_action(mark.fix, folder_uri)
    if mark.fingerprint and text is not None and (edit := _ignoring(mark, shown, text)):
        title = f"Ignore {mark.code} here with a comment"
        yield str(shown.start[0]), types.CodeAction(title=title, edit=types.WorkspaceEdit(changes={uri: [edit]}))
    if mark.code != SETTINGS_CODE:
        yield "", _with_command(f"Explain {mark.code}", "reproof.explain", mark.code, folder_uri)


def _fix_action(fix: Fix, folder_uri: str) -> types.CodeAction:
    argument = {
        "folder": folder_uri,
        "id": fix.id,
        "path": fix.path,
        "before_sha256": fix.before_sha256,
        "after_sha256": fix.after_sha256,
    }
    if not fix.is_safe:
        return _with_command(f"Show the diff to review: {fix.title}", "reproof.showDiff", argument)
    action = _with_command(fix.title, "reproof.applyFix", argument)
    action.is_preferred = True
    return action


def _with_command(title: str, command: str, *arguments: object) -> types.CodeAction:
    return types.CodeAction(title=title, command=types.Command(title=title, command=command, arguments=list(arguments)))


def _ignoring(mark: Mark, shown: Range, text: str) -> types.TextEdit | None:
    found = suppression_line(mark.place.path, "\n".join(lines_of(text)), shown.start[0] + 1, mark.code)
    if found is None:
        return None
    line, comment = found
    start = (line - 1, 0)
    new_text = comment.replace("\n", "\r\n") if "\r\n" in text else comment
    return types.TextEdit(range=convert.to_lsp(Range(start, start)), new_text=new_text)
