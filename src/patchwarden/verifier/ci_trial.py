"""Going without what was taken from CI, where the project does better so."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from patchwarden.errors import PatchwardenError, PreparationError, Unprovable
from patchwarden.host.files import write_atomically
from patchwarden.languages.recipe import Recipe
from patchwarden.project import Project
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Counts
from patchwarden.runs.context import RunContext
from patchwarden.runs.store import BASELINES
from patchwarden.sandbox.prepare import digest
from patchwarden.sandbox.suite_runner import SuiteRunner
from patchwarden.verifier.checks.baseline import SuiteTooLong, require_usable, run_baseline

Opener = Callable[[RunContext, Project, Recipe], Future[SuiteRunner]]

_SHOWN = 500
_TRUSTED_SECONDS = 7 * 24 * 60 * 60
_PASSES_FOR_A_FAILURE = 10


class Fitted(NamedTuple):
    """The recipe that is in force, and its runner."""

    recipe: Recipe
    runner: SuiteRunner


def open_fitting(
    run: RunContext, project: Project, recipe: Recipe, opener: Opener, compare: bool = True
) -> Future[Fitted]:
    """Open a recipe, or else its `without_ci`. Like `opener`, it fails now on what it can.

    Without `compare`, failing tests are no reason: they may be the very ones that fail in CI.
    """
    plain = recipe.without_ci
    try:
        first = opener(run, project, recipe)
    except PreparationError as error:
        if not plain:
            raise
        second = open_fitting(run, project, plain, opener, compare)
        _tell(run, error.message)
        return second
    if not plain:
        return run.spawn(lambda: Fitted(recipe, first.result()))
    return run.spawn(lambda: _better(run, project, recipe, plain, first, opener, compare))


def _tell(run: RunContext, why: str) -> None:
    message = f"What was taken from CI was left out again. {why[:_SHOWN]}"
    remedy = "`environment.read_ci = false` saves the try."
    run.note([Finding(rule="environment", severity="note", message=message, remedy=remedy)])


def _better(
    run: RunContext,
    project: Project,
    recipe: Recipe,
    plain: Recipe,
    first: Future[SuiteRunner],
    opener: Opener,
    compare: bool,
) -> Fitted:
    def fall_back(why: str, runner: SuiteRunner | None = None) -> Fitted:
        fitted = Fitted(plain, runner or opener(run, project, plain).result())
        _tell(run, why)
        return fitted

    try:
        runner = first.result()
    except PreparationError as error:
        return fall_back(error.message)
    # The version and system packages that CI itself tests with need only be had.
    same = (recipe.env, recipe.args, recipe.finish) == (plain.env, plain.args, plain.finish)
    if same or not compare:
        return Fitted(recipe, runner)
    # The answer holds for later commits too, which then run only as much as their change needs.
    key = digest(runner.environment.key, str(project.repository.checkout.resolve()))
    verdict = run.scope.cache / BASELINES / f"ci-{key}"
    with suppress(OSError):
        if time.time() - verdict.stat().st_mtime < _TRUSTED_SECONDS:
            why = verdict.read_text("utf-8")
            return fall_back(why) if why else Fitted(recipe, runner)
    why, other = "", None
    with suppress(SuiteTooLong):
        passed, is_sound = _result(run, project, runner)
        if not is_sound:
            with suppress(PreparationError):
                other = opener(run, project, plain).result()
                if (more := _result(run, project, other)[0]) > passed:
                    why = f"{passed} tests pass with it, and {more} without."
        if not (passed or why):
            return Fitted(recipe, runner)  # A broken base decides nothing.
    with suppress(OSError, PatchwardenError):
        write_atomically(verdict, why.encode())
    return fall_back(why, other) if why else Fitted(recipe, runner)


def _result(run: RunContext, project: Project, runner: SuiteRunner) -> tuple[int, bool]:
    """Return how many tests pass, and whether so little fails that no comparison is needed."""
    try:
        baseline = require_usable(run_baseline(runner, project, run.scope.cache / BASELINES, True))
    except SuiteTooLong:
        raise
    except (PreparationError, Unprovable):
        return 0, False
    counts, is_whole = Counts.of(baseline), not (baseline.load_failures or baseline.exit_failures)
    return counts.passed, is_whole and counts.passed > counts.failed * _PASSES_FOR_A_FAILURE
