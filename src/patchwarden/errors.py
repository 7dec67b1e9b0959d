"""Every way a run can end, and the errors that end one early."""

from typing import ClassVar, Literal

Outcome = Literal[
    "verified",
    "done",
    "skipped",
    "awaiting_approval",
    "rejected",
    "exhausted",
    "declined",
    "timed_out",
    "halted",
    "invalid",
    "error",
]

EXIT_CODES: dict[Outcome, int] = {
    "verified": 0,
    "done": 0,
    "skipped": 0,
    "awaiting_approval": 0,
    "rejected": 1,
    "exhausted": 1,
    "declined": 1,
    "timed_out": 1,
    "halted": 1,
    "invalid": 2,
    "error": 3,
}


class PatchwardenError(Exception):
    """An expected failure. It names its cause and its remedy, and is shown without a traceback."""

    outcome: ClassVar[Outcome] = "error"
    rule: ClassVar[str] = "internal-error"

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(f"{message} {remedy}".strip())
        self.message = message
        self.remedy = remedy


class InvalidInput(PatchwardenError):
    """An argument, a file or a setting is wrong."""

    outcome = "invalid"
    rule = "invalid-input"


class HostError(PatchwardenError):
    """Git, the disk or a process of ours failed."""

    rule = "host-error"


class EngineError(PatchwardenError):
    """The container engine failed, which says nothing about a patch."""

    rule = "engine-error"


class PreparationError(PatchwardenError):
    """The repository's tests could not be made to run on the base commit."""

    rule = "environment-error"


class ProviderError(PatchwardenError):
    """The model's provider, or the worker that talks to it, failed."""

    rule = "provider-error"


class GitHubError(PatchwardenError):
    """GitHub refused a request or could not be reached."""

    rule = "github-error"


class Unprovable(PatchwardenError):
    """No test could show a fix here, so no attempt is worth paying for."""

    outcome = "declined"
    rule = "unprovable"


class NoTestsHere(Unprovable):
    """All of a change lies in projects that have no tests."""


class Skipped(PatchwardenError):
    """There is nothing to do."""

    outcome = "skipped"
    rule = "skipped"


class Halted(PatchwardenError):
    """Something hostile was seen, and the run must not go on."""

    outcome = "halted"
    rule = "halted"


class OutOfTime(PatchwardenError):
    """The run's wall-clock budget is spent."""

    outcome = "timed_out"
    rule = "out-of-time"


class Cancelled(PatchwardenError):
    """A signal stopped the run, or the run no longer needs this piece of work."""

    rule = "cancelled"


class UnusablePatch(PatchwardenError):
    """Git cannot make a tree from a patch or a workspace."""

    outcome = "rejected"
    rule = "unusable-patch"


class BrokenRecord(PatchwardenError):
    """A run's folder is not what the run wrote."""

    outcome = "rejected"
    rule = "broken-record"
