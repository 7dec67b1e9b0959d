"""Which pull requests close which issues. Only GraphQL knows of a link that was made by hand."""

from typing import Literal

from pydantic import AwareDatetime, Field

from patchwarden.host.github_replies import Reply

Side = Literal["issue", "pullRequest"]

_LINKS = {"issue": "closedByPullRequestsReferences", "pullRequest": "closingIssuesReferences"}


def links_query(side: Side) -> str:
    """Return the query for what an issue, or a pull request, is linked to."""
    return (
        "query($owner: String!, $name: String!, $number: Int!) {"
        f" repository(owner: $owner, name: $name) {{ {side}(number: $number) {{"
        f" {_LINKS[side]}(first: 50) {{ nodes {{ number state url createdAt }} }} }} }} }}"
    )


class Linked(Reply):
    """The other end of such a link, in whatever repository."""

    number: int
    state: str = "OPEN"
    url: str = ""
    created_at: AwareDatetime | None = Field(default=None, validation_alias="createdAt")


def links_in(data: object, side: Side) -> list[Linked]:
    """Read the answer to that query. What the token may not see is null."""
    for name in ("repository", side, _LINKS[side], "nodes"):
        data = data.get(name) if isinstance(data, dict) else None
    return [Linked.of(node) for node in data if node] if isinstance(data, list) else []
