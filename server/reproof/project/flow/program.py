"""The project's modules taken together: which code may hold a source, which may seed, and what uses what."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from reproof.model import paths
from reproof.model.facts.flow import Block, ModuleFlow, Operation, Unit
from reproof.project.flow import table
from reproof.project.modules import Modules

CONSTRUCTORS = ("", "__init__", "__post_init__", "__new__")
_SEEDING_DEPTH = 4
# A call of one of these on a value of unknown type says nothing about whose method it is.
_COMMON_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind)) | {"read", "write", "close"}
_RUNS_A_PROGRAM = frozenset({"print", "parse_args", "main"})


class Module:
    """One file's flow, with the indexes that outlive a save of any other file."""

    def __init__(self, flow: ModuleFlow) -> None:
        self.flow = flow
        self.path = flow.path
        self.body = flow.units[0]
        self.name = paths.name_of(flow.path.removesuffix("/__init__.py")).removesuffix(".py")
        self.units = {(unit.owner, unit.name): unit for unit in flow.units}
        self.calls = frozenset().union(*(unit.calls for unit in flow.units))
        self.method_names = frozenset(unit.name for unit in flow.units if unit.owner)
        self._sources: tuple[object, list[Unit]] | None = None

    @cached_property
    def bindings(self) -> dict[str, list[Operation]]:
        """The top-level statements that bind or change each name, apart from those under the main guard."""
        bindings: dict[str, list[Operation]] = {}
        for statement in _flattened(self.flow.body):
            for name in _names_bound(statement):
                bindings.setdefault(name, []).append(statement)
        return bindings

    def sources(self, aliases: frozenset[str], libraries: tuple[str, ...]) -> list[Unit]:
        """The units that use a word which may name a source."""
        if self._sources is None or self._sources[0] != (aliases, libraries):
            triggers = aliases.union(*(table.SOURCE_WORDS[library] for library in libraries))
            units = [unit for unit in self.flow.units if not unit.words.isdisjoint(triggers)]
            self._sources = (aliases, libraries), units
        return self._sources[1]

    @cached_property
    def outside_names(self) -> frozenset[str]:
        """The names under which other modules could import a source from this one."""
        return frozenset(
            name
            for name, statements in self.bindings.items()
            for statement in statements
            if statement[0] == "import" and table.is_source(f"{statement[2]}.{statement[3]}")
        )


def _flattened(block: Block) -> Iterator[Operation]:
    for statement in block:
        if statement[0] == "if" and ("name", "__name__") not in statement[1]:
            yield from _flattened(statement[2] + statement[3])
        elif statement[0] == "try":
            yield from _flattened(statement[1] + sum(statement[2], ()))
        else:
            yield statement


def _names_bound(statement: Operation) -> Iterator[str]:
    kind = statement[0]
    if kind == "import":
        yield statement[1].partition(".")[0]
    elif kind in ("define", "class"):
        yield statement[1].name
    elif kind in ("assign", "update", "do"):
        targets = list(statement[1] if kind == "assign" else statement[1:2])
        for target in targets:
            if target[0] == "name":
                yield target[1]
            elif target[0] == "display":
                targets += target[2]
            elif target[0] in ("attribute", "index") or (target[0] == "call" and target[1][0] == "attribute"):
                targets.append(target[1])


