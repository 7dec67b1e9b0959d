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


def feature_text(kind: str, incident: Incident | None) -> str:
    """Return the text in which new names may be given. The report of a bug gives none."""
    if kind != "feature" or not incident:
        return ""
    return "\n".join((incident.title, incident.body, *(each.body for each in incident.comments)))


@dataclass(frozen=True)
class NewNames:
    """Reads a failure's message. With no `feature`, no name is either given or guessed."""

    repository: Repository
    base: str
    feature: str
    tests: str
    """The text of the examiner's files."""

    @classmethod
    def of(cls, repository: Repository, base: str, tests: Iterable[Change], feature: str) -> Self:
        contents = (repository.blob(change.new.blob) for change in tests if change.new)
        return cls(repository, base, feature, b"\n".join(contents).decode(errors="replace"))

    def lacks_given(self, message: str) -> bool:
        """Say whether a failure is for want of names, and the issue gives each of them."""
        wanted = _wanted(message)
        return bool(wanted) and all(_says(self.feature, name) for name in wanted)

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
