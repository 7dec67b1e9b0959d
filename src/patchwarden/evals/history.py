"""The changes that a repository has merged, and what `check` says of each."""

import re
import time
from dataclasses import replace
from typing import NamedTuple

from patchwarden.errors import Outcome
from patchwarden.fixing.check import check_head
from patchwarden.host.repository import Repository
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Grade, Kind
from patchwarden.runs.context import Options

_GITHUB_MERGE = re.compile(r"Merge pull request (#\d+) from \S+")
_LONGEST_SUBJECT = 200


class Merged(NamedTuple):
    """A merge commit, a squash or a plain commit, which changed its first parent."""

    commit: str
    parent: str
    subject: str


class Row(Record):
    """What `check` said of one merged change."""

    commit: str
    subject: str
    outcome: Outcome
    kind: Kind | None = None
    """The kind of work that it was verified as."""
    grade: Grade | None = None
    seconds: float
    run: str | None = None
    findings: tuple[Finding, ...] = ()

    def rules(self, severity: str) -> list[str]:
        """Name each rule that has a finding of this severity, once."""
        return list(dict.fromkeys(f.rule for f in self.findings if f.severity == severity))


def merged_changes(repository: Repository, head: str, most: int | None = None) -> list[Merged]:
    """Follow first parents from a commit, newest first.

    A root commit, and the oldest of a shallow clone, have no base to be checked against.
    """
    # Git reads the count as a 32-bit number.
    limit = [] if most is None else [f"--max-count={min(most, 2**31 - 1)}"]
    log = repository.git("log", "--first-parent", "-z", "--format=%H %P%n%s%n%b", *limit, head)
    changes = []
    for entry in log.decode(errors="replace").split("\0")[:-1]:
        ids, subject, body = entry.split("\n", 2)
        commit, *parents = ids.split()
        # Such a subject names only a branch. The pull request's title opens the body.
        if (merge := _GITHUB_MERGE.fullmatch(subject)) and (title := body.partition("\n")[0]):
            subject = f"{title} ({merge[1]})"
        if parents:
            changes.append(Merged(commit, parents[0], subject[:_LONGEST_SUBJECT]))
    return changes


def check_merged(options: Options, change: Merged) -> Row:
    """Check a change against its first parent, in a run of its own."""
    start = time.monotonic()
    result = check_head(replace(options, commit=change.parent), change.commit)
    seconds = round(time.monotonic() - start, 1)
    return Row(
        commit=change.commit,
        subject=change.subject,
        outcome=result.outcome,
        kind=result.kind,
        grade=result.grade,
        seconds=seconds,
        run=result.run,
        findings=result.findings,
    )
