"""The testbeds of a repository's projects, and the suite that they make for one change."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TypeVar

from patchwarden.errors import NoTestsHere, PatchwardenError, PreparationError, Unprovable
from patchwarden.languages.recipe import Recipe
from patchwarden.project import Project
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Role
from patchwarden.records.suite import SuiteRun
from patchwarden.runs.context import RunContext
from patchwarden.sandbox.joint_runner import JointRunner, joined
from patchwarden.sandbox.plan import plan_projects
from patchwarden.sandbox.reach import Homes, Reach, left_out, reach_of
from patchwarden.sandbox.suite_runner import Extent, Part, Runner
from patchwarden.verifier import testbed
from patchwarden.verifier.checks import not_tested, partial_suite
from patchwarden.verifier.checks.baseline import SuiteTooLong
from patchwarden.verifier.nearby import within_reach
from patchwarden.verifier.project_checks.check import ProjectCheck
from patchwarden.verifier.testbed import Testbed

T = TypeVar("T")
Changes = Sequence[tuple[str, Role]]

_MOST_PROJECTS = 8
"""Each costs an image and three runs of its suite. Those that a change touches always run."""


@dataclass(frozen=True)
class Suite:
    """The tests that a change must face, in one project or several."""

    parts: tuple[Part, ...]
    extents: tuple[Extent, ...]
    baseline: Future[SuiteRun]
    findings: tuple[Finding, ...] = ()
    left_out: tuple[str, ...] = ()

    @property
    def runner(self) -> Runner:
        return joined(self.parts)


class Testbeds:
    """A project is prepared only once it is asked for. Safe to use from several threads."""

    def __init__(
        self, run: RunContext, project: Project, may_be_broken: bool = False, fresh: bool = False
    ) -> None:
        self.run, self.project = run, project
        self.plan = plan_projects(project.repository, project.base, project.settings)
        self._homes = Homes(self.plan.recipes)
        self._options = {"may_be_broken": may_be_broken, "fresh": fresh}
        self._started: dict[str, Testbed] = {}
        self._lock = threading.Lock()

    def of(self, recipe: Recipe) -> Testbed:
        with self._lock:
            if (label := recipe.label) not in self._started:
                whole = recipe.model_copy(update={"chosen": ()})
                started = testbed.start_testbed(self.run, self.project, whole, **self._options)
                self._started[label] = started
            return self._started[label]

    @property
    def first(self) -> Testbed:
        """Where a command runs that belongs to no project, such as a capability's."""
        return self.of(self.plan.recipes[0])

    def warm_up(self) -> Future[object] | None:
        """Begin what every patch will need. Return the last step of that, if there is any."""
        if len(self.plan.recipes) > 1:
            return None
        bed = self.first
        last: Future[object] = Future()
        step = bed.runner if len(bed.recipe.members) > 1 else bed.baseline()
        step.add_done_callback(lambda done: _pass_on(done, last))
        return last

    def holding(self, path: str) -> list[Recipe]:
        """Return the projects whose tools and tests see a file."""
        homes = self._homes.of(path, running=True)
        return [home.recipe for home in homes if home.recipe] or [self.plan.recipes[0]]

    def checks_of(self, recipe: Recipe) -> list[ProjectCheck]:
        """Return a project's checks, which leave the files of the others to those."""

        def own(check: ProjectCheck) -> ProjectCheck:
            return replace(check, covers=lambda p: check.covers(p) and self._holds(recipe, p))

        checks = self.of(recipe).checks
        return [own(each) for each in checks] if len(self.plan.recipes) > 1 else list(checks)

    def with_suite(self, changes: Changes | None, work: Callable[[Suite], T]) -> T:
        """Do some work on the suite for these changes, or on that of the whole repository.

        The work need not wait for the baseline, so it starts again if that turns out too long.
        """
        try:
            return work(self._suite(changes))
        except SuiteTooLong:
            if changes is None:
                raise
            return work(self._suite(changes))

    def reach(self, changes: Changes | None) -> Reach:
        if changes is None:
            return Reach(self.plan.recipes, frozenset(r.label for r in self.plan.recipes))
        reach = reach_of(self.plan, changes)
        if not reach.recipes:
            path, gap = next(iter(reach.untested.items()))
            raise gap.error or NoTestsHere(
                f"{path} lies in the project {gap.root or '.'}, and {gap.reason}.",
                "If it has tests, say how they run under [[project]].",
            )
        anchors = [r for r in self._anchors() if all(r.label != e.label for e in reach.recipes)]
        order = [recipe.label for recipe in (*self._anchors(), *self.plan.recipes)]
        recipes = sorted((*anchors, *reach.recipes), key=lambda recipe: order.index(recipe.label))
        touched = reach.touched | {recipe.label for recipe in self._anchors()}
        return replace(reach, recipes=tuple(recipes), touched=touched)

    def _holds(self, recipe: Recipe, path: str) -> bool:
        return any(each.label == recipe.label for each in self.holding(path))

    def _anchors(self) -> list[Recipe]:
        """Probes and service checks were written for one project's environment."""
        settings, recipes = self.project.settings, self.plan.recipes
        if settings.service_check:
            return [next((recipe for recipe in recipes if recipe.services), recipes[0])]
        has_probes = settings.probe or self.project.configuration.probes
        return [recipes[0]] if has_probes and self.plan.has_lead else []

    def _suite(self, changes: Changes | None) -> Suite:
        reach = self.reach(changes)
        dependants = [recipe for recipe in reach.recipes if recipe.label not in reach.touched]
        beyond = dependants[max(_MOST_PROJECTS - len(reach.touched), 1) :]
        findings = [*not_tested.in_gaps(reach.untested), *partial_suite.too_many(beyond)]
        ready: list[tuple[Part, Extent, Future[SuiteRun]]] = []
        failed: dict[str, PatchwardenError] = {}
        for recipe in (each for each in reach.recipes if each not in beyond):
            try:
                ready.append(self._ready(recipe, changes, wait=len(reach.recipes) > 1))
            except (PreparationError, Unprovable) as error:
                failed[recipe.label] = error
                is_last = recipe.label in reach.touched and reach.touched <= failed.keys()
                if recipe.label in reach.tested or is_last:
                    raise
        if not ready:
            raise next(iter(failed.values()))
        parts, extents, baselines = zip(*ready, strict=True)
        findings += not_tested.not_set_up(failed)
        findings += partial_suite.beyond_the_budget(extents)
        baseline = baselines[0]
        if len(parts) > 1:
            runs = [(part.recipe, run.result()) for part, run in zip(parts, baselines, strict=True)]
            baseline = Future()
            baseline.set_result(JointRunner(parts).merge(runs))
        others = left_out(self.plan, [part.recipe for part in parts])
        return Suite(parts, extents, baseline, tuple(findings), others)

    def _ready(
        self, recipe: Recipe, changes: Changes | None, wait: bool
    ) -> tuple[Part, Extent, Future[SuiteRun]]:
        bed, extent = self.of(recipe), Extent(recipe.chosen)
        baseline = bed.baseline(extent)
        if wait or recipe.chosen or baseline.done():
            if recipe.chosen and isinstance(baseline.exception(), Unprovable):
                # These members have no test yet, which the patch may be about to mend.
                return self._ready(bed.recipe, changes, wait)
            if changes is not None and isinstance(baseline.exception(), SuiteTooLong):
                extent = Extent(recipe.chosen, self._nearest(recipe, (path for path, _ in changes)))
                baseline = bed.baseline(extent)
            baseline.result()
        return Part(recipe, bed.runner.result().within(extent)), extent, baseline

    def _nearest(self, recipe: Recipe, paths: Iterable[str]) -> tuple[str, ...]:
        return within_reach(self.project, list(paths), lambda path: self._holds(recipe, path))


def _pass_on(done: Future[T], to: Future[object]) -> None:
    """A suite that is too long is no failure yet: a patch will say which part of it matters."""
    if done.cancelled():
        to.cancel()
    elif (error := done.exception()) and not isinstance(error, SuiteTooLong):
        to.set_exception(error)
    else:
        to.set_result(None)
