"""What the patches of one run are proved against, in one project: a runner, and the base's run."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property

from patchwarden.languages.recipe import Recipe
from patchwarden.project import Project
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Counts
from patchwarden.records.suite import SuiteRun
from patchwarden.runs.context import RunContext
from patchwarden.runs.store import BASELINES
from patchwarden.sandbox.container_runner import open_runner
from patchwarden.sandbox.suite_runner import Extent, SuiteRunner
from patchwarden.verifier.checks.baseline import require_usable, run_baseline
from patchwarden.verifier.ci_trial import Fitted, open_fitting
from patchwarden.verifier.project_checks.check import ProjectCheck
from patchwarden.verifier.project_checks.find import find_checks

_WHOLE = Extent()


@dataclass(frozen=True)
class Testbed:
    """The runner and the baseline come about on the side, while a model works."""

    run: RunContext
    project: Project
    recipe: Recipe
    runner: Future[SuiteRunner]
    may_be_broken: bool = False
    """Accept a base on which no test loads."""
    fresh: bool = False
    """Ignore a cached baseline."""
    fitted: Future[Fitted] | None = None
    _baselines: dict[Extent, Future[SuiteRun]] = field(default_factory=dict, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def baseline(self, extent: Extent = _WHOLE) -> Future[SuiteRun]:
        """Return the base's run of so much of the suite. The first call begins it."""
        with self._lock:
            if extent not in self._baselines:
                self._baselines[extent] = self.run.spawn(lambda: self._take_baseline(extent))
            return self._baselines[extent]

    @property
    def in_force(self) -> Recipe:
        """The recipe of `runner`, which may have had to do without what CI adds."""
        return self.fitted.result().recipe if self.fitted else self.recipe

    @cached_property
    def checks(self) -> Sequence[ProjectCheck]:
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

    def _take_baseline(self, extent: Extent) -> SuiteRun:
        run, project, runner = self.run, self.project, self.runner.result().within(extent)
        run.log.append("environment", runner.environment)
        folder = None if self.fresh else run.scope.cache / BASELINES
        # A command of the user's own runs whole, whatever is selected.
        may_narrow = not (extent.files or self.may_be_broken or self.recipe.ecosystem == "custom")
        baseline = run_baseline(runner, project, folder, may_narrow)
        run.log.append("baseline", counts := Counts.of(baseline))
        where = f" of {self.recipe.root}" if self.recipe.root else ""
        run.scope.report(
            f"Baseline{where}: {counts.passed} pass, {counts.failed} fail, {counts.skipped} skip"
        )
        return baseline if self.may_be_broken else require_usable(baseline)


def start_testbed(
    run: RunContext,
    project: Project,
    recipe: Recipe,
    *,
    may_be_broken: bool = False,
    fresh: bool = False,
) -> Testbed:
    """Fail now on what can be known now, and prepare the image in the background."""
    run.note(Finding(rule="environment", severity="note", message=note) for note in recipe.notes)
    if not recipe.without_ci:
        runner = open_runner(run, project, recipe)
        return Testbed(run, project, recipe, runner, may_be_broken, fresh)
    fitted = open_fitting(run, project, recipe, open_runner, compare=not may_be_broken)
    runner = run.spawn(lambda: fitted.result().runner)
    return Testbed(run, project, recipe, runner, may_be_broken, fresh, fitted)
