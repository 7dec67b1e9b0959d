"""Files of a person's change for which the proof keeps the base's version."""

from collections import defaultdict
from collections.abc import Mapping

from patchwarden.records.finding import Finding
from patchwarden.verifier.verification import listed

RULE = "not-tested"

_MOST_LISTED = 20


def not_tested(reasons: Mapping[str, str]) -> list[Finding]:
    """Make the warnings for some paths, each given with a sentence that says why."""
    paths = defaultdict(list)
    for path, reason in reasons.items():
        paths[reason].append(path)
    return [
        Finding(
            rule=RULE,
            severity="warning",
            message=f"Not tested, and left as on the base: {listed(some, _MOST_LISTED)}. {reason}",
            path=min(some),
            remedy="Read this part of the change yourself, or wait for your own CI.",
        )
        for reason, some in paths.items()
    ]
