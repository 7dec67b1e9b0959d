"""Sending a finished review to GitHub, with only what is new. Its text is rendered anew.

The status comment keeps the keys of finished tasks. Each review keeps the marks of its findings:
it cannot be deleted, so they stay known whatever becomes of their threads.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path

from patchwarden.deliver.flow import read_report, report_failure
from patchwarden.errors import HostError, InvalidInput, PatchwardenError
from patchwarden.host.github import Refused
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.host.secrets import Secrets
from patchwarden.publish import markdown
from patchwarden.publish.github_comments import StatusComment, is_ours
from patchwarden.records.delivery import Delivery, Target
from patchwarden.records.finding import errors
from patchwarden.records.result import Result, RunReport
from patchwarden.records.review import KEY_PATTERN, Review
from patchwarden.review.payload import REVIEW_MARKER, review_payload, review_status
from patchwarden.runs.chain import StoredRun
from patchwarden.runs.store import resume_run


def deliver_review(
    folder: Path, digest: str | None, target: Target, github: GitHubRepository
) -> Delivery:
    """Verify a run and post its review. A failure is reported on the pull request."""
    try:
        run, report = read_report(folder, digest)
        if (review := run.last("review", Review)) is None:
            raise _why_none(report)
        with resume_run(folder, Secrets.from_environ(os.environ)) as log:
            sender = ReviewSender(github, target)
            sender.send(review, report, lambda what: log.intend("remote", f"{github.name}: {what}"))
            delivery = Delivery(repository=github.name, target=target, outcome=report.outcome)
            log.append("delivery", delivery)
    except PatchwardenError as error:
        return report_failure(error, target, github)
    return delivery


def deliver_own_review(folder: Path, number: int | None, github: GitHubRepository) -> Result:
    """Send a review that the operator made."""
    if number is None:
        raise InvalidInput("Which pull request was reviewed?", "Give it as --issue-number.")
    run, report = read_report(folder)
    if (review := run.last("review", Review)) is None:
        raise InvalidInput("The run holds no review.", "Make one, without --plan-only.")
    pull = github.pull(number)
    if pull.head.sha != review.plan.head:
        raise InvalidInput(
            f"The run reviewed {review.plan.head}, which is not the head of pull request {number}.",
            "Check the number, or review its head.",
        )
    target = Target(purpose="review", base_branch=pull.base.ref, thread=number)
    delivery = deliver_review(folder, None, target, github)
    return Result(
        run=str(folder),
        outcome=delivery.outcome if delivery.findings else "done",
        findings=delivery.findings,
        details={"run_outcome": report.outcome},
    )


def is_review(run: StoredRun) -> bool:
    """Say whether the command `review` made this run."""
    return run.links[0].data.get("command") == "review"


def preview(run: StoredRun, report: RunReport) -> str:
    """Return the review as one page of Markdown, for a job's summary."""
    if (review := run.last("review", Review)) is None:
        return markdown.inline(str(_why_none(report)))
    return review_payload(review, report, inline=False).body


def _why_none(report: RunReport) -> PatchwardenError:
    kind = InvalidInput if report.outcome == "invalid" else HostError
    said = [f"{finding.message} {finding.remedy}" for finding in errors(report.findings)]
    return kind(" ".join(said) or "The run holds no review.")


class ReviewSender:
    """Posts on one pull request, and knows what earlier jobs posted there."""

    def __init__(self, github: GitHubRepository, target: Target) -> None:
        assert target.thread, "a review needs a pull request"
        self._github = github
        self._number = target.thread
        self._status = StatusComment(github, target)

    def delivered(self) -> list[str]:
        """Return the keys of the tasks whose findings earlier jobs have dealt with."""
        return _keys(self._status.memory())

    def send(self, review: Review, report: RunReport, intend: Callable[[str], None]) -> None:
        delivered, earlier = self.delivered(), self._markers()
        done, posted = set(delivered), {mark for line in earlier for mark in _marks(line)}
        new = tuple(
            found
            for found in review.findings
            if posted.isdisjoint(found.marks) and not done.issuperset(found.sources)
        )
        review = review.model_copy(update={"findings": new})
        if new or (review.done and not earlier):
            intend(f"review on {self._number}")
            self._post(review, report)
        # Last, so that no task counts as done while its findings are not posted.
        intend(f"comment on {self._number}")
        # Where the comment is full, the keys at the end are lost, and their tasks are done again.
        keys = dict.fromkeys((*review.done, *delivered))
        self._status.write(review_status(review, report), memory="".join(keys))

    def _post(self, review: Review, report: RunReport) -> None:
        payload = review_payload(review, report)
        try:
            self._post_once(payload.body, payload.model_dump(mode="json"))
        except Refused as error:
            if error.status != 422:
                raise
            # One line that GitHub's diff lacks, or a commit that was pushed over, fails it all.
            body = review_payload(review, report, inline=False).body
            self._post_once(body, {"body": body})

    def _post_once(self, body: str, fields: dict[str, object]) -> None:
        def look_then_post() -> None:
            if _first_line(body) not in self._markers():
                self._github.create_review(self._number, fields)

        self._github.persist(look_then_post)

    def _markers(self) -> list[str]:
        reviews = self._github.reviews(self._number)
        return [_first_line(r.body) for r in reviews if is_ours(self._github, r, REVIEW_MARKER)]


def _first_line(body: str) -> str:
    return body.partition("\n")[0].strip()


def _marks(marker: str) -> list[str]:
    return _keys(marker.removeprefix(REVIEW_MARKER).removesuffix(" -->"))


def _keys(text: str) -> list[str]:
    """Return the keys in a row of them. What was damaged matches no task, and does no harm."""
    return re.findall(KEY_PATTERN, text)
