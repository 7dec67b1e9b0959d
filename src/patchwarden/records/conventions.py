"""How a project likes its pull requests: what its history shows, and what its settings say."""

from typing import Literal

from pydantic import Field

from patchwarden.records.base import Record
from patchwarden.records.delivery import BRANCH_PREFIX

Form = Literal["plain", "conventional", "tag", "emoji", "area"]
"""`Fix it`, `fix(scope): it`, `[Fix] it`, an emoji and then the words, or `area: fix it`."""


class TitleStyle(Record):
    """How the subjects of the base's commits are written."""

    form: Form = "plain"
    types: dict[str, str] = Field(default_factory=dict)
    """The history's word for each kind of work, such as "feat" or "ENH"."""
    scopes: tuple[str, ...] = ()
    """The scopes or areas in use, the commonest first."""
    always_scoped: bool = False
    by_folder: bool = False
    """Whether a scope or an area is a folder's path."""
    capital: bool | None = None
    """Whether the words after any prefix begin with one. None if the history does not say."""
    full_stop: bool = False


class Template(Record):
    """The project's pull request template, as it was written."""

    path: str
    text: str


class Conventions(Record):
    """Delivery takes only `style` from a run's record, and the rest from the trusted commit."""

    style: TitleStyle = TitleStyle()
    template: Template | None = None
    branch_prefix: str = BRANCH_PREFIX
    title: str | None = None
    sign_off: bool | str = False
    labels: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()
