"""What a comparison reports."""

import re
from typing import NamedTuple

EXCLUSION_LIST = re.compile(r"skip|xfail|ignor|exclu|known|broken|disabl|allow|mark", re.I)
"""A table with such a name takes cases away as it grows."""


class Harm(NamedTuple):
    """One way in which a patch makes an existing test check less."""

    name: str
    """The test, helper or table that is affected, or "" for the whole file."""
    how: str
    """Completes a sentence about it, such as "is removed or renamed"."""
    line: int | None = None
