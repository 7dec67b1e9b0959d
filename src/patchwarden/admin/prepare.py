"""Warm the caches: prepare the environment, and run the base's suite."""

from contextlib import suppress

from patchwarden.errors import PatchwardenError, PreparationError, Unprovable
from patchwarden.project import Project, open_project
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Counts
from patchwarden.records.result import Result
from patchwarden.records.suite import Environment
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.checks.baseline import SuiteTooLong, old_failures
from patchwarden.verifier.checks.not_tested import not_set_up
from patchwarden.verifier.checks.partial_suite import RULE as PARTIAL
from patchwarden.verifier.project_checks.check import FoundCheck
from patchwarden.verifier.testbed import Testbed
from patchwarden.verifier.testbeds import Testbeds


class Preparation(Record):
    """How the project was set up, and what its suite does on the base."""

    root: str
    setup: tuple[str, ...]
    environment: Environment
    baseline: Counts | None
    """None if the suite is too long to run whole."""
    checks: tuple[FoundCheck, ...]
    others: tuple["Preparation", ...] = ()
    """The same for the repository's other projects."""


def prepare(options: Options) -> Result:
    """Do what `patchwarden prepare` does."""

    def flow(run: RunContext) -> Conclusion:
        return Conclusion("done", output=dict(warm(run, open_project(run))))

    return start_run("prepare", options, flow)


def warm(run: RunContext, project: Project) -> Preparation:
    """Prepare each project and take its baseline. One that fails is a warning, unless all do."""
    testbeds = Testbeds(run, project)
    done: list[Preparation] = []
    failed: dict[str, PatchwardenError] = {}
    for recipe in testbeds.plan.recipes:
        try:
            done.append(_warm(testbeds.of(recipe)))
        except (PreparationError, Unprovable) as error:
            failed[recipe.label] = error
    if not done:
        raise next(iter(failed.values()))
    run.note(not_set_up(failed))
    return done[0].model_copy(update={"others": tuple(done[1:])})


def _warm(testbed: Testbed) -> Preparation:
    run, recipe, baseline = testbed.run, testbed.recipe, testbed.baseline()
    report = run.scope.report
    report(f"Detected {recipe.ecosystem} with {recipe.runner} in {recipe.root or 'the top folder'}")
    for line in (*(f"Set-up: {command}" for command in recipe.setup), f"Tests: {recipe.command}"):
        report(line)
    checks = tuple(map(FoundCheck.of, testbed.checks))
    for check in checks:
        report(f"Check {check}")
    tools = testbed.start_tools()
    environment = testbed.runner.result().environment
    report(f"Base image: {environment.base_image} ({environment.base_digest})")
    try:
        counts: Counts | None = Counts.of(baseline.result())
        run.note(old_failures(baseline.result()))
    except SuiteTooLong as error:
        counts = None
        message = f"Only the tests nearest to each change will run. {error.message}"
        run.note([Finding(rule=PARTIAL, severity="warning", message=message, remedy=error.remedy)])
    # A linter that cannot be had costs only its check.
    with suppress(PreparationError):
        tools.result()
    return Preparation(
        root=recipe.root,
        setup=recipe.setup,
        environment=environment,
        baseline=counts,
        checks=checks,
    )
