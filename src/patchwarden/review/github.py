"""Posting a review with only what is new, and remembering what has been done.

The status comment keeps the keys of finished tasks. Each review keeps the marks of its findings:
it cannot be deleted, so they stay known whatever becomes of their threads.
"""

import re
from collections.abc import Callable

from patchwarden.host.github import Refused
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.publish.github_status import StatusComment, is_ours
from patchwarden.records.delivery import Target
from patchwarden.records.result import RunReport
from patchwarden.records.review import KEY_PATTERN, Review
from patchwarden.review.payload import REVIEW_MARKER, review_payload, review_status


class ReviewSender:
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
