"""The comment that carries a proposal from one job to another. It is never edited."""

import re
from contextlib import suppress

from pydantic import ValidationError

from patchwarden.errors import PatchwardenError
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.publish import markdown
from patchwarden.publish.github_status import MARKER, is_ours
from patchwarden.publish.pages import render
from patchwarden.records.approval import ApprovalRequest
from patchwarden.records.base import canonical, digest
from patchwarden.records.result import RunReport

# No line of indented JSON can close a fence, and it is ASCII, so nothing in it is hidden.
_CARRIED = re.compile(r"^```json\n(\{\n.*?\n\})\n```$", re.M | re.S)


WAITING = "**Patchwarden is waiting for approval** of its latest proposal on this issue."
"""What the status comment says meanwhile."""

_PROPOSAL = f"{MARKER}proposal -->"


def approval_page(report: RunReport) -> str | None:
    """Return the comment of a run that ended at its approval; None for any other run."""
    if report.proposal and report.outcome == "awaiting_approval":
        # JSON's own escape keeps a marker of ours, or the end of the fold, out of the page.
        record = canonical(report.proposal).decode().replace("<", "\\u003c")
        return render("proposal.md.j2", report, record=record, digest=digest(report.proposal))
    if report.decision and report.outcome in ("done", "rejected"):
        return render("decision.md.j2", report)
    return None


def carried_by(comment: str, wanted: str) -> ApprovalRequest | None:
    """Return the proposal in a comment, if it hashes to the digest that an approver gave."""
    for text in _CARRIED.findall(comment.replace("\r\n", "\n")):
        with suppress(ValidationError):
            if digest(proposal := ApprovalRequest.model_validate_json(text)) == wanted:
                return proposal
    return None


def post_proposal(github: GitHubRepository, thread: int, page: str) -> None:
    _post_once(github, thread, f"{_PROPOSAL}\n{page}")


def find_proposal(github: GitHubRepository, thread: int, digest: str) -> ApprovalRequest | None:
    posted = (c for c in github.comments(thread) if is_ours(github, c, _PROPOSAL))
    return next(filter(None, (carried_by(comment.body, digest) for comment in posted)), None)


def post_refusal(
    github: GitHubRepository, thread: int, command: int | None, refusal: PatchwardenError
) -> None:
    text = f"**Patchwarden did not act on that decision.** {markdown.inline(str(refusal))}"
    post_answer(github, thread, command, text)


def post_answer(github: GitHubRepository, thread: int, command: int | None, text: str) -> None:
    """Answer a command apart from the status, which may be telling of the one that came first."""
    _post_once(github, thread, f"{MARKER}answer {command} -->\n{text}")


def _post_once(github: GitHubRepository, thread: int, body: str) -> None:
    def look_then_post() -> None:
        if not any(is_ours(github, comment, body.strip()) for comment in github.comments(thread)):
            github.create_comment(thread, body)

    github.persist(look_then_post)
