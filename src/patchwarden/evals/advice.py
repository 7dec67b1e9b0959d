"""Why a merged change was not verified, and which setting would mend that.

The remedy of a finding about a patch is for its author. Here the patch is merged, and the reader
can change only the settings.
"""

import re
from typing import NamedTuple

from patchwarden.evals.history import Row
from patchwarden.records.finding import Finding, errors

_OWN_CHECK = "No setting mends this, short of dropping the check: it is your own, and it fails."
_IN_CI = (
    "No setting mends a test that really fails. If it passes in your CI, it needs something that "
    "the container lacks: see environment.setup, environment.env and [[service]]."
)
_REMEDIES = {
    "changed-test": "Set policy.allow_test_changes = true, which makes this a warning.",
    "changed-expectation": "Take policy.allow_test_changes = false out of the settings.",
    "test-timeout": "If the tests are slow and do not hang, raise limits.test_seconds.",
    "out-of-memory": "If the tests need that much, raise limits.memory_mb.",
    "output-limit": "Raise limits.output_kb, or limits.report_kb if the report is too large.",
    "out-of-time": "Raise limits.budget_seconds.",
    "regression": "No setting mends this: the change broke a test that passed before it.",
    "green": _IN_CI,
    "whole-suite": _IN_CI,
    "probe": _OWN_CHECK,
    "service-check": _OWN_CHECK,
}
_NONE = "No setting mends this: the rule binds every patch."
_LIMIT = re.compile(r"limits\.patch_\w+")


class Advice(NamedTuple):
    """One reason for a miss."""

    rule: str
    cause: str
    remedy: str


def advise(row: Row) -> list[Advice]:
    """Give the first error of each rule, and any other that needs another remedy."""
    if row.outcome == "skipped":
        return []
    found: dict[tuple[str, str], Advice] = {}
    for finding in errors(row.findings):
        remedy, path = _remedy(row, finding), finding.path
        where = f"{path}: " if path and path not in finding.message else ""
        advice = Advice(finding.rule, where + finding.message, remedy)
        found.setdefault((finding.rule, remedy), advice)
    return list(found.values())


def _remedy(row: Row, finding: Finding) -> str:
    if finding.rule == "patch-size" and (limit := _LIMIT.search(finding.message)):
        return f"Raise {limit[0]}."
    # What ends a run with no verdict is already told to a maintainer.
    return _REMEDIES.get(finding.rule, _NONE if row.outcome == "rejected" else finding.remedy)
