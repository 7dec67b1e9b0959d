"""The [approval] table."""

from pydantic import Field

from patchwarden.records.base import Record

LONGEST_EXPIRY_HOURS = 720


class ApprovalSettings(Record):
    required: bool = False
    """Stop after the diagnosis, until a person approves the proposal."""
    expiry_hours: float = Field(default=72, gt=0, le=LONGEST_EXPIRY_HOURS)
    """How long a proposal can be approved."""
