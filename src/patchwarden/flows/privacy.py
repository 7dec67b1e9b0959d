"""Showing `Privacy` the repository and the patch. It makes the decisions."""

from collections.abc import Iterator

from patchwarden.attempt.survey import named_files
from patchwarden.flows.project import Project
from patchwarden.flows.session import Session
from patchwarden.host.text import to_text
from patchwarden.records.finding import Refusal
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Candidate
from patchwarden.records.privacy import Privacy

_MOST_NAMED_FILES = 50
_LARGEST_FILE = 1024 * 1024


def privacy_for(incident: Incident, project: Project) -> Privacy:
    return Privacy(incident, _quotable(incident, project))


def copied_evidence(session: Session, project: Project, candidate: Candidate) -> Refusal | None:
    if not (session.incident and session.incident.evidence):
        return None
    versions = {
        path: (_text(project, candidate.base.tree, path), _text(project, candidate.tree, path))
        for path in (change.path for change in candidate.changes)
    }
    findings = tuple(session.log.privacy.copied_into(versions))
    return Refusal(stage="policy", findings=findings) if findings else None


def _quotable(incident: Incident, project: Project) -> Iterator[str]:
    """Yield the paths, and the files that a traceback in the evidence may have quoted."""
    tree = project.base.tree
    files = project.repository.files(tree)
    yield from files
    small = [path for path, entry in files.items() if entry.size < _LARGEST_FILE]
    named = named_files("\n".join(item.text for item in incident.evidence), small)
    for path in list(named)[:_MOST_NAMED_FILES]:
        yield _text(project, tree, path)


def _text(project: Project, tree: str, path: str) -> str:
    return to_text(project.repository.read(tree, path) or b"", errors="replace")
