"""The parts of a change that the proof leaves as on the base, or for which no test can run."""

from collections import defaultdict
from collections.abc import Mapping

from patchwarden.errors import PatchwardenError
from patchwarden.records.finding import Finding
from patchwarden.sandbox.discovery import Gap
from patchwarden.verifier.verification import listed

RULE = "not-tested"

_MOST_LISTED = 20


def not_tested(reasons: Mapping[str, str]) -> list[Finding]:
    """Make the warnings for some paths, each given with a sentence that says why."""
    paths = defaultdict(list)
    for path, reason in reasons.items():
        paths[reason].append(path)
    return [
        _warning(
            f"Not tested, and left as on the base: {listed(some, _MOST_LISTED)}. {reason}",
            min(some),
        )
        for reason, some in paths.items()
    ]


def in_gaps(paths: Mapping[str, Gap]) -> list[Finding]:
    """Warn of changed files that lie in a project whose tests do not run."""
    by_gap = defaultdict(list)
    for path, gap in paths.items():
        by_gap[gap].append(path)
    return [
        _warning(
            f"The project {gap.root or '.'} was not tested, as {gap.reason}. The patch changes "
            f"{listed(some, _MOST_LISTED)} in it.",
            min(some),
        )
        for gap, some in by_gap.items()
    ]


def not_set_up(failed: Mapping[str, PatchwardenError]) -> list[Finding]:
    """Warn of projects that a change bears on, and whose tests could not be made to run."""
    return [
        _warning(f"The project {label} could not be tested.\n{error.message}", None, error.remedy)
        for label, error in failed.items()
    ]


def _warning(message: str, path: str | None, remedy: str = "") -> Finding:
    remedy = remedy or "Read this part of the change yourself, or wait for your own CI."
    return Finding(rule=RULE, severity="warning", message=message, path=path, remedy=remedy)
