"""The text that existed when the maintainer acted. Whoever wrote it can edit it afterwards."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime

from patchwarden.action.job import Job
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import IssueText, Request
from patchwarden.errors import InvalidInput, Skipped
from patchwarden.host.github_replies import Issue, Post
from patchwarden.publish.github_status import MARKER
from patchwarden.records.base import digest_of
from patchwarden.records.incident import Comment


class IssueChanged(Skipped):
    rule = "issue-changed"

    def __init__(self, number: int) -> None:
        super().__init__(
            f"Issue {number} changed after the run was asked for.", "Read it, and ask again."
        )


def acted_at(job: Job, request: Request) -> datetime:
    """Return the event's own time or, for a dispatch, which has none, that of its workflow run."""
    run = job.inputs.run_id
    if request.at is None and request.via == "dispatch" and run:
        return job.github.run_started_at(run) or datetime.now(UTC)
    return request.at or datetime.now(UTC)


def pin_issue(job: Job, number: int, moment: datetime) -> str:
    """Return the digest of an issue that has not changed since a moment."""
    issue = job.github.issue(number)
    if issue.pull_request is not None:
        raise InvalidInput(f"Number {number} is a pull request.", "Name an issue.")
    if changed_since(issue, moment):
        raise IssueChanged(number)
    return _digest(issue)


def pinned_issue(job: Job, number: int, ticket: Ticket) -> IssueText:
    issue = job.github.issue(number)
    if _digest(issue) != ticket.text_digest:
        raise IssueChanged(number)
    return IssueText(issue.title, issue.body, issue.html_url, issue.user.login)


def changed_since(issue: Issue, moment: datetime) -> bool:
    # A new comment counts too: the REST API does not say when the text itself was last edited.
    return issue.updated_at is not None and issue.updated_at > moment


def as_of(remarks: Iterable[Post], moment: datetime) -> list[Post]:
    """Keep what people had written, and have not edited since. Commands are left out."""
    return [
        remark
        for remark in remarks
        if remark.written_at is not None
        and remark.written_at <= moment
        and not remark.user.is_bot
        and not remark.body.lstrip().lower().startswith((MARKER, "/patchwarden"))
    ]


def as_comment(remark: Post) -> Comment:
    return Comment(author=remark.user.login, body=remark.body, path=remark.path, line=remark.line)


def _digest(issue: Issue) -> str:
    return digest_of(json.dumps([issue.title, issue.body]).encode())
