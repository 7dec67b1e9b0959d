"""The one status comment of an issue or a pull request, edited in place."""

from patchwarden.host.github_replies import Post
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.records.delivery import BODY_LIMIT, Target

MARKER = "<!-- patchwarden:"
"""How each of our comments begins."""
_MEMORY = f"\n\n{MARKER}memory "


class StatusComment:
    def __init__(self, github: GitHubRepository, target: Target) -> None:
        self._github = github
        self._thread = target.thread
        # A verdict on every push must not wipe out the answer to a maintainer's request.
        kind = target.purpose if target.purpose in ("check", "diagnose", "review") else "status"
        self._marker = f"{MARKER}{kind} -->"

    def memory(self) -> str:
        """Return what an earlier job left, unseen, at the comment's end."""
        return _memory_of(self._find(self._thread) if self._thread else [])

    def write(self, text: str, unless_it_holds: str | None = None, memory: str = "") -> None:
        """Make the comment say this, if there is a thread. Its memory stays unless one is given."""
        if (thread := self._thread) is None:
            return

        def look_then_write() -> None:
            found = self._find(thread)
            body = f"{self._marker}\n{text.strip()}"
            if kept := memory or _memory_of(found):
                body += f"{_MEMORY}{kept}"[: BODY_LIMIT - len(body.encode()) - 4] + " -->"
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

    def _find(self, thread: int) -> list[Post]:
        return [c for c in self._github.comments(thread) if is_ours(self._github, c, self._marker)]


def is_ours(github: GitHubRepository, remark: Post, marker: str) -> bool:
    # Anyone can write the marker, and could later edit whatever was put into their comment.
    return remark.body.startswith(marker) and (
        remark.user.is_bot or remark.user.login == github.token_owner
    )


def _memory_of(comments: list[Post]) -> str:
    body = comments[0].body.replace("\r", "") if comments else ""
    return body.partition(_MEMORY)[2].partition(" -->")[0]
