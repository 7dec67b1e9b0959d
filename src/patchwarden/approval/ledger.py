"""Where a new proposal is left to be decided on.

The local ledger and GitHub's also have `use`, which lets one caller through, ever.
"""

from dataclasses import dataclass
from typing import Protocol

from patchwarden.records.approval import ApprovalRequest, Origin


class Ledger(Protocol):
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
