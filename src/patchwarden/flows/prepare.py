"""Warm the caches: prepare the environment, and run the base's suite."""

from patchwarden.errors import Outcome
from patchwarden.flows.project import Project, open_project
from patchwarden.flows.session import Options, Session, conduct
from patchwarden.flows.workshop import open_workshop
from patchwarden.proof.baseline import old_failures
from patchwarden.records.proof import Counts
from patchwarden.records.result import Result


def prepare(options: Options) -> Result:
    def flow(session: Session) -> Outcome:
        warm(session, open_project(session))
        return "done"

    return conduct("prepare", options, flow)


def warm(session: Session, project: Project) -> None:
    workshop = open_workshop(session, project)
    recipe, report = workshop.recipe, session.scope.report
    report(f"Detected {recipe.ecosystem} with {recipe.runner} in {recipe.root or 'the top folder'}")
    for line in (*(f"Set-up: {command}" for command in recipe.setup), f"Tests: {recipe.command}"):
        report(line)
    environment = workshop.bench.result().environment
    report(f"Base image: {environment.base_image} ({environment.base_digest})")
    baseline = workshop.baseline.result()
    session.findings += old_failures(baseline)
    session.details |= {
        "root": recipe.root,
        "setup": list(recipe.setup),
        "environment": environment.model_dump(mode="json"),
        "baseline": Counts.of(baseline).model_dump(mode="json"),
    }
