"""Telling the names that a request for a feature gives from those that an examiner made up."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from patchwarden.host.git import GitFailed
from patchwarden.host.repository import Repository
from patchwarden.languages.table import missing_name
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Change


@dataclass(frozen=True)
class NewNames:
    """Reads a failure's message. With no `feature`, no name is either given or guessed."""

    repository: Repository
    base: str
    feature: str
    tests: str
    """The text of the examiner's files."""
    may_be_a_bug: bool
    """Then the issue names old things too, and lacking one of those is the examiner's slip."""

    @classmethod
    def of(
        cls, repository: Repository, base: str, tests: Iterable[Change], issue: Incident, kind: str
    ) -> Self:
        """The report of a bug gives no new name."""
        texts = (issue.title, issue.body, *(each.body for each in issue.comments))
        feature = "\n".join(texts) if kind in ("feature", "auto") else ""
        contents = (repository.blob(change.new.blob) for change in tests if change.new)
        code = b"\n".join(contents).decode(errors="replace")
        return cls(repository, base, feature, code, may_be_a_bug=kind == "auto")

    def lacks_given(self, message: str) -> bool:
        """Say whether a failure is for want of names, and the issue gives each of them."""
        wanted = _wanted(message)
        return bool(wanted) and all(
            _says(self.feature, name) and not (self.may_be_a_bug and self._is_old(name))
            for name in wanted
        )

    def lacks_guessed(self, message: str) -> bool:
        """Say whether it is for want of a name that only the examiner's tests know."""
        return bool(self.feature) and any(
            _says(self.tests, name) and not _says(self.feature, name) and not self._is_old(name)
            for name in _wanted(message)
        )

    def _is_old(self, name: str) -> bool:
        try:
            self.repository.git("grep", "--quiet", "-IFw", "-e", name, self.base)
        except GitFailed:
            return False
        return True


def _wanted(message: str) -> set[str]:
    # A compiler tells of several at once.
    return {missing_name(line).rpartition(".")[2] for line in message.splitlines()} - {""}


def _says(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
