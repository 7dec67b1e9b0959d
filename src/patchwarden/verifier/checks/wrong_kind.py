"""A sound patch may be another kind of work than was asked for. Only a person chooses the kind."""

import re
from collections import Counter
from collections.abc import Sequence

from patchwarden.languages.table import is_code
from patchwarden.records.finding import Finding
from patchwarden.verifier.edits.table import Overturned
from patchwarden.verifier.verification import PatchRefused, Verification, error, listed

RULE = "wrong-kind"

_NAMES_CODE = re.compile(r"[\w@.-]*/[\w@./-]+|[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")


def wrong_kind(asked: str, better: str, why: str) -> Finding:
    """Make the error that says which kind to ask for. `why` is a sentence."""
    comment = "" if better in ("auto", "dependencies") else f", or comment `/patchwarden {better}`"
    remedy = f"If that is what is wanted, ask for it: use `--kind {better}`{comment}."
    return error(RULE, f"{why} That is not the kind that was asked for, `{asked}`.", remedy)


def require_same_expectations(verification: Verification, tests: Sequence[Overturned]) -> None:
    """Refuse a refactor after which a test expects something else. It may follow a new name."""
    changed = [each.old.id for each in tests if not each.lacks_name]
    if tests and not changed:
        changed = _with_values_lost(verification)
    if changed:
        why = f"The patch changes what is expected in {listed(changed)}."
        raise PatchRefused(wrong_kind("refactor", "feature", why))


def _with_values_lost(verification: Verification) -> list[str]:
    """A test that no longer loads says nothing of its values, so the text must keep them."""
    files = verification.edited
    kept = Counter(value for c in files.tests for value in files.new(c.path).literals)
    # Titles and messages name what is tested, and follow it to its new name.
    gone = {name for _, old, new in files.rewritten() for name in old.calls - new.calls}
    lost = []
    for path in sorted(files.existing):
        plain = (v for v in files.old(path).literals if not _NAMES_CODE.fullmatch(v))
        values = Counter(v for v in plain if gone.isdisjoint(re.findall(r"\w+", v)))
        if (
            values - kept
            if is_code(path)
            else any(e.removed and e.added for e in files.edits(path))
        ):
            lost.append(path)
        kept -= values
    return lost
