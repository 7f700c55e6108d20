"""READMEs and pages of documentation: the commands that they give, in the light of the prose around them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from reproof.model import paths
from reproof.model.facts.commands import PythonPromise, Title
from reproof.model.facts.common import Fact
from reproof.model.text import Source
from reproof.readers import docs_wording as wording
from reproof.readers import shell, supported_pythons
from reproof.syntax import document
from reproof.syntax.document import Block
from reproof.syntax.shell import Line

_PROGRAMS = (
    r"(?:python[\d.]*|py|pip[\d.]*|pipx|pip-sync|uvx?|poetry|pdm|pipenv|pixi|hatch|conda(?:-lock)?|(?:micro)?mamba|cd|bash"
    r"|sh|source|git|pytest|torchrun|accelerate|deepspeed|streamlit|sbatch|srun|mpirun|jupyter|docker(?:-compose)?)"
)
_HELPERS = (
    r"(?:mkdir|cp|mv|ln|touch|cat|echo|wget|curl|tar|unzip|gdown|make|tox|nox|export|pushd|popd|pyenv|virtualenv)"
)
_PREFIXES = r"(?:(?:[A-Z][A-Z_\d]*=\S*|sudo|nohup|time|xvfb-run) +(?:\\\n *)?)*+"
# Most pages have no command, and are not parsed.
_MAY_HAVE_COMMAND = re.compile(rf"[\n`$>!%][ \t]*+{_PREFIXES}(?:{_PROGRAMS} +[^\s=]|\./)")
_COMMAND = re.compile(rf"\(?{_PREFIXES}(?:(?:{_PROGRAMS}|{_HELPERS}) +[^\s=(]|\.[/\\]\w)")
_SHELLS = frozenset(
    {"bash", "sh", "shell", "zsh", "fish", "ksh", "shellscript", "shell-script", "powershell", "bat", "cmd"}
)
# Authors also label commands as Python, or as nothing.
_MAY_BE_SHELL = re.compile(
    r"|console|.*session|te?xt|none|plain(?:text)?|term(?:inal)?|command.*|ps1?|pwsh|dos.*|batch|python3?|py"
)
_PYTHON_CODE = re.compile(r"^(?:import \w|from [\w.]+ import |def \w+\(|class \w+[:(])", re.M)
_OWN_LINK = re.compile(
    r"github(?:\.com)?/[\w.-]+/([\w.-]+)/(?:actions|workflows)/|(?:codecov\.io/gh|pypi/v)/(?:[\w-]+/)?([\w-]+)"
)


def read(source: Source) -> Iterator[Fact]:
    is_readme = paths.is_readme(source.path)
    if wording.is_history(source.path) or not (is_readme or _MAY_HAVE_COMMAND.search("\n" + source.text)):
        return
    blocks = document.blocks(source)
    if is_readme:
        yield from _title(source, blocks)
        yield from supported_pythons.in_badges(source)
    page = _Page(source.path, is_readme)
    for block in blocks:
        if not any(map(wording.is_history, block.headings)):
            page.read(block)
            yield from supported_pythons.in_prose(block) if is_readme and block.is_prose else ()
    yield from page.session.facts


def _title(source: Source, blocks: list[Block]) -> Iterator[Title]:
    repositories = tuple(dict.fromkeys(found[1] or found[2] for found in _OWN_LINK.finditer(source.text)))
    heading = next((block.text.text[:200] for block in blocks[:3] if block.kind == "heading"), "")
    yield Title(source.span(0, 0), heading, repositories)


def _looks_like_command(line: Line) -> bool:
    return _COMMAND.match(line.source.text, line.start, line.end) is not None


class _Page:
    """One shell is taken to run a whole page, since a block often goes on where the last one ended."""

    def __init__(self, path: str, is_readme: bool) -> None:
        self.session = shell.Session("docs", shell.Disk.around(path))
        self.path = path
        self.is_readme = is_readme
        self.sections = 0
        self.lead = ""
        """The prose that comes last before a command."""
        self.shows_code = False

    def read(self, block: Block) -> None:
        if block.kind == "heading":
            self.start_section(block)
        elif block.is_prose:
            self.read_prose(block)
        else:
            self.read_code(block)

    def start_section(self, heading: Block) -> None:
        self.sections += 1
        self.lead = heading.text.text
        disk = self.session.disk
        if self.is_readme:
            self.shows_code = False
            disk.move(disk.homes)
        if " " not in (name := self.lead.strip()):
            disk.suggest(name.lower())

    def read_prose(self, block: Block) -> None:
        text, session = block.text.text, self.session
        session.provided.update(wording.left_to_the_reader(text))
        for folder in wording.folders_named(text):
            session.disk.suggest(folder)
        if wording.unpacks(text):
            session.follows = "unpacking"
        for start, end in block.literals:
            if _COMMAND.match(text, start + 2 * text.startswith("$ ", start), end) and not wording.warns_off(
                text[:start]
            ):
                self.lead = text
                self.prepare(block)
                shell.run(session, block.text.excerpt(start, end))
        self.lead = text
        self.note_pythons()

    def read_code(self, block: Block) -> None:
        code, language = block.text.text, block.language
        is_program = language not in _SHELLS and _PYTHON_CODE.search(code) is not None
        if is_program or not (language in _SHELLS or _MAY_BE_SHELL.fullmatch(language)):
            self.shows_code |= is_program
            self.session.provided.update(wording.names_of_listing(self.lead, code))
        elif not wording.warns_off(self.lead):
            self.prepare(block)
            is_shell = language in _SHELLS
            shell.run(self.session, block.text, lambda line: is_shell or line.has_prompt or _looks_like_command(line))
            self.note_pythons()

    def prepare(self, block: Block) -> None:
        heading = block.headings[-1] if block.headings else ""
        sections = block.headings[1:] if len(block.headings) > 1 else block.headings if self.sections > 1 else ()
        self.session.disk.loosen()
        self.session.setting = shell.Setting(
            language=block.language,
            is_about_installing=wording.is_about_installing(self.path, sections),
            is_optional=wording.offers_option(self.lead),
            may_be_example=wording.is_about_the_readers_project(f"{heading}. {self.lead}"),
            shows_code=self.shows_code,
            clones_this_repository=wording.names_this_repository(self.lead),
        )

    def note_pythons(self) -> None:
        session = self.session
        is_promise = self.is_readme and session.setting.is_about_installing and not session.setting.may_be_example
        for word, clone in session.pythons if is_promise else ():
            if word.text[0].isdigit():
                session.facts.append(PythonPromise(word.at, f"Python {word.text}", word.text, clone))
        session.pythons.clear()
