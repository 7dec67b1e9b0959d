"""Taking the incident in, inside the run."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from patchwarden.host.secrets import Secrets
from patchwarden.host.text import to_text
from patchwarden.issues.evidence import attach
from patchwarden.issues.issue import read_issue
from patchwarden.issues.mentions import named_files
from patchwarden.project import Project
from patchwarden.records.incident import Incident
from patchwarden.runs.context import RunContext
from patchwarden.runs.privacy import Privacy

_MOST_NAMED_FILES = 50
_LARGEST_FILE = 1024 * 1024

Intake = Callable[[Project, Secrets], Incident]
"""Reads the incident. It is called inside the run, so that a halt is recorded and reported."""


def from_files(issue: Path, evidence: Sequence[Path] = ()) -> Intake:
    def intake(project: Project, secrets: Secrets) -> Incident:
        incident = read_issue(issue, project.settings, secrets)
        return attach(incident, evidence, project.settings, secrets) if evidence else incident

    return intake


def load_issue(run: RunContext, project: Project, intake: Intake) -> Incident:
    """Read the incident, record it, and keep its evidence out of all that is recorded later."""
    incident = intake(project, run.scope.secrets)
    run.log.privacy = Privacy(incident, _quotable(incident, project))
    run.log.append("incident", incident)
    return incident


def _quotable(incident: Incident, project: Project) -> Iterator[str]:
    """Yield the paths, and the files that a traceback in the evidence may have quoted."""
    tree = project.base.tree
    files = project.repository.files(tree)
    yield from files
    small = [path for path, entry in files.items() if entry.size < _LARGEST_FILE]
    named = named_files("\n".join(item.text for item in incident.evidence), small)
    for path in list(named)[:_MOST_NAMED_FILES]:
        yield to_text(project.repository.read(tree, path) or b"", errors="replace")
