"""The one status comment of an issue or a pull request, edited in place."""

from patchwarden.host.github_replies import Remark
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.records.delivery import Target

MARKER = "<!-- patchwarden:"
"""How each of our comments begins."""


class StatusComment:
    def __init__(self, github: GitHubRepository, target: Target) -> None:
        self._github = github
        self._thread = target.thread
        # A verdict on every push must not wipe out the answer to a maintainer's request.
        self._marker = f"{MARKER}{'check' if target.purpose == 'check' else 'status'} -->"

    def write(self, text: str, unless_it_holds: str | None = None) -> None:
        """Make the comment say this. With no thread to say it in, do nothing."""
        if (thread := self._thread) is None:
            return
        body = f"{self._marker}\n{text.strip()}"

        def look_then_write() -> None:
            found = list(filter(self._is_ours, self._github.comments(thread)))
            if not found:
                self._github.create_comment(thread, body)
                return
            ours, *later = found
            if ours.body != body and not (unless_it_holds and unless_it_holds in ours.body):
                self._github.edit_comment(ours.id, body)
            # Two gates that ran at the same moment may each have made one.
            for twin in later:
                if twin.user == ours.user:
                    self._github.delete_comment(twin.id)

        self._github.persist(look_then_write)

    def _is_ours(self, comment: Remark) -> bool:
        # Anyone can write the marker, and could later edit whatever was put into their comment.
        return comment.body.startswith(self._marker) and (
            comment.user.is_bot or comment.user.login == self._github.token_owner()
        )
