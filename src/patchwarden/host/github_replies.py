"""The parts of GitHub's replies that are used. Whatever may be absent has a default."""

from typing import Any, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError, model_validator

from patchwarden.errors import GitHubError


class Reply(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data

    @classmethod
    def of(cls, data: object) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            raise GitHubError(
                f"GitHub's reply is not a {cls.__name__}: {first['loc']} {first['msg']}.",
                "Check GITHUB_API_URL.",
            ) from error


class Account(Reply):
    login: str = "ghost"
    """GitHub's own name for a deleted account."""
    type: str = "User"

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.login.endswith("[bot]")


class Permission(Reply):
    permission: str = "none"


class Issue(Reply):
    title: str
    body: str = ""
    html_url: str | None = None
    user: Account = Account()
    updated_at: AwareDatetime | None = None
    pull_request: dict[str, Any] | None = None


class Remark(Reply):
    """A comment on an issue or on a line, or the text of a review."""

    id: int
    body: str = ""
    user: Account = Account()
    author_association: str = ""
    created_at: AwareDatetime | None = None
    updated_at: AwareDatetime | None = None
    submitted_at: AwareDatetime | None = None
    path: str | None = None
    line: int | None = None

    @property
    def written_at(self) -> AwareDatetime | None:
        return self.updated_at or self.created_at or self.submitted_at


class Home(Reply):
    full_name: str = ""


class Side(Reply):
    ref: str = ""
    sha: str = ""
    repo: Home = Home()


class Pull(Reply):
    number: int
    state: str = "open"
    html_url: str = ""
    user: Account | None = None
    head: Side = Side()
    base: Side = Side()


class Object(Reply):
    sha: str


class Ref(Reply):
    ref: str = ""
    object: Object


class Commit(Object):
    tree: Object
    message: str = ""
    parents: tuple[Object, ...] = ()


class ChangedFile(Reply):
    filename: str


class Comparison(Reply):
    status: str
    files: tuple[ChangedFile, ...] | None = None


class WorkflowRun(Reply):
    run_started_at: AwareDatetime | None = None


class Job(Reply):
    id: int
    name: str = "job"
    conclusion: str = ""
