"""What the outbox holds, in the fields of GitHub's own requests."""

from typing import Literal

from pydantic import Field

from patchwarden.records.base import Record

BRANCH_PREFIX = "patchwarden/"
TITLE_LIMIT = 256
BODY_LIMIT = 65_536


class PullRequest(Record):
    title: str = Field(min_length=1, max_length=TITLE_LIMIT)
    body: str = Field(max_length=BODY_LIMIT)
    head: str = Field(pattern=f"^{BRANCH_PREFIX}")
    base: str
    draft: Literal[True] = True


class CommentPayload(Record):
    body: str = Field(max_length=BODY_LIMIT)
