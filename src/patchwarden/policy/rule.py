"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from patchwarden.policy.patch import Patch
from patchwarden.records.finding import Severity


class Hit(NamedTuple):
    """One place that a rule objects to. It may name things in the code, but quotes no value."""

    message: str
    path: str | None = None
    line: int | None = None
    severity: Severity | None = None
    """Set where this hit differs from its rule."""
    test: str | None = None
    """The existing test that is changed, or "" for a whole file."""


Check = Callable[[Patch], Iterable[Hit]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    summary: str
    remedy: str
    check: Check


def rule(name: str, severity: Severity, *, summary: str, remedy: str) -> Callable[[Check], Rule]:
    """Make a rule of a function that yields hits."""
    return lambda check: Rule(name, severity, summary, remedy, check)
