"""The table [pull_request]. Each field's docstring is its entry in the manual."""

import re

from pydantic import field_validator

from patchwarden.records.base import Record
from patchwarden.records.delivery import BRANCH_PREFIX

PLACEHOLDERS = ("title", "type", "scope", "number")
# What `git check-ref-format` refuses.
_NO_BRANCH = re.compile(r"[\0- \x7f~^:?*\[\\]|\.\.|@\{|//|(?:^|/)\.|\.lock(?:/|$)|^[-/]|[./]$|^$")


class PullRequestSettings(Record):
    """Where a draft goes, and what overrides the conventions that are found."""

    base: str | None = None
    """The branch that drafts go into. Unset, the one that is checked out."""
    branch_prefix: str = BRANCH_PREFIX
    """What the names of Patchwarden's branches begin with."""
    title: str | None = None
    """A pattern for the title and the commit's subject, with any of `{title}`, `{type}`, `{scope}`
    and `{number}`. Unset, they [follow the history](#conventions)."""
    sign_off: bool | str = False
    """Add `Signed-off-by` to the commit: `true` for its author, or else `"Name <address>"`."""
    labels: tuple[str, ...] = ()
    """Labels for a new draft."""
    reviewers: tuple[str, ...] = ()
    """Who is asked to review a new draft: logins, or teams as `ORG/TEAM`."""
    changelog: bool = True
    """Write a changelog entry or fragment, where the project keeps them."""

    @field_validator("base")
    @classmethod
    def _names_a_branch(cls, name: str | None) -> str | None:
        if name is not None and _NO_BRANCH.search(name):
            raise ValueError(f"{name!r} is no name for a branch")
        return name and name.removeprefix("refs/heads/")

    @field_validator("branch_prefix")
    @classmethod
    def _begins_a_branch(cls, prefix: str) -> str:
        prefix += "" if prefix.endswith(("/", "-", "_")) else "/"
        if not re.fullmatch(r"[\w./-]{2,100}", prefix, re.ASCII) or _NO_BRANCH.search(f"{prefix}x"):
            raise ValueError('a prefix is written like "bot/" or "bot-", and cannot be empty')
        return prefix

    @field_validator("title")
    @classmethod
    def _has_known_placeholders(cls, pattern: str | None) -> str | None:
        if pattern is not None and not (pattern.strip() and pattern.isprintable()):
            raise ValueError('a title is one line, such as "{type}: {title}"')
        for name in re.findall(r"\{([^{}]*)\}", pattern or ""):
            if name not in PLACEHOLDERS:
                known = ", ".join(f"{{{each}}}" for each in PLACEHOLDERS)
                raise ValueError(f"{{{name}}} is none of {known}")
        return pattern

    @field_validator("sign_off", mode="before")
    @classmethod
    def _names_a_signer(cls, signer: object) -> object:
        named = isinstance(signer, str) and signer.isprintable()
        if isinstance(signer, bool) or (
            named and re.fullmatch(r"[^<>]+ <[^<>\s]+@[^<>\s]+>", str(signer))
        ):
            return signer
        raise ValueError('it is true or false, without quotes, or "Name <address>"')

    @field_validator("labels")
    @classmethod
    def _are_labels(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        if not all(0 < len(label.strip()) <= 50 for label in labels):
            raise ValueError("a label has 1 to 50 characters")
        return tuple(dict.fromkeys(label.strip() for label in labels))

    @field_validator("reviewers")
    @classmethod
    def _are_logins(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if not re.fullmatch(r"@?[\w-]+(?:/[\w.-]+|\[bot\])?", name, re.ASCII):
                raise ValueError(f"{name!r} is neither a login nor ORG/TEAM")
        return tuple(dict.fromkeys(name.removeprefix("@") for name in names))
