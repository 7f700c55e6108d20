"""What files declare about packages."""

from __future__ import annotations

from typing import Literal, NamedTuple

from reproof.model.text import Span


class Dependency(NamedTuple):
    """One declaration. `name` is in normal form, and empty for a URL or path that names no package."""

    at: Span
    name: str
    raw: str
    specifier: str = ""
    marker: str = ""
    extras: tuple[str, ...] = ()
    kind: Literal["runtime", "dev", "test", "optional", "build", "constraint", "script"] = "runtime"
    group: str = ""
    ecosystem: Literal["pypi", "conda"] = "pypi"
    url: str = ""


class Metadata(NamedTuple):
    """A file that describes a project. `extras` and `groups` are None when they cannot be known without running it."""

    at: Span
    name: str
    extras: tuple[str, ...] | None = ()
    groups: tuple[str, ...] | None = ()
    builds: bool = False


class Lock(NamedTuple):
    """A lockfile. `packages` holds each name in normal form with its version."""

    at: Span
    tool: str
    packages: tuple[tuple[str, str], ...]


class EntryPoint(NamedTuple):
    """The dotted module that a script or plugin entry names."""

    at: Span
    module: str


class PackageSearch(NamedTuple):
    """A search for packages that needs `__init__.py`: `find_packages()` or its declarative forms."""

    at: Span
    where: str
    include: tuple[str, ...] = ("*",)
    exclude: tuple[str, ...] = ()
