"""The comment that a diagnosis ends with."""

from patchwarden.delivery.pages import render
from patchwarden.delivery.payloads import comment
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.payload import CommentPayload
from patchwarden.records.result import Story


def diagnosis_comment(story: Story, diagnosis: Diagnosis | None) -> CommentPayload:
    if diagnosis or story.outcome == "exhausted":
        return CommentPayload(body=render("diagnosis.md.j2", story, diagnosis=diagnosis))
    return comment(story)
