"""Taking the incident in, inside the run, and finding the files that it names."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from posixpath import basename

from patchwarden.host.secrets import Secrets
from patchwarden.host.text import to_text
from patchwarden.issues.evidence import attach
from patchwarden.issues.issue import read_issue
from patchwarden.project import Project
from patchwarden.records.incident import Incident
from patchwarden.runs.context import RunContext
from patchwarden.runs.privacy import Privacy

_MOST_NAMED_FILES = 50
_LARGEST_FILE = 1024 * 1024

Intake = Callable[[Project, Secrets], Incident]
"""Reads the incident. It is called inside the run, so that a halt is recorded and reported."""


_PATH = re.compile(r"[\w@+./\\-]+")


def from_files(issue: Path, evidence: Sequence[Path] = ()) -> Intake:
    """Return the intake of an issue file, with any files of evidence."""

    def intake(project: Project, secrets: Secrets) -> Incident:
        incident = read_issue(issue, project.settings, secrets)
        return attach(incident, evidence, project.settings, secrets) if evidence else incident

    return intake


def load_issue(run: RunContext, project: Project, intake: Intake) -> Incident:
    """Read the incident, record it, and keep its evidence out of all that is recorded later."""
    incident = intake(project, run.scope.secrets)
    record_issue(run, project, incident, "incident")
    return incident


def record_issue(run: RunContext, project: Project, incident: Incident, kind: str) -> None:
    """`kind` is "incident" for what a run is to solve, and "issue" for what it checks against."""
    run.log.privacy = Privacy(incident, _quotable(incident, project))
    run.log.append(kind, incident)


def _quotable(incident: Incident, project: Project) -> Iterator[str]:
    """Yield the paths, and the files that a traceback in the evidence may have quoted."""
    tree = project.base.tree
    files = project.repository.files(tree)
    yield from files
    small = [path for path, entry in files.items() if entry.size < _LARGEST_FILE]
    named = named_files("\n".join(item.text for item in incident.evidence), small)
    for path in list(named)[:_MOST_NAMED_FILES]:
        yield to_text(project.repository.read(tree, path) or b"", errors="replace")


def named_files(text: str, paths: Collection[str]) -> dict[str, int | None]:
    """Find the files that text names, under whatever prefix, each with its last line number.

    The one named last comes first, since that is where a Python traceback failed.
    """
    by_name = defaultdict(list)
    for path in paths:
        by_name[basename(path)].append(path)
    found: dict[str, int | None] = {}
    for match in reversed(list(_PATH.finditer(text))):
        mention = match[0].replace("\\", "/").rstrip(".")
        candidates = by_name.get(basename(mention), []) if "." in mention else []
        if best := _best(mention, candidates):
            line = re.match(r'(?:", line |:)(\d{1,7})', text[match.end() : match.end() + 16])
            found[best] = found.get(best) or (int(line[1]) if line else None)
    return found


def _best(mention: str, candidates: list[str]) -> str | None:
    """Return the one candidate that shares the longest ending with the mention."""
    parts = mention.split("/")
    for start in range(len(parts)):
        ending = "/".join(parts[start:])
        if ending in candidates:
            return ending
        # A bare name at the end of some other path is too weak: many packages have a utils.py.
        if start == 0 or "/" in ending:
            matches = [path for path in candidates if path.endswith(f"/{ending}")]
            if len(matches) == 1:
                return matches[0]
    return None
