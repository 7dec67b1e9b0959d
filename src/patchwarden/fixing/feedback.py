"""What one attempt hands to the next: the edits to go on from, and what is wrong with them."""

from patchwarden.fixing.answer import Request
from patchwarden.host.repository import Repository
from patchwarden.languages.project import is_hidden
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Base

_DIFF_FED_BACK = 12_000


class Edits(Record):
    """An attempt's work, which policy allowed."""

    attempt: int
    tree: str
    """With deletions and renames done, but without what a capability or a test runner wrote.
    That follows from the rest, so it would go stale, or be edited by hand."""
    diff: str = ""
    summary: str = ""
    moves: tuple[Request, ...] = ()
    """The deletions and renames that are done, those of earlier attempts too."""
    snapshots: tuple[str, ...] = ()
    """The tests whose snapshots the attempt asked for."""
    requests_failed: bool = False
    """Whether a request could not be carried out, so that the proof never saw these edits."""
    verified: bool = False
    findings: tuple[Finding, ...] = ()
    """Why they are not the end of the work."""


class Dropped(Record):
    """An attempt whose edits are in no later one's files."""

    attempt: int
    findings: tuple[Finding, ...]
    diff: str = ""


class Feedback(Record):
    """The one thing that flows back to the model."""

    kept: Edits | None = None
    """The last edits that policy allowed, from which the retry starts."""
    dropped: Dropped | None = None
    """The last attempt, unless it is that one."""


def shown_diff(repository: Repository, base: Base, old: str, new: str) -> str:
    """Remind a model of what it changed. A file that it deleted or moved takes only a line."""
    # The diff of a hidden file that was written over would show what it held.
    hidden = dict.fromkeys(p for p in repository.differences(old, new) if is_hidden(base, p))
    trees = (repository.edit(tree, hidden) for tree in (old, new))
    diff = repository.git("diff-tree", "--patch", "--find-renames", "--irreversible-delete", *trees)
    cut = b"\n[The rest is left out.]" if len(diff) > _DIFF_FED_BACK else b""
    # Cut between lines: half a secret would escape redaction.
    shown = diff[:_DIFF_FED_BACK].rpartition(b"\n")[0] if cut else diff
    return (shown + cut).decode(errors="replace")
