"""Between an issue and the pull requests that close it. A lookup that fails stops no run.

GitHub links only a pull request for the default branch, so descriptions are read too.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice

from patchwarden.action.job import ActionJob
from patchwarden.errors import GitHubError, Skipped
from patchwarden.issues.references import closed_by

_NEWEST_PULLS = 300
_MOST_ISSUES = 5


class AlreadyProposed(Skipped):
    """Someone has got there first."""

    rule = "already-proposed"

    def __init__(self, url: str, command: str) -> None:
        super().__init__(
            f"An open pull request already closes this issue, so no model was called: {url}",
            f"Comment `/patchwarden check` there to hold it against the issue, or "
            f"`/patchwarden {command} anyway` here to go ahead.",
        )
        self.url = url


def require_unproposed(
    job: ActionJob, issue: int, command: str, since: datetime | None = None
) -> None:
    """Raise `AlreadyProposed` for an open pull request that closes the issue, if it is so new."""
    for url, opened in _pulls_closing(job, issue) if job.inputs.token else ():
        if not (since and opened and opened <= since):
            raise AlreadyProposed(url, command)


def _pulls_closing(job: ActionJob, issue: int) -> Iterator[tuple[str, datetime | None]]:
    github = job.github
    with _or_logged(job):
        for linked in github.linked("issue", issue):
            if linked.state == "OPEN":
                yield f"{github.url}/pull/{linked.number}", linked.created_at
    with _or_logged(job):
        for pull in islice(github.open_pulls(), _NEWEST_PULLS):
            if issue in closed_by(pull.body, github.url):
                yield f"{github.url}/pull/{pull.number}", pull.created_at


def issues_closed(job: ActionJob, pull: int, description: str) -> list[int]:
    """Return the numbers that a pull request closes. One may be no issue's."""
    numbers = closed_by(description, job.github.url)
    with _or_logged(job):
        numbers += [linked.number for linked in job.github.linked("pullRequest", pull)]
    return list(dict.fromkeys(numbers))[:_MOST_ISSUES]


@contextmanager
def _or_logged(job: ActionJob) -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        job.runner.log(f"Going on without knowing all that closes an issue. {error.message}")
