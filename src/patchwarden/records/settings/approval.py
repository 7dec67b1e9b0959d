"""The [approval] table."""

from patchwarden.records.base import Record


class ApprovalSettings(Record):
    required: bool = False
    """Stop after the diagnosis, until a person approves the proposal."""