class Program:
    def __init__(self, modules: Mapping[str, Module], locator: Modules) -> None:
        self.modules = modules
        self.locator = locator
        self.size = sum(module.flow.size for module in modules.values())
        self._users: dict[Unit, list[Unit]] = {}
        self._mentions: dict[str, list[Module]] = {}

    def sources(self) -> Iterator[Unit]:
        source_words = frozenset().union(*table.SOURCE_WORDS.values())
        aliases = self._with_new_names(source_words) - source_words
        aliases |= {name for module in self.modules.values() for name in module.outside_names}
        aliases |= {"." + name for name in aliases if name not in ("time", "glob")}
        # A library can also be reached through a module of the project that imports it.
        spellings = {name: {*self._with_new_names({name}), "import " + name} for name in table.SOURCE_WORDS if name}
        for module in self.modules.values():
            libraries = [library for library, names in spellings.items() if not names.isdisjoint(module.flow.words)]
            yield from module.sources(frozenset(aliases & module.flow.words), ("", *libraries))

    @cached_property
    def seeders(self) -> frozenset[str]:
        """The names whose call, or import, may seed a global generator."""
        newest = self._with_new_names(table.SEEDING_WORDS)
        names = set(newest)
        for _ in range(_SEEDING_DEPTH):
            modules = [module for module in self.modules.values() if not module.calls.isdisjoint(newest)]
            units = [unit for module in modules for unit in module.flow.units if not unit.calls.isdisjoint(newest)]
            newest = {self._name_called(unit) for unit in units} - names - _COMMON_METHODS
            names |= newest
        return frozenset(names)

    @cached_property
    def direct_seeders(self) -> frozenset[str]:
        """The methods that seed by themselves, which a call on a value of unknown type may mean."""
        modules = (module for module in self.modules.values() if not module.calls.isdisjoint(table.SEEDING_WORDS))
        units = (unit for module in modules for unit in module.flow.units if unit.owner)
        return frozenset(unit.name for unit in units if not unit.calls.isdisjoint(table.SEEDING_WORDS)) - {"__init__"}

    @cached_property
    def folders(self) -> frozenset[str]:
        """The folders that hold modules, less those that a library of the same name would win over."""
        above = {folder for path in self.modules for folder in paths.folders_above(path)}
        return frozenset(above - sys.stdlib_module_names - table.SOURCE_WORDS.keys())

    def users(self, unit: Unit) -> list[Unit]:
        """The units that may call a unit or import its module, those of its own file first."""
        if unit not in self._users:
            found = self._importers(unit) if not (unit.owner or unit.name) else self._callers(unit)
            users = (user for user in dict.fromkeys(found) if user is not unit)
            self._users[unit] = sorted(users, key=lambda user: user.path != unit.path)
        return self._users[unit]

    def users_of_name(self, path: str, name: str) -> Iterator[Unit]:
        """The units that may mean a module's top-level name."""
        for word in sorted(self._with_new_names({name})):
            for module in self._mentioning(word) + self._mentioning("." + word):
                if module.path == path or (not _defines(module, word) and self._may_reach(module, path, word)):
                    forms = (word,) if module.path == path else (word, "." + word)
                    yield from (unit for unit in module.flow.units if not unit.words.isdisjoint(forms))

    def has_one_owner(self, method: str) -> bool:
        """Whether a call of this method, on whatever value, can only mean one class of the project."""
        return self._owners[method] == 1 and method not in _COMMON_METHODS and "." + method not in table.ENTRIES

    def is_script(self, path: str) -> bool:
        """Whether a file is only ever run, so that a function which it does not call is dead."""
        module = self.modules[path]
        runs = module.flow.has_main_guard or not module.body.calls.isdisjoint(_RUNS_A_PROGRAM)
        is_library = module.flow.exports or self.locator.is_package(paths.folder_of(path)) or self.users(module.body)
        return runs and not is_library and not paths.is_test(path)

    def is_registered(self, unit: Unit) -> bool:
        """Whether a decorator hands a function to a framework, as `@app.command()` does."""
        definitions = self.modules[unit.path].bindings.get(unit.name, ()) if not unit.owner else ()
        decorators = [each for statement in definitions if statement[0] == "define" for each in statement[1].decorators]
        return any(each[0] == "call" and each[1][0] == "attribute" and each[1][2] != "lru_cache" for each in decorators)

    def is_exported(self, unit: Unit) -> bool:
        """Whether a package offers a function, or the class of a method, to its users."""
        name = unit.owner or unit.name
        packages = [self.modules.get(f"{folder}/__init__.py") for folder in paths.folders_above(unit.path)]
        offering = [package for package in packages if package]
        if offering and name in self.modules[unit.path].flow.exports:
            return True
        return any(name in (package.flow.exports or package.bindings) for package in offering)

    def _name_called(self, unit: Unit) -> str:
        if unit.owner and unit.name in CONSTRUCTORS:
            return unit.owner
        return unit.name or "import " + self.modules[unit.path].name

    def _importers(self, body: Unit) -> Iterator[Unit]:
        word = "import " + self.modules[body.path].name
        for module in self._mentioning(word):
            if any(self.locator.resolve(module.path, name) == body.path for name in module.flow.imports):
                yield from (unit for unit in module.flow.units if word in unit.words)

    def _callers(self, unit: Unit) -> Iterator[Unit]:
        if not unit.owner:
            yield from self.users_of_name(unit.path, unit.name)
        elif is_called_implicitly(unit.name):
            users = self.users_of_name(unit.path, unit.owner)
            yield from (user for user in users if (user.path, user.owner) != (unit.path, unit.owner))
        else:
            word = "." + unit.name
            is_used = any(user.owner != unit.owner for user in self.users_of_name(unit.path, unit.owner))
            for module in self._mentioning(word):
                is_near = module.path == unit.path or unit.owner in module.flow.words
                if is_near or (is_used and (self.has_one_owner(unit.name) or self.size < 2000)):
                    units = (user for user in module.flow.units if word in user.words)
                    yield from (user for user in units if is_used or user.owner == unit.owner)

    def _may_reach(self, module: Module, path: str, word: str) -> bool:
        """Whether a module imports a name, the module that has it, or a package above that."""
        names = (word, "*", self.modules[path].name, *paths.folder_of(path).split("/"))
        return any("import " + name in module.flow.words for name in names) or word in dict(module.flow.renames)

    def _mentioning(self, word: str) -> list[Module]:
        if word not in self._mentions:
            self._mentions[word] = [module for module in self.modules.values() if word in module.flow.words]
        return self._mentions[word]

    def _with_new_names(self, names: Iterable[str]) -> set[str]:
        found = set(names)
        pending = list(found)
        for name in pending:
            new = self._new_names.get(name, set()) - found
            found |= new
            pending += new
        return found

    @cached_property
    def _new_names(self) -> dict[str, set[str]]:
        new_names: dict[str, set[str]] = {}
        for module in self.modules.values():
            for new, old in module.flow.renames:
                new_names.setdefault(old, set()).add(new)
        return new_names

    @cached_property
    def _owners(self) -> Counter[str]:
        return Counter(name for module in self.modules.values() for name in module.method_names)


def is_called_implicitly(method: str) -> bool:
    """Whether code reaches a method through its class or its object, without naming it."""
    return method in ("", "forward") or (method.startswith("__") and method.endswith("__"))


def _defines(module: Module, name: str) -> bool:
    return (("", name) in module.units or (name, "") in module.units) and "." + name not in module.flow.words
