"""An issue as it was when the maintainer acted. Whoever wrote it can edit it afterwards."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cache, partial

from patchwarden.action.job import ActionJob
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import AboutIssue, Fix, IssueText, Request
from patchwarden.errors import InvalidInput, Skipped
from patchwarden.host.github_replies import Account, Issue, Post
from patchwarden.host.secrets import Secrets
from patchwarden.project import Project
from patchwarden.publish.github_comments import MARKER
from patchwarden.records.base import digest_of
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Comment, Incident

_LOOKUPS = 100
"""Each costs one of the token's thousand requests an hour."""
_ASSOCIATED = ("OWNER", "MEMBER", "COLLABORATOR")


class IssueChanged(Skipped):
    """The text may no longer be what the maintainer saw."""

    rule = "issue-changed"

    def __init__(self, number: int) -> None:
        super().__init__(
            f"Issue {number} changed after the run was asked for.", "Read it, and ask again."
        )


def acted_at(job: ActionJob, request: Request) -> datetime:
    """Return the event's own time or, for a dispatch, which has none, that of its workflow run."""
    run = job.inputs.run_id
    if request.at is None and request.via == "dispatch" and run:
        return job.github.run_started_at(run) or datetime.now(UTC)
    return request.at or datetime.now(UTC)


def pin_issue(job: ActionJob, number: int, moment: datetime) -> str:
    """Return the digest of an issue that has not changed since a moment."""
    issue = job.github.issue(number)
    if issue.pull_request is not None:
        raise InvalidInput(f"Number {number} is a pull request.", "Name an issue.")
    if changed_since(issue, moment):
        raise IssueChanged(number)
    return _digest(issue)


def _pinned_issue(job: ActionJob, number: int, ticket: Ticket) -> IssueText:
    issue = job.github.issue(number)
    if _digest(issue) != ticket.text_digest:
        raise IssueChanged(number)
    return IssueText(issue.title, issue.body, issue.html_url, issue.user.login)


def changed_since(issue: Issue, moment: datetime) -> bool:
    """Say whether the text may have been edited after a moment."""
    # A new comment counts too: the REST API does not say when the text itself was last edited.
    return issue.updated_at is not None and issue.updated_at > moment


def as_of(posts: Iterable[Post], moment: datetime) -> list[Post]:
    """Keep what people had written, and have not edited since. Commands are left out."""
    return [
        post
        for post in posts
        if post.written_at is not None
        and post.written_at <= moment
        and not post.user.is_bot
        and not post.body.lstrip().lower().startswith((MARKER, "/patchwarden"))
    ]


def as_comment(post: Post) -> Comment:
    """Keep of a post what a model is shown."""
    return Comment(author=post.user.login, body=post.body, path=post.path, line=post.line)


def _digest(issue: Issue) -> str:
    return digest_of(json.dumps([issue.title, issue.body]).encode())


def issue_incident(
    job: ActionJob, trigger: Fix | AboutIssue, ticket: Ticket, project: Project, secrets: Secrets
) -> Incident:
    """Read the issue, the comments that had been written by then, the hint, and attachments."""
    from patchwarden.action.attachments import is_attachment, with_attachments
    from patchwarden.issues.issue import MOST_COMMENTS, make_incident

    text = trigger.text or _pinned_issue(job, trigger.number, ticket)
    posts = job.github.comments(trigger.number) if job.inputs.token else ()
    room = MOST_COMMENTS - bool(trigger.hint)
    chosen, left_out = _choose_comments(job, as_of(posts, ticket.acted_at), text.author, room)
    comments = [as_comment(post) for post in chosen]
    if trigger.hint:
        comments.append(Comment(author=trigger.request.sender, body=trigger.hint))
    incident = make_incident(
        title=text.title,
        body=text.body,
        number=trigger.number,
        url=text.url,
        comments=comments,
        is_fetched=partial(is_attachment, job),
        settings=project.settings,
        secrets=secrets,
    )
    incident = incident.model_copy(update={"findings": (*incident.findings, *left_out)})
    return with_attachments(job, incident, [trigger.number], project.settings, secrets)


def _choose_comments(
    job: ActionJob, posts: Sequence[Post], reporter: str, room: int
) -> tuple[list[Post], list[Finding]]:
    """Keep the maintainers', then the reporter's, then the newest; in the order of writing."""
    from patchwarden.issues.issue import gives_an_order

    # A private member of an organisation shows no association, so it only sets the order of asking.
    likely = sorted(posts, key=lambda post: post.author_association not in _ASSOCIATED)
    asked = set(list(dict.fromkeys(post.user for post in likely))[:_LOOKUPS])

    @cache
    def is_maintainer(account: Account) -> bool:
        return account in asked and job.can_write(account)

    ranked = list(reversed(posts))
    if len(ranked) > room:
        ranked.sort(key=lambda r: (not is_maintainer(r.user), r.user.login != reporter))
    kept: list[Post] = []
    orders: list[Post] = []
    for post in ranked:
        if len(kept) < room:
            hostile = gives_an_order(post.body) and not is_maintainer(post.user)
            (orders if hostile else kept).append(post)
    findings = []
    if orders:
        authors = ", ".join(sorted({post.user.login for post in orders})[:5])
        findings.append(
            Finding(
                rule="comment-left-out",
                severity="warning",
                message=f"Comments that give orders to a model were left out: {len(orders)}, by "
                f"people without write permission, among them {authors}.",
                remedy="If one holds facts that matter, repeat them in a comment of your own.",
            )
        )
    if len(kept) + len(orders) < len(posts):
        findings.append(
            Finding(
                rule="text-cut",
                severity="warning",
                message=f"Only {len(kept)} of {len(posts)} comments were read: the maintainers' "
                "first, then the reporter's, then the newest.",
                remedy="Repeat what matters in a comment of your own.",
            )
        )
    chosen = {post.id for post in kept}
    return [post for post in posts if post.id in chosen], findings
