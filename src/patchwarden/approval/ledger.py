"""Where a proposal waits to be decided on."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import platformdirs
from pydantic import ValidationError

from patchwarden.approval.contract import AlreadyDecided, NotApproved, RejectedBefore, action_of
from patchwarden.config.settings import LONGEST_EXPIRY_HOURS
from patchwarden.host.files import checkout_top, write_atomically
from patchwarden.records.approval import ApprovalRequest, Decision, Origin
from patchwarden.records.base import canonical, digest, digest_of


class Ledger(Protocol):
    """Takes a new proposal. Two kinds also have `use`, which lets one caller through, ever."""

    @property
    def origin(self) -> Origin | None:
        """What a proposal says of where it can be decided."""

    def offer(self, proposal: ApprovalRequest) -> None:
        """Open a proposal to a decision, or raise `RejectedBefore`."""


@dataclass(frozen=True)
class Rehearsal:
    """For a job that sends nothing: its proposal is shown, and nobody can decide on it."""

    origin: Origin

    def offer(self, proposal: ApprovalRequest) -> None:
        return


def _usual_folder() -> Path:
    return platformdirs.user_state_path("patchwarden") / "approvals"


@dataclass(frozen=True)
class LocalLedger:
    """The ledger of one user on one machine. It is apart from the runs, which can be copied.

    open/DIGEST       a proposal that waits; it holds the name of its action
    decided/DIGEST    the same file, renamed by whoever decided first; then their decision
    rejected/ACTION   the decision that rules an action out

    Only what lies in open/ can be decided, so losing the folder revives nothing.
    """

    checkout: Path
    """A rejection holds for the checkout in which the proposal was made."""
    folder: Path = field(default_factory=_usual_folder)
    origin: None = None

    def offer(self, proposal: ApprovalRequest) -> None:
        folder = self.checkout.resolve()
        top = checkout_top(folder) or folder
        action = digest_of(bytes(top / action_of(proposal)))
        self._require_unrejected(action)
        # Stored rejections may also be filed under the subfolder that --repo named.
        self._require_unrejected(digest_of(bytes(folder / action_of(proposal))))
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._purge()
        write_atomically(self.folder / "open" / digest(proposal), action.encode())

    def require_open(self, proposal: ApprovalRequest) -> str:
        """Return the name of the proposal's action, or say why it cannot be decided."""
        name = digest(proposal)
        try:
            return (self.folder / "open" / name).read_text()
        except FileNotFoundError:
            if (decided := self.folder / "decided" / name).exists():
                raise AlreadyDecided(_decision_in(decided)) from None
            raise NotApproved(
                f"The proposal is not among the open ones in {self.folder}.",
                "Decide on it as the user, and on the machine, that made it; or ask again here.",
            ) from None

    def use(self, proposal: ApprovalRequest, decision: Decision) -> None:
        action, name = self.require_open(proposal), digest(proposal)
        if decision.verdict == "approve":
            self._require_unrejected(action)
        decided = self.folder / "decided" / name
        decided.parent.mkdir(mode=0o700, exist_ok=True)
        try:
            (self.folder / "open" / name).rename(decided)
        except FileNotFoundError:
            raise AlreadyDecided(_decision_in(decided)) from None
        write_atomically(decided, canonical(decision))
        if decision.verdict == "reject":
            write_atomically(self.folder / "rejected" / action, canonical(decision))

    def give_back(self, proposal: ApprovalRequest, action: str) -> None:
        """Undo an approval. Only the caller whose `use` went through may."""
        decided = self.folder / "decided" / digest(proposal)
        write_atomically(decided, action.encode())
        decided.rename(self.folder / "open" / digest(proposal))

    def _require_unrejected(self, action: str) -> None:
        if (rejection := self.folder / "rejected" / action).exists():
            raise RejectedBefore(_decision_in(rejection))

    def _purge(self) -> None:
        oldest = time.time() - LONGEST_EXPIRY_HOURS * 3600
        for path in (*self.folder.glob("open/*"), *self.folder.glob("decided/*")):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < oldest:
                    path.unlink()


def _decision_in(path: Path) -> Decision | None:
    """Return None if its writer has not got that far."""
    with suppress(FileNotFoundError, ValidationError):
        return Decision.model_validate_json(path.read_bytes())
    return None
