"""Sending a finished review to GitHub. Its text is rendered anew, not taken from the outbox."""

import os
from pathlib import Path

from patchwarden.deliver.flow import read_report, report_failure
from patchwarden.errors import HostError, InvalidInput, PatchwardenError
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.host.secrets import Secrets
from patchwarden.publish import markdown
from patchwarden.records.delivery import Delivery, Target
from patchwarden.records.finding import errors
from patchwarden.records.result import Result, RunReport
from patchwarden.records.review import Review
from patchwarden.review.github import ReviewSender
from patchwarden.review.payload import review_payload
from patchwarden.runs.chain import StoredRun
from patchwarden.runs.store import resume_run


def deliver_review(
    folder: Path, digest: str | None, target: Target, github: GitHubRepository
) -> Delivery:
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
