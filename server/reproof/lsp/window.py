"""What the user sees apart from diagnostics: messages, pages and progress."""

from __future__ import annotations

import asyncio
import contextlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import AsyncIterator, Callable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from reproof.lsp import uris
from reproof.lsp.worker.messages import Page, Progress
from reproof.model.errors import cause_of
from reproof.report.escaping import visible

# Work that ends sooner would only make the editor flicker.
PROGRESS_DELAY = 0.3


class Window:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._said: set[str] = set()
        self._cancellers: dict[types.ProgressToken, Callable[[], object]] = {}
        self._pages: str | None = None
        self.takes_text = False
        """Whether the editor asked for `reproof/showText`."""

    def supports(self, capability: str) -> bool:
        return bool(self.capability(capability))

    def capability(self, path: str) -> Any:
        """What the editor declared at that dotted path, or None."""
        found: object = self._server.client_capabilities
        for name in path.split("."):
            found = getattr(found, name, None)
        return found

    def say(self, text: str, kind: types.MessageType = types.MessageType.Info) -> None:
        # VS Code turns [text](address) in a message into a link, and a file's name may have that shape.
        message = "reproof: " + visible(text).replace("](", "] (")
        self._server.window_show_message(types.ShowMessageParams(type=kind, message=message))

    def warn_once(self, text: str, *, topic: str | None = None) -> None:
        if (topic or text) not in self._said:
            self._said.add(topic or text)
            self.say(text, types.MessageType.Warning)

    async def show(self, page: Page) -> None:
        """As a read-only page where the editor has those, else as a temporary file that it or the user opens."""
        name = re.sub(r"[^\w.-]", "-", page.name)
        if self.takes_text:
            self._server.protocol.notify("reproof/showText", {"name": name, "text": page.text})
            return
        try:
            path = self._store(name, page.text)
        except OSError as error:
            self.say(f"{name} could not be stored to show it: {cause_of(error)}", types.MessageType.Error)
            return
        if self.supports("window.show_document.support"):
            with contextlib.suppress(JsonRpcException):
                params = types.ShowDocumentParams(uri=uris.uri_of(path), take_focus=True)
                answer: object = await self._server.window_show_document_async(params)
                if isinstance(answer, dict) and answer.get("success"):
                    return
        self.say(f"open {path}")

    def _store(self, name: str, text: str) -> str:
        self._pages = self._pages or tempfile.mkdtemp(prefix="reproof-")
        path = os.path.join(self._pages, name)
        with open(path, "w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
        return path

    def close(self) -> None:
        if self._pages:
            shutil.rmtree(self._pages, ignore_errors=True)

    @contextlib.asynccontextmanager
    async def progress(self, title: str, cancel: Callable[[], object]) -> AsyncIterator[Callable[[Progress], None]]:
        """Shows a bar while the block runs, if it runs for long, and gives a function that moves it."""
        token, has_begun, percentage = str(uuid.uuid4()), False, 0

        async def begin() -> None:
            nonlocal has_begun
            await asyncio.sleep(PROGRESS_DELAY)
            if self.supports("window.work_done_progress"):
                with contextlib.suppress(JsonRpcException):
                    params = types.WorkDoneProgressCreateParams(token=token)
                    await self._server.window_work_done_progress_create_async(params)
                    send(types.WorkDoneProgressBegin(title=title, cancellable=True, percentage=0))
                    has_begun = True

        def send(value: object) -> None:
            self._server.progress(types.ProgressParams(token=token, value=value))

        def report(step: Progress) -> None:
            nonlocal percentage
            if has_begun and step.total:
                # A scan reads in rounds that each count from 0, but LSP wants a percentage that only rises.
                percentage = max(percentage, 100 * step.done // step.total)
                send(types.WorkDoneProgressReport(message=f"{step.done} of {step.total} files", percentage=percentage))

        self._cancellers[token] = cancel
        beginning = asyncio.create_task(begin())
        try:
            yield report
        finally:
            beginning.cancel()
            del self._cancellers[token]
            if has_begun:
                send(types.WorkDoneProgressEnd())

    def cancel(self, token: types.ProgressToken) -> None:
        if cancel := self._cancellers.get(token):
            cancel()
