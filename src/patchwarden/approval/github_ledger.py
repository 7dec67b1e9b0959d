"""The ledger of a repository on GitHub, which lets only one request create a given ref.

refs/patchwarden/decided/DIGEST    a commit whose message is the decision
refs/patchwarden/rejected/ACTION   the same commit, if it rules an action out
"""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from pydantic import ValidationError

from patchwarden.approval.contract import AlreadyDecided, RejectedBefore, action_of
from patchwarden.errors import GitHubError
from patchwarden.host.github import Refused
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.records.approval import ApprovalRequest, Decision, Origin
from patchwarden.records.base import digest


@dataclass(frozen=True)
class GitHubLedger:
    """Its `use` lets one caller through, ever, however many jobs race."""

    github: GitHubRepository
    origin: Origin | None = None

    def offer(self, proposal: ApprovalRequest) -> None:
        if commit := self.github.mark(_rejected(proposal)):
            raise RejectedBefore(self._decision_in(commit))

    def use(self, proposal: ApprovalRequest, decision: Decision) -> None:
        if earlier := self.github.mark(_decided(proposal)):
            raise AlreadyDecided(self._decision_in(earlier))
        if decision.verdict == "approve":
            self.offer(proposal)  # Its twin may have been rejected since.
        base = self.github.commit(proposal.base_commit)
        # The nonce tells our own request, if its reply was lost, from a twin job's.
        message = f"Patchwarden decision {uuid.uuid4().hex}\n\n{decision.model_dump_json()}\n"
        ours = self.github.store_commit(message, base.tree.sha, [base.sha])
        if (first := self._claim(_decided(proposal), ours)) != ours:
            raise AlreadyDecided(self._decision_in(first))
        if decision.verdict == "reject":
            self._claim(_rejected(proposal), ours)

    def give_back(self, proposal: ApprovalRequest, by: str, at: datetime | None) -> bool:
        """Undo one approval, and never a later one. Say whether the proposal is open now."""
        if commit := self.github.mark(_decided(proposal)):
            made = self._decision_in(commit)
            if made is None or (made.verdict, made.by, made.at) != ("approve", by, at):
                return False
            self.github.delete_mark(_decided(proposal))
        return True

    def _claim(self, name: str, commit: str) -> str:
        """Return the commit of whoever made the ref."""
        try:
            self.github.persist(lambda: self.github.create_mark(name, commit))
        except Refused as error:
            if first := self.github.mark(name):
                return first
            raise GitHubError(
                error.message, "Give the gate `contents: write`: it records a decision as a ref."
            ) from error
        return commit

    def _decision_in(self, commit: str) -> Decision | None:
        with suppress(ValidationError):
            body = self.github.commit(commit).message.partition("\n\n")[2]
            return Decision.model_validate_json(body)
        return None


def _decided(proposal: ApprovalRequest) -> str:
    return f"decided/{digest(proposal)}"


def _rejected(proposal: ApprovalRequest) -> str:
    return f"rejected/{action_of(proposal)}"
