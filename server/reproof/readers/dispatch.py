"""Which readers a file's name calls for, and running them so that no failure escapes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType

from reproof.model import limits, paths
from reproof.model.errors import UnreadableError, cause_of
from reproof.model.facts.common import Fact, Gap, ParseError
from reproof.model.patterns import regex
from reproof.model.text import Source
from reproof.project.view import DEFAULT
from reproof.syntax.tree import InvalidSyntaxError

_PYTHON = ("python", "script_header", "constants")
_YAML = r"\.ya?ml"
_BY_NAME = {
    "pyproject.toml": ("pyproject", "tox", "config_values"),
    "setup.cfg": ("setup_cfg", "tox", "config_values"),
    "setup.py": ("setup_py", *_PYTHON),
    "pipfile": ("pipfile",),
    "pixi.toml": ("pixi",),
    "tox.ini": ("tox", "config_values"),
    "tox.toml": ("tox", "config_values"),
    ".python-version": ("python_version",),
    "runtime.txt": ("python_version",),
    "package-lock.json": (),
    "pnpm-lock.yaml": (),
    "reproof.toml": (),
    ".gitignore": ("gitignore",),
}
# Each pattern must match the whole name, or the last folders and the name, in lower case. The first match decides.
_BY_PATTERN = (
    (rf"(uv|poetry|pdm|pixi|pipfile)\.lock|pylock[^/]*\.toml|([^/]*[.-])?conda-lock{_YAML}", ("locks",)),
    (r"[^/]*requirements[^/]*\.(txt|in|pip)|(requirements|reqs)/[^/]*\.(txt|in)", ("requirements",)),
    (rf"\.github/workflows/[^/]*{_YAML}|action{_YAML}", ("workflow", "config_values")),
    (rf"\.gitlab-ci{_YAML}|\.circleci/config{_YAML}|\.?azure-pipelines[^/]*{_YAML}", ("pipelines", "config_values")),
    (rf"\.pre-commit-config{_YAML}", ("pre_commit",)),
    (rf"\.?readthedocs{_YAML}", ("readthedocs",)),
    (rf"\.?zizmor{_YAML}", ("zizmor",)),
    (rf"(docker-)?compose([.-][^/]*)?{_YAML}", ("compose", "config_values")),
    (rf"[^/]*(env|conda|mamba|requirements)[^/]*(/[^/]*)?{_YAML}", ("conda", "config_values")),
    (rf"[^/]*(\.(toml|json|ini|cfg)|{_YAML})", ("config_values",)),
    (r"[^/]*\.(sh|bash|slurm|sbatch)", ("shell_script",)),
    (
        r"[^/]*(docker|container)file|(docker|container)file[.-](?!.*(ignore|j2|md|rst|in|tmpl|template)$)[^/]*",
        ("dockerfile", "docker_places"),
    ),
    (r"(?!manifest|makefile|config)[\w-]*\.in", ("requirements",)),
)
_SUFFIXES = frozenset({"lock", "toml", "yml", "yaml", "txt", "in", "pip", "json", "ini", "cfg", "sh", "bash"}) | {
    "slurm",
    "sbatch",
}
"""A name that fits a pattern has one of these, unless it is a Dockerfile's."""
_WITH_COMMANDS = frozenset(
    {"docs", "dockerfile", "notebook", "pipelines", "readthedocs", "shell_script", "tox", "workflow"}
)
_USUAL = (
    *("readers.shell", "readers.docs", "syntax.markdown", "readers.promises", "readers.requirements", "readers.python"),
    *("readers.constants", "readers.pyproject", "readers.workflow", "readers.config_values", "readers.shell_script"),
    *("readers.notebook", "readers.function_constants", "readers.tox", "readers.locks", "readers.dockerfile"),
)
_PATTERN = regex("|".join(f"(?P<p{number}>{pattern})" for number, (pattern, _) in enumerate(_BY_PATTERN)))


@lru_cache(maxsize=1 << 18)
def readers_for(path: str) -> tuple[str, ...]:
    folded = path.lower()
    folder, _, name = folded.rpartition("/")
    if name in _BY_NAME:
        return _BY_NAME[name]
    if name.endswith(".py"):
        return _PYTHON
    if name.endswith(".ipynb"):
        return ("notebook", "constants", "function_constants")
    if paths.is_doc(path):
        return ("docs", "promises")
    if name.rpartition(".")[2] not in _SUFFIXES and "file" not in name:
        return ()
    parts = folder.rsplit("/", 2)[-2:]
    matches = (_PATTERN.fullmatch("/".join([*parts[start:], name])) for start in range(len(parts) + 1))
    numbers = [int(found.lastgroup[1:]) for found in matches if found and found.lastgroup]
    return _BY_PATTERN[min(numbers)][1] if numbers else ()


def preload() -> Iterator[None]:
    """Import the readers and parsers that most projects need, with a pause after each."""
    for module in _USUAL:
        import_module(f"reproof.{module}")
        yield


def size_limit(path: str) -> int:
    if path.lower().endswith(".ipynb"):
        return limits.NOTEBOOK_BYTES
    return limits.LOCK_BYTES if readers_for(path) == ("locks",) else limits.FILE_BYTES


def read(path: str, reader: str, data: bytes) -> tuple[Fact, ...]:
    """A file's facts. What a reader gave before it failed is kept, beside the gap."""
    return read_each(path, [reader], data)[0]


def read_each(path: str, readers: Sequence[str], data: bytes) -> list[tuple[Fact, ...]]:
    """As `read`, for several readers, which share one syntax tree."""
    try:
        source = Source(path, data)
    except UnreadableError as error:
        return [(Gap(path, f"not read: {error}"),) for _ in readers]
    facts = [_facts(source, reader) for reader in readers]
    # The trees point back at their source, and a scan does not stop to collect cycles.
    source.parsed.clear()
    return facts


def _facts(source: Source, reader: str) -> tuple[Fact, ...]:
    path = source.path
    names = readers_for(path) if reader == DEFAULT else (reader,)
    # A file that only an include reaches has no other reading to find its comments.
    if (reader == DEFAULT or not readers_for(path)) and "reproof:" in source.text:
        names = (*names, "suppressions")
    if not _WITH_COMMANDS.isdisjoint(names):
        names = (*names, "index_settings")
    facts: list[Fact] = []
    failures: dict[Fact, None] = {}
    for name in names:
        try:
            facts.extend(_module(name).read(source))
        except Exception as error:
            failures |= dict.fromkeys(_failure(path, name, error))
    return (*facts, *failures)


@cache
def _module(reader: str) -> ModuleType:
    return import_module(f"reproof.readers.{reader}")


def _failure(path: str, reader: str, error: Exception) -> Iterator[Fact]:
    if isinstance(error, InvalidSyntaxError):
        yield ParseError(error.at, error.syntax, error.detail)
        yield Gap(path, f"not read: it is not valid {error.syntax} (line {error.at.line})")
    elif isinstance(error, UnreadableError):
        yield Gap(path, f"not read: {error}")
    elif isinstance(error, RecursionError):
        yield Gap(path, "not fully read: it is nested too deeply")
    else:
        yield Gap(path, f"the {reader} reader failed: {cause_of(error)}", "error")
