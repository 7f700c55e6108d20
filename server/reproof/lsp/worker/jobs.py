"""What the worker does for each job. It keeps one scanner for each open folder."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from reproof.catalog.index import Catalog, built_in
from reproof.engine.result import Report
from reproof.engine.scanner import Scanner
from reproof.lsp.worker import buffers, fixing, messages
from reproof.lsp.worker.marks import Marks
from reproof.lsp.worker.messages import Folder, Job, Page, Progress, Update
from reproof.report import card

PROGRESS_INTERVAL = 0.1


class _Project(NamedTuple):
    scanner: Scanner
    marks: Marks


class Jobs:
    def __init__(self, send: Callable[[Progress | Update], None]) -> None:
        self._send = send
        self._projects: dict[str, _Project] = {}
        self._last_progress = 0.0

    def run(self, job: Job) -> object:
        match job:
            case messages.Scan():
                return self._scan(job)
            case messages.ApplyFix():
                return fixing.apply(self._project(job.folder).scanner, job)
            case messages.RollBack():
                return fixing.roll_back(job)
            case messages.FindDuplicates():
                from reproof.lsp.worker.duplicates import find

                return find(self._project(job.folder).scanner, job)
            case messages.Explain():
                rule = self._catalog(job.folder)[job.rule]
                return Page(f"{rule.code}.md", card.rule_card(rule))
            case messages.ListRules():
                rules = self._catalog(job.folder).rules
                return [{"code": rule.code, "name": rule.name, "title": rule.title} for rule in rules]
            case messages.WriteReport():
                return self._report(job.folder)
            case messages.Forget():
                self._projects.pop(job.root, None)
                gc.unfreeze()
                return None

    def tidy_up(self) -> None:
        """Work that can wait until the answer is on its way."""
        for project in self._projects.values():
            project.scanner.readings.flush()

    def _project(self, folder: Folder) -> _Project:
        if folder.root not in self._projects:
            self._projects[folder.root] = _Project(Scanner(folder.root), Marks(folder))
        return self._projects[folder.root]

    def _catalog(self, folder: Folder | None) -> Catalog:
        return self._project(folder).scanner.settings(folder.overrides).catalog if folder else built_in()

    def _scan(self, job: messages.Scan) -> Update:
        try:
            with _collector_paused(freeze=job.folder.root not in self._projects):
                return self._update(self._project(job.folder), job)
        except Exception:
            # The server drops its marks when a scan fails, so the next one must send them all.
            self._projects.pop(job.folder.root, None)
            raise

    def _update(self, project: _Project, job: messages.Scan) -> Update:
        unsaved = buffers.unsaved(project.scanner.root, job.buffers)
        overlay = {path: data for path, data in unsaved.items() if data is not None}

        def early(report: Report) -> None:
            self._send(project.marks.update(report, overlay, {}))

        report = project.scanner.scan(
            job.folder.overrides,
            overlay,
            flush=False,
            progress=self._progress,
            early=early if job.wants_early_look else None,
        )
        update = project.marks.update(report, overlay, fixing.offers(report, overlay), job.pinned)
        return update._replace(saved=frozenset(job.buffers.keys() - unsaved.keys()))

    def _progress(self, done: int, total: int) -> None:
        if (now := time.monotonic()) - self._last_progress > PROGRESS_INTERVAL:
            self._last_progress = now
            self._send(Progress(done, total))

    def _report(self, folder: Folder) -> Page:
        from reproof.report.markdown import report_markdown

        report = self._project(folder).scanner.scan(folder.overrides, git_status=True, progress=self._progress)
        return Page("report.md", report_markdown(report))


@contextmanager
def _collector_paused(*, freeze: bool) -> Iterator[None]:
    """Collecting during a scan only delays the answer. Freezing a first scan's facts keeps later collections short."""
    gc.disable()
    try:
        yield
    finally:
        if freeze:
            gc.freeze()
        gc.enable()
