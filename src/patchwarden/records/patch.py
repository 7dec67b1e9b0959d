"""A patch, from the tree that someone proposes to the one that policy allows."""

from typing import Literal, Self

from pydantic import Field, model_validator

from patchwarden.host.repository import Entry
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding, errors

Role = Literal["source", "test", "docs"]


class Base(Record):
    """The trusted commit."""

    commit: str
    tree: str
    branch: str
    hidden: tuple[str, ...] = ()
    """Our configuration, packs and probe files: in no workspace or container, and in no patch."""


class Version(Record):
    """One side of a change."""

    mode: str
    blob: str

    @property
    def entry(self) -> Entry:
        return Entry(self.mode, self.blob)


class Change(Record):
    """One path that differs. A rename is a removal and an addition."""

    path: str
    role: Role
    """The role "test" covers test files and whatever lies in a folder of tests."""
    old: Version | None
    new: Version | None


class Candidate(Record):
    """A patch that Git derived. `tree` is its identity, down to the commit on GitHub."""

    base: Base
    tree: str
    changes: tuple[Change, ...]
    diff: bytes = Field(default=b"", exclude=True, repr=False)
    """Not serialised: it may hold a secret, and need not be UTF-8."""


class ChangedTest(Record):
    """An existing test whose meaning a patch changes, where the configuration allows that."""

    path: str
    name: str
    """Such as "TestSplit::test_exact"; empty when the change bears on the whole file."""


class AllowedPatch(Record):
    """Made by policy alone."""

    candidate: Candidate
    findings: tuple[Finding, ...] = ()
    changed_tests: tuple[ChangedTest, ...] = ()

    @model_validator(mode="after")
    def _has_no_error(self) -> Self:
        if errors(self.findings):
            raise ValueError("a patch with an error cannot be allowed")
        return self
