"""The suites of several projects as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from patchwarden.languages.recipe import Recipe
from patchwarden.records.base import digest_of
from patchwarden.records.suite import Command, CommandRun, Environment, Selection, SuiteRun
from patchwarden.sandbox.reach import Homes
from patchwarden.sandbox.suite_runner import Part, Runner


def joined(parts: Sequence[Part]) -> Runner:
    """Return a runner for all these projects."""
    return JointRunner(tuple(parts)) if len(parts) > 1 else parts[0].runner


@dataclass(frozen=True)
class JointRunner:
    """Runs the projects one after another. A command that is no test runs in the first."""

    parts: tuple[Part, ...]

    @property
    def environment(self) -> Environment:
        every = [part.runner.environment for part in self.parts]

        def together(name: str) -> str:
            return ", ".join(dict.fromkeys(getattr(each, name) for each in every))

        return Environment(
            **{n: together(n) for n in Environment.model_fields if n not in ("key", "command")},
            key=digest_of(together("key").encode()),
            command="; ".join(part.recipe.command_from_top for part in self.parts),
        )

    def test(self, tree: str, selections: Sequence[Selection]) -> Sequence[SuiteRun]:
        found: list[list[tuple[Recipe, SuiteRun]]] = [[] for _ in selections]
        for recipe, runner in self.parts:
            shares = (self._share(recipe, each) for each in selections[: len(found)])
            asked = {place: share for place, share in enumerate(shares) if share}
            for place, run in zip(asked, runner.test(tree, [*asked.values()]), strict=False):
                found[place].append((recipe, run))
                if run.ending != "finished":
                    del found[place + 1 :]
                    break
        return [self.merge(runs) for runs in found]

    def execute(self, tree: str, commands: Sequence[Command]) -> Sequence[CommandRun]:
        return self.parts[0].runner.execute(tree, commands)

    def merge(self, runs: Sequence[tuple[Recipe, SuiteRun]]) -> SuiteRun:
        """Make one run of one from each project."""
        if stopped := next((run for _, run in runs if run.ending != "finished"), None):
            return stopped
        own = [self._own(recipe, run) for recipe, run in runs]
        watched = [run.canaries for _, run in runs if run.cases]
        # Only the end of the output is shown.
        failing_last = sorted(own, key=lambda run: bool(run.exit_failures))
        return SuiteRun(
            ending="finished",
            cases=tuple(case for run in own for case in run.cases),
            load_failures=tuple(each for run in own for each in run.load_failures),
            skipped_files=tuple(each for run in own for each in run.skipped_files),
            exit_failures=tuple(each for run in own for each in run.exit_failures),
            canaries=bool(watched) and all(watched),
            marks=tuple(sorted({mark for run in own for mark in run.marks})),
            output="".join(run.output for run in failing_last),
            seconds=sum(run.seconds for run in own),
        )

    @cached_property
    def _homes(self) -> Homes:
        return Homes([part.recipe for part in self.parts])

    def _holds(self, recipe: Recipe, file: str) -> bool:
        homes = self._homes.of(file, running=True)
        return not homes or any(home.recipe is recipe for home in homes)

    def _share(self, recipe: Recipe, selection: Selection) -> Selection | None:
        files = tuple(file for file in selection.files if self._holds(recipe, file))
        if selection.files and not files:
            return None
        return selection.model_copy(update={"files": files})

    def _own(self, recipe: Recipe, run: SuiteRun) -> SuiteRun:
        """An outer project may collect the tests of an inner one, which answers for them."""
        files = {case.file for case in run.cases}
        files |= {each.file for each in (*run.load_failures, *run.skipped_files)}
        # A failure that is filed under a folder stays with whoever met it.
        foreign = {f for f in files if f and f != recipe.root and not self._holds(recipe, f)}
        foreign -= {"."}
        exits = (
            each.model_copy(update={"place": recipe.label}) if each.place == "." else each
            for each in run.exit_failures
        )
        return run.model_copy(
            update={
                "cases": tuple(each for each in run.cases if each.file not in foreign),
                "load_failures": tuple(e for e in run.load_failures if e.file not in foreign),
                "skipped_files": tuple(e for e in run.skipped_files if e.file not in foreign),
                "exit_failures": tuple(exits),
            }
        )
