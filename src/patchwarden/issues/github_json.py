"""An issue as GitHub writes it: a REST reply, an event, or `gh issue view --json`."""

from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationError,
)

from patchwarden.errors import InvalidInput
from patchwarden.records.incident import Comment

_TRUSTED = ("OWNER", "MEMBER", "COLLABORATOR")


class _Comment(BaseModel):
    body: str | None = None
    login: str | None = Field(
        default=None,
        validation_alias=AliasChoices(AliasPath("user", "login"), AliasPath("author", "login")),
    )
    association: str | None = Field(
        default=None, validation_alias=AliasChoices("author_association", "authorAssociation")
    )
    minimized: bool | None = Field(default=None, validation_alias="isMinimized")


def _only_a_list(comments: object) -> object:
    """The REST API gives the number of comments under the same name."""
    return comments if isinstance(comments, list) else []


class GitHubIssue(BaseModel):
    title: str
    body: str | None = None
    number: PositiveInt | None = None
    url: str | None = Field(default=None, validation_alias=AliasChoices("html_url", "url"))
    comments: Annotated[list[_Comment], BeforeValidator(_only_a_list)] = []

    def trusted_comments(self) -> list[Comment]:
        # GitHub shows a deleted account as "ghost".
        return [
            Comment(author=comment.login or "ghost", body=comment.body)
            for comment in self.comments
            if comment.body and comment.association in _TRUSTED and not comment.minimized
        ]


def parse_issue(document: Any, what: str) -> GitHubIssue:
    """`what` is, say, "The issue file x.json"."""
    if isinstance(document, list) and len(document) == 1:
        document = document[0]
    remedy = "Save one issue with `gh issue view NUMBER --json title,body,number,url,comments`."
    if not isinstance(document, dict):
        raise InvalidInput(f"{what} is JSON, but not one issue.", remedy)
    if isinstance(document.get("issue"), dict):
        comments = [document["comment"]] if document.get("comment") else []
        document = {**document["issue"], "comments": comments}
    try:
        return GitHubIssue.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InvalidInput(
            f"{what} is not a GitHub issue ({place}: {problem['msg']}).", remedy
        ) from error
