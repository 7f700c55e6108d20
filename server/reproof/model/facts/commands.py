"""Shell commands, wherever they are written."""

from __future__ import annotations

from typing import Literal, NamedTuple

from reproof.model.text import Span

Origin = Literal["docs", "notebook", "docker", "script", "ci"]


class Word(NamedTuple):
    """An argument without its quotes."""

    at: Span
    text: str


class Command(NamedTuple):
    """One simple command, after prompts and wrappers. `folder` is where it runs, or None when that is unknown."""

    at: Span
    origin: Origin
    program: str
    arguments: tuple[str, ...]
    folder: str | None


class Install(NamedTuple):
    """A command that installs, or that runs inside an environment which a manager syncs first (`uv run`).

    `tool` is one of pip, uv-pip, uv, poetry, pdm, pipenv, pixi, conda, conda-lock, hatch and pipx, and `action` its
    subcommand. `files` (requirements and environment files) and `projects` (local folders) are paths from the root.
    """

    at: Span
    origin: Origin
    tool: str
    action: str
    folder: str | None
    packages: tuple[Word, ...] = ()
    files: tuple[Word, ...] = ()
    constraints: tuple[Word, ...] = ()
    projects: tuple[Word, ...] = ()
    extras: tuple[Word, ...] = ()
    groups: tuple[Word, ...] = ()
    names_index: bool = False
