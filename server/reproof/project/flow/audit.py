"""Finds the evidence: from each unit that may hold a source, up through its callers to where the program starts.

A unit is first tried by itself. Most let nothing out, and the search ends there. Otherwise each caller is evaluated with
the way down to the source in focus, and so on up. Only a script or a public function is a real start, with the real
seeds and arguments, so that is where leaks become evidence.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from reproof.model.facts.flow import ModuleFlow, Unit
from reproof.model.tree import Tree
from reproof.project.flow import starts
from reproof.project.flow.program import CONSTRUCTORS, Module, Program
from reproof.project.flow.starts import Outcome, Role
from reproof.project.flow.state import Effort, Leak, Run
from reproof.project.flow.values import Origin
from reproof.project.modules import Modules

SMALL_PROJECT = 2000
"""Up to this many statements, every call is entered."""
_THOROUGH = Effort(spare=20_000, statements=40_000, evaluations=200, callers=20)
_LEAN = Effort(spare=30, statements=1500, evaluations=40, callers=1)
# What the callers' seeds decide.
_SEEDABLE = ("unseeded", "skipped", "generator", "weights")


class Audit(NamedTuple):
    leaks: tuple[Leak, ...]
    unfinished: tuple[str, ...]
    """The files with a source whose every way to the output could not be followed."""


class _Key(NamedTuple):
    unit: Unit
    role: Role
    focus: frozenset[Unit]
    named_methods: frozenset[Unit]
    seed_given: bool | None
    """None when the evaluation did not ask."""


class Auditor:
    """Get one with `tree.derive(Auditor)`. It keeps each evaluation for as long as the files that it read are unchanged."""

    def __init__(self, tree: Tree) -> None:
        self._locator = tree.derive(Modules)
        self._modules: dict[str, Module] = {}
        self._scopes: dict[bool, _Scope] = {}
        self.evaluations = 0
        """How many evaluations have really run."""

    def audit(self, flows: Iterable[ModuleFlow], *, seed_given: bool, within: frozenset[str] | None = None) -> Audit:
        """Judge the sources in some files, or in all."""
        modules = {flow.path: self._module(flow) for flow in flows}
        scope = self._scopes.get(within is None)
        if scope is None or scope.program.modules != modules:
            scope = self._scopes[within is None] = _Scope(Program(modules, self._locator), scope)
        if seed_given not in scope.audits:
            search = _Search(scope, seed_given=seed_given)
            for unit in scope.program.sources():
                if within is None or unit.path in within:
                    search.follow(unit)
            scope.audits[seed_given] = Audit(tuple(search.leaks.values()), tuple(search.unfinished))
            self.evaluations += search.evaluations
        return scope.audits[seed_given]

    def _module(self, flow: ModuleFlow) -> Module:
        if flow.path not in self._modules or self._modules[flow.path].flow is not flow:
            self._modules[flow.path] = Module(flow)
        return self._modules[flow.path]


class _Scope:
    """One state of the code, and the evaluations that hold for it."""

    def __init__(self, program: Program, earlier: _Scope | None) -> None:
        self.program = program
        self.effort = _THOROUGH if program.size <= SMALL_PROJECT else _LEAN
        self.audits: dict[bool, Audit] = {}
        self.outcomes: dict[_Key, Outcome] = {}
        # Beside the modules that it read, this is all that an evaluation depends on.
        self.common = self.effort, program.seeders, program.direct_seeders, tuple(program.modules)
        self.earlier: Mapping[_Key, Outcome] = earlier.outcomes if earlier and earlier.common == self.common else {}

    def known(self, key: _Key) -> Outcome | None:
        if key not in self.outcomes and (outcome := self.earlier.get(key)):
            modules = self.program.modules
            if all(modules[module.path] is module for module in outcome.consulted):
                self.outcomes[key] = outcome
        return self.outcomes.get(key)


class _Search:
    def __init__(self, scope: _Scope, *, seed_given: bool) -> None:
        self.scope = scope
        self.program = scope.program
        self.seed_given = seed_given
        self.leaks: dict[Origin, Leak] = {}
        self.unfinished: dict[str, None] = {}
        self.evaluations = 0

    def follow(self, source: Unit) -> None:
        queue = deque([(source, frozenset([source]))])
        seen = {source}
        trials: list[Outcome] = []
        for _ in range(self.scope.effort.evaluations):
            if not queue:
                return
            unit, focus = queue.popleft()
            trial, callers = self._visit(source, unit, focus)
            trials += [trial] if trial else []
            if trials and not trials[0].is_open and trials[0].pending <= self.leaks.keys():
                return
            for caller in callers:
                if caller not in seen:
                    seen.add(caller)
                    queue.append((caller, focus | {caller}))
        if queue:
            self.unfinished[source.path] = None

    def _visit(self, source: Unit, unit: Unit, focus: frozenset[Unit]) -> tuple[Outcome | None, list[Unit]]:
        """Take the evidence if a unit is a start. Gives what it lets out by itself, and who must be asked next."""
        program = self.program
        callers = [user for user in program.users(unit) if user not in focus]
        is_body = not (unit.owner or unit.name)
        is_script = is_body and (not callers or program.modules[unit.path].flow.has_main_guard)
        trial = self._evaluate(unit, "script" if is_script else "trial", focus)
        if is_script:
            self._take(trial.leaks)
        if trial.is_cut_short:
            self.unfinished[source.path] = None
        if source in trial.entered and not (trial.pending or trial.is_open):
            return trial, []
        if not is_body and self._is_public(unit, has_callers=bool(callers)):
            leaks = self._evaluate(unit, "api", focus).leaks
            is_used = callers or (unit.owner and program.users(program.modules[unit.path].units[unit.owner, ""]))
            self._take(leak for leak in leaks if not (is_used and leak.origin.cause in _SEEDABLE))
        is_undecided = source not in trial.entered or (trial.is_only_untyped and not trial.is_open)
        if is_undecided and len(focus) > self.scope.effort.callers:
            return trial, []
        for name in trial.shared_names:
            callers += program.users_of_name(unit.path, name)
        return trial, callers

    def _is_public(self, unit: Unit, *, has_callers: bool) -> bool:
        """Whether code outside the project calls a unit. What the project calls itself must be exported to count."""
        if not (starts.is_public(unit.name) and starts.is_public(unit.owner)):
            return False
        if has_callers:
            return self.program.is_exported(unit)
        return not self.program.is_script(unit.path) or self.program.is_registered(unit)

    def _take(self, leaks: Iterable[Leak]) -> None:
        for leak in leaks:
            self.leaks.setdefault(leak.origin, leak)

    def _evaluate(self, unit: Unit, role: Role, focus: frozenset[Unit]) -> Outcome:
        methods = (each for each in focus if each.owner and each.name not in CONSTRUCTORS)
        named = frozenset(each for each in methods if self.program.has_one_owner(each.name))
        key = _Key(unit, role, focus, named, None)
        known = self.scope.known(key) or self.scope.known(key._replace(seed_given=self.seed_given))
        if known is not None:
            return known
        run = Run(self.program, self.scope.effort, focus, seed_given=self.seed_given)
        run.methods_by_name = {each.name: each for each in named}
        outcome = starts.evaluate(run, unit, role)
        self.evaluations += 1
        self.scope.outcomes[key._replace(seed_given=self.seed_given) if run.asked_if_seed_given else key] = outcome
        return outcome
