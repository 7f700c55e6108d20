"""Asks for the requirements files that only an include or a command names. Every rule about packages imports this."""

from __future__ import annotations

from collections.abc import Iterator

from reproof.model.facts.commands import Install
from reproof.model.facts.dependencies import RequirementsFile
from reproof.project.declared import file_includes, included_path
from reproof.project.view import Project
from reproof.rules.registry import needs

_OTHER_FORMATS = (".toml", ".yml", ".yaml", ".py", ".cfg", ".json", ".md", ".rst")


@needs("included_requirements")
def included_files(project: Project) -> Iterator[str]:
    named = [included_path(project, include) for include in file_includes(project)]
    for install in project.all(Install):
        if install.tool in ("pip", "uv-pip") and not install.clone:
            named += [file.text for file in (*install.files, *install.constraints)]
    for path in named:
        if path and not path.endswith(_OTHER_FORMATS) and not project.of(path, RequirementsFile):
            yield path
