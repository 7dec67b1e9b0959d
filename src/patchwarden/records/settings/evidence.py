"""The [evidence] table."""

from pydantic import PositiveInt

from patchwarden.records.base import Record


class EvidenceSettings(Record):
    window_minutes: PositiveInt = 60
    """How far from the incident's time an item may lie, and still be in scope."""
    total_kb: PositiveInt = 48
    """How much of all the evidence together is kept for the model."""
