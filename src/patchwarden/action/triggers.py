"""What an event can ask for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

Via = Literal["label", "comment", "dispatch", "pull_request", "workflow_run"]


@dataclass(frozen=True)
class IssueText:
    title: str
    body: str
    url: str | None
    author: str = ""


@dataclass(frozen=True)
class Request:
    """Who asked, how, and when."""

    via: Via
    sender: str
    by_bot: bool
    at: datetime | None = None
    comment: int | None = None
    """The id of the comment that holds the command."""


@dataclass(frozen=True)
class Fix:
    request: Request
    number: int
    text: IssueText | None
    """As the event has it, which is as the maintainer saw it. A dispatch carries none."""
    hint: str = ""
    """What followed the command."""


@dataclass(frozen=True)
class Diagnose:
    request: Request
    number: int
    text: IssueText | None
    hint: str = ""


@dataclass(frozen=True)
class Decide:
    request: Request
    number: int
    text: IssueText
    decision: Literal["approve", "reject"]
    digest: str


@dataclass(frozen=True)
class Revise:
    request: Request
    number: int
    text: IssueText
    wish: str


class Commits(NamedTuple):
    base: str
    base_branch: str
    head: str


@dataclass(frozen=True)
class Review:
    request: Request
    number: int
    from_fork: bool
    """True only where that leaves the job without secrets and a write token."""
    commits: Commits | None = None
    """A comment's event does not name them."""


@dataclass(frozen=True)
class Check:
    request: Request
    number: int
    base: str
    base_branch: str
    head: str
    from_fork: bool


@dataclass(frozen=True)
class FailedRun:
    request: Request
    run: int
    workflow: str
    url: str | None
    number: None = None
    """It has no issue to comment on."""


@dataclass(frozen=True)
class Help:
    request: Request
    number: int
    why: str
    """Opens the answer. It repeats nothing of the comment but a command's name."""


Trigger = Fix | Diagnose | Decide | Revise | Review | Check | FailedRun | Help
