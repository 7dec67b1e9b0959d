"""Taking the incident in, inside the run."""

from collections.abc import Callable, Sequence
from pathlib import Path

from patchwarden.attempt.brief import text_cuts
from patchwarden.flows.privacy import privacy_for
from patchwarden.flows.project import Project
from patchwarden.flows.session import Session
from patchwarden.host.secrets import Secrets
from patchwarden.intake.evidence import attach
from patchwarden.intake.issue import read_issue
from patchwarden.records.incident import Incident

Intake = Callable[[Project, Secrets], Incident]
"""Reads the incident. It is called inside the run, so that a halt is recorded and reported."""


def from_files(issue: Path, evidence: Sequence[Path] = ()) -> Intake:
    def intake(project: Project, secrets: Secrets) -> Incident:
        incident = read_issue(issue, project.settings, secrets)
        return attach(incident, evidence, project.settings, secrets) if evidence else incident

    return intake


def take_in(session: Session, project: Project, intake: Intake) -> Incident:
    session.incident = intake(project, session.scope.secrets)
    session.log.privacy = privacy_for(session.incident, project)
    session.findings += text_cuts(session.incident, project.settings)
    session.log.append("incident", session.incident)
    return session.incident
