"""Warm the caches: prepare the environment, and run the base's suite."""

from contextlib import suppress

from patchwarden.errors import PreparationError
from patchwarden.project import Project, open_project
from patchwarden.records.base import Record
from patchwarden.records.patch import Counts
from patchwarden.records.result import Result
from patchwarden.records.suite import Environment
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.checks.baseline import old_failures
from patchwarden.verifier.project_checks.check import FoundCheck
from patchwarden.verifier.testbed import start_testbed


class Preparation(Record):
    """How the project was set up, and what its suite does on the base."""

    root: str
    setup: tuple[str, ...]
    environment: Environment
    baseline: Counts
    checks: tuple[FoundCheck, ...]


def prepare(options: Options) -> Result:
    """Do what `patchwarden prepare` does."""

    def flow(run: RunContext) -> Conclusion:
        return Conclusion("done", output=dict(warm(run, open_project(run))))

    return start_run("prepare", options, flow)


def warm(run: RunContext, project: Project) -> Preparation:
    """Prepare and take the baseline, telling of each step."""
    testbed = start_testbed(run, project)
    recipe, report = testbed.recipe, run.scope.report
    report(f"Detected {recipe.ecosystem} with {recipe.runner} in {recipe.root or 'the top folder'}")
    for line in (*(f"Set-up: {command}" for command in recipe.setup), f"Tests: {recipe.command}"):
        report(line)
    checks = tuple(map(FoundCheck.of, testbed.checks))
    for check in checks:
        report(f"Check {check}")
    tools = testbed.start_tools()
    environment = testbed.runner.result().environment
    report(f"Base image: {environment.base_image} ({environment.base_digest})")
    baseline = testbed.baseline.result()
    run.note(old_failures(baseline))
    # A linter that cannot be had costs only its check.
    with suppress(PreparationError):
        tools.result()
    counts = Counts.of(baseline)
    return Preparation(
        root=recipe.root,
        setup=recipe.setup,
        environment=environment,
        baseline=counts,
        checks=checks,
    )
