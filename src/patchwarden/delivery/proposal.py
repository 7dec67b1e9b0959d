"""The comment that carries a proposal from one job to another, with no server between them."""

import re
from contextlib import suppress

from pydantic import ValidationError

from patchwarden.delivery.pages import render
from patchwarden.records.approval import ChangeProposal
from patchwarden.records.canonical import canonical, digest
from patchwarden.records.result import Story

# No line of indented JSON can close a fence, and it is ASCII, so nothing in it is hidden.
_CARRIED = re.compile(r"^```json\n(\{\n.*?\n\})\n```$", re.M | re.S)


def approval_page(story: Story) -> str | None:
    """Return the comment of a run that ended at its approval; None for any other run."""
    if story.proposal and story.outcome == "awaiting_approval":
        # JSON's own escape keeps a marker of ours, or the end of the fold, out of the page.
        record = canonical(story.proposal).decode().replace("<", "\\u003c")
        return render("proposal.md.j2", story, record=record, digest=digest(story.proposal))
    if story.decision and story.outcome in ("done", "rejected"):
        return render("decision.md.j2", story)
    return None


def carried_by(comment: str, wanted: str) -> ChangeProposal | None:
    """Return the proposal in a comment, if it hashes to the digest that an approver gave."""
    for text in _CARRIED.findall(comment.replace("\r\n", "\n")):
        with suppress(ValidationError):
            if digest(proposal := ChangeProposal.model_validate_json(text)) == wanted:
                return proposal
    return None
