"""Hatch's build hook. It adds the table of compiled patterns for the Python that builds the package."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PatternsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        server = Path(self.root, "server")
        sys.path.insert(0, os.fspath(server))
        for path in sorted(server.glob("reproof/**/*.py")):
            if b"regex(" in path.read_bytes():
                # The few modules that need a library which the build lacks compile their patterns when they run.
                with suppress(ImportError):
                    import_module(".".join(path.relative_to(server).with_suffix("").parts).removesuffix(".__init__"))
        from reproof.model import pattern_table, patterns

        self._folder = TemporaryDirectory()
        table = Path(pattern_table.PATH if version == "editable" else Path(self._folder.name, pattern_table.NAME))
        table.write_bytes(pattern_table.table_of(patterns.written()))
        if version != "editable":
            build_data["force_include"][os.fspath(table)] = f"reproof/{pattern_table.NAME}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
