"""What all the patches of one run are proved against: a suite runner, and the base's results."""

from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property

from patchwarden.languages.recipe import Recipe
from patchwarden.project import Project
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Counts
from patchwarden.records.suite import SuiteRun
from patchwarden.runs.context import RunContext
from patchwarden.runs.store import BASELINES
from patchwarden.sandbox.container_runner import open_runner
from patchwarden.sandbox.plan import plan
from patchwarden.sandbox.suite_runner import SuiteRunner
from patchwarden.verifier.checks.baseline import require_usable, run_baseline
from patchwarden.verifier.project_checks.check import ProjectCheck
from patchwarden.verifier.project_checks.find import find_checks


@dataclass(frozen=True)
class Testbed:
    """The runner and the baseline come about on the side, while a model works."""

    run: RunContext
    project: Project
    recipe: Recipe
    runner: Future[SuiteRunner]
    baseline: Future[SuiteRun]

    @cached_property
    def checks(self) -> tuple[ProjectCheck, ...]:
        return find_checks(self.project, self.recipe)

    def start_tools(self) -> Future[str]:
        """Return the image that holds the checks' tools. The first call begins it."""
        return self._tools

    @cached_property
    def _tools(self) -> Future[str]:
        commands = list(dict.fromkeys(c for each in self.checks for c in each.tool.commands))
        return self.run.spawn(
            lambda: self.runner.result().install_tools(commands) if commands else ""
        )


def start_testbed(
    run: RunContext, project: Project, *, may_be_broken: bool = False, fresh: bool = False
) -> Testbed:
    """Fail now on what can be known now, and leave the rest to the background.

    `may_be_broken` accepts a base on which no test loads. `fresh` ignores a cached baseline.
    """
    recipe = plan(project.repository, project.base, project.settings)
    run.note(Finding(rule="environment", severity="note", message=note) for note in recipe.notes)
    runner = open_runner(run, project, recipe)

    def take_baseline() -> SuiteRun:
        run.log.append("environment", runner.result().environment)
        folder = None if fresh else run.scope.cache / BASELINES
        baseline = run_baseline(runner.result(), project.base, project.settings, folder)
        run.log.append("baseline", counts := Counts.of(baseline))
        run.scope.report(
            f"Baseline: {counts.passed} pass, {counts.failed} fail, {counts.skipped} skip"
        )
        return baseline if may_be_broken else require_usable(baseline)

    return Testbed(run, project, recipe, runner, run.spawn(take_baseline))
