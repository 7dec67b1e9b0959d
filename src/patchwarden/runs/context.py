"""What a flow is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import JsonValue

from patchwarden.config.load import Overrides
from patchwarden.errors import Outcome
from patchwarden.host.scope import Scope
from patchwarden.records.base import Record
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.exam import WrittenExam
from patchwarden.records.finding import Finding
from patchwarden.records.patch import VerifiedPatch
from patchwarden.runs.store import RunLog

T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    """What the caller of any command chooses."""

    repo: Path
    config: Path | None = None
    probes: Path | None = None
    runs: Path | None = None
    overrides: Overrides = field(default_factory=dict)
    commit: str = "HEAD"
    """The trusted commit."""
    settings_commit: str | None = None
    """The commit whose configuration is in force, if it is not that one."""
    branch: str | None = None
    """The branch that a pull request would aim at, if not the checkout's."""
    kind: str = "fix"
    """The kind of work, by its name in verifier/goals.py."""
    from_fork: bool = False
    """The patch is a stranger's, so nothing that it names is installed."""
    event: Mapping[str, JsonValue] = field(default_factory=dict)
    """What started the run, for the record."""
    report: Callable[[str], None] = lambda line: None
    history: Callable[[str, int], list[tuple[str, str]]] | None = None
    """Gives the authors and subjects of so many commits, which a shallow checkout lacks."""
    kept_exam: Callable[[str], WrittenExam | None] | None = None
    """Gives the examiner's tests for an issue's key, if they are kept elsewhere than the cache."""
    handle_signals: bool = True
    """End in good order on a signal. A library leaves signals to its caller."""


class Notes(Record):
    """Findings that are reported however the run ends."""

    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class RunContext:
    """One run, under way. A flow returns its result; what must outlive a failure goes to `log`."""

    options: Options
    log: RunLog
    scope: Scope
    pool: ThreadPoolExecutor
    on_exit: ExitStack
    """Unwound when all work on the side has stopped, and before the run is sealed."""

    def note(self, findings: Iterable[Finding]) -> None:
        """Put findings on the record, from any thread."""
        if found := tuple(findings):
            self.log.append("notes", Notes(findings=found))

    @property
    def notes(self) -> list[Finding]:
        return [finding for each in self.log.all("notes", Notes) for finding in each.findings]

    def spawn(self, work: Callable[[], T]) -> Future[T]:
        """Work on the side. It is cancelled, and waited for, when the flow ends."""
        return self.pool.submit(work)


@dataclass(frozen=True)
class Conclusion:
    """What a flow returns."""

    outcome: Outcome
    findings: tuple[Finding, ...] = ()
    verified: VerifiedPatch | None = None
    rejected_tree: str | None = None
    diagnosis: Diagnosis | None = None
    summary: str = ""
    """The model's words about the verified patch, or about why it gave up."""
    output: Mapping[str, object] = field(default_factory=dict)
    """Records and plain values that only this command has. They become the result's `details`."""
    cause: Finding | None = None
    """The error that cut the flow short. It is reported first."""
