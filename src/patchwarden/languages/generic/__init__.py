"""Any other language: `environment.command` runs its tests, which write JUnit XML."""

from collections.abc import Sequence
from functools import partial

from patchwarden.languages.base import Language
from patchwarden.languages.generic.command import detect, suite_command


def generic(others: Sequence[Language]) -> Language:
    """Where no image is given, one of the other languages prepares the environment."""
    return Language(
        name="custom", markers=(), detect=partial(detect, others), suite_command=suite_command
    )
