"""Which targets a selection needs, and how a test's name in one of them maps to its id."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from patchwarden.languages.project import ProjectFolder, is_within
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.rust.arguments import Arguments
from patchwarden.languages.rust.manifests import (
    Package,
    Target,
    join,
    targets_of,
    workspace_of,
)
from patchwarden.languages.rust.modules import ModulePath, Sources
from patchwarden.records.suite import LoadFailure, Selection

WHOLE_PROGRAM = "main"
"""The name of the one test of a target with `harness = false`."""
EXAMPLE = re.compile(r"(.*?) ?\(doctest \d+\)")


@dataclass(frozen=True)
class Step:
    """One target to run."""

    package: Package
    target: Target
    sources: Sources
    filters: tuple[str, ...] = ()
    """Without any, all of its tests run."""
    exact: bool = False

    @cached_property
    def modules(self) -> Mapping[ModulePath, str]:
        return self.sources.modules(self.target.root)

    @property
    def holders(self) -> list[str]:
        """The files that may hold its tests, and that cannot load if it does not compile."""
        facts = {file: self.sources.facts(file) for file in self.modules.values()}
        if self.target.kind == "doc":
            return sorted(file for file, each in facts.items() if each.has_examples)
        found = sorted(file for file, each in facts.items() if each.has_tests or each.calls_macros)
        return found if found and self.target.harness else [self.target.root]

    def locate(self, name: str) -> tuple[str, ModulePath]:
        """Return the file of a test or an item, and its path from there."""
        path = tuple(name.split("::"))
        plain = tuple(part.removeprefix("r#") for part in path)
        depth = next(n for n in reversed(range(len(path))) if plain[:n] in self.modules)
        return self.modules[plain[:depth]], path[depth:]

    def group(self, file: str, path: ModulePath) -> ModulePath:
        """A macro makes the rows of a test function as a module of that name."""
        functions = self.sources.facts(file).functions
        return next((path[:n] for n in range(1, len(path)) if path[:n] in functions), path)

    def narrowed(self, selection: Selection) -> "Step | None":
        """Return the step with the filters for a selection, or None if it holds nothing of it."""
        if not (selection.files or selection.ids):
            return self
        is_doc = self.target.kind == "doc"
        filters = sorted(set(self._examples(selection) if is_doc else self._names(selection)))
        if not filters:
            return None
        if "" in filters or not self.target.harness:
            return self
        return replace(self, filters=tuple(filters), exact=bool(selection.ids) and not is_doc)

    def _names(self, selection: Selection) -> Iterator[str]:
        tests = [test.partition("::") for test in selection.ids if not EXAMPLE.fullmatch(test)]
        for module, file in self.modules.items():
            # A keyword as a name is printed with or without `r#`, by the edition.
            prefixes = {"".join(f"{mark}{part}::" for part in module) for mark in ("", "r#")}
            prefixes |= {
                "".join(f"{part}::" for part in module[:-1]) + f"r#{p}::" for p in module[-1:]
            }
            if selection.ids:
                yield from (p + name for at, _, name in tests if at == file for p in prefixes)
            elif file in selection.files and file in self._holding:
                yield from prefixes

    @cached_property
    def _holding(self) -> set[str]:
        return set(self.holders)

    def _examples(self, selection: Selection) -> Iterator[str]:
        """Rustdoc splits a filter at white space, and a name holds the file and the item."""
        files = set(self.modules.values())
        included = {name for file in files for name in self.sources.facts(file).included}
        tests = (test.partition("::") for test in selection.ids)
        wanted = [(at, found[1]) for at, _, name in tests if (found := EXAMPLE.fullmatch(name))]
        for file, item in wanted if selection.ids else ((file, "") for file in selection.files):
            name = posixpath.basename(file)
            if file in self._holding or (file not in files and name in included):
                word = item.rpartition("::")[2] or name
                yield word if re.fullmatch(r"\w[\w.-]*", word) else ""


@dataclass(frozen=True)
class Plan:
    """What one run does."""

    workspace: str
    every: Sequence[Step]
    """All targets of the members under test."""
    steps: Sequence[Step]
    selection: Selection

    @property
    def is_whole(self) -> bool:
        return not (self.selection.files or self.selection.ids)

    def undeclared(self) -> list[LoadFailure]:
        """Return the selected files of tests that no `mod` leads to, as before a new module's."""
        reached = {file for step in self.every for file in step.modules.values()}
        failures = []
        for file in (path for path in self.selection.files if path not in reached):
            around = (s for s in self.every if is_within(file, join(s.package.folder, "src")))
            if (step := next(around, None)) and step.sources.facts(file).has_tests:
                names = {name for each in step.sources.own.values() for name in each.included}
                module = posixpath.basename(file.removesuffix(".rs").removesuffix("/mod"))
                if posixpath.basename(file) not in names:
                    message = (
                        f"error: cannot find module `{module}` in any target: no `mod` names it."
                    )
                    failures.append(LoadFailure(file=file, message=message))
        return failures


def plan_for(recipe: Recipe, project: ProjectFolder, selection: Selection) -> Plan:
    """Read the tree under test, in which the members and their targets may be new."""
    top, workspace, arguments = project.at(""), workspace_of(project), Arguments.of(recipe.args)
    left_out = {m.folder for m in recipe.members} - {m.folder for m in recipe.under_test}
    every = []
    for package in workspace.members:
        is_ours = is_within(package.folder, project.root) and package.folder not in left_out
        if is_ours and arguments.takes_package(package.name):
            sources = Sources(top, package.folder)
            targets = filter(arguments.takes_target, targets_of(top, package))
            every += [Step(package, target, sources) for target in targets]
    steps = [found for step in every if (found := step.narrowed(selection))]
    return Plan(workspace.folder, every, steps, selection)
