"""The files that a fix or a check ends with."""

from patchwarden.delivery.payloads import comment, pull_request
from patchwarden.records.base import Record
from patchwarden.records.result import Story

PULL_REQUEST = "outbox/pull-request.json"
COMMENT = "outbox/comment.json"


def outbox(story: Story) -> dict[str, bytes]:
    files = {COMMENT: _encoded(comment(story))}
    if story.verified:
        files[PULL_REQUEST] = _encoded(pull_request(story))
    return files


def _encoded(payload: Record) -> bytes:
    return payload.model_dump_json(indent=2).encode() + b"\n"
