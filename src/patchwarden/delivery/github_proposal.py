"""Proposals on an issue. Each has a comment of its own, which Patchwarden never edits."""

from patchwarden.delivery import markdown
from patchwarden.delivery.github_status import MARKER, is_ours
from patchwarden.delivery.proposal import carried_by
from patchwarden.errors import PatchwardenError
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.records.approval import ChangeProposal

WAITING = "**Patchwarden is waiting for approval** of its latest proposal on this issue."
"""What the status comment says meanwhile."""

_PROPOSAL = f"{MARKER}proposal -->"


def post_proposal(github: GitHubRepository, thread: int, page: str) -> None:
    _post_once(github, thread, f"{_PROPOSAL}\n{page}")


def find_proposal(github: GitHubRepository, thread: int, digest: str) -> ChangeProposal | None:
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
