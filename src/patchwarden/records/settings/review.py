"""The [review] table."""

from pydantic import PositiveInt

from patchwarden.records.base import Record


class ReviewSettings(Record):
    parallel: PositiveInt = 3
    """How many tasks run at a time."""
