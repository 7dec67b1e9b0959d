"""An old test is gone, skipped or emptied. That is an error if it would have failed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from patchwarden.languages.roles import may_hold_tests
from patchwarden.records.finding import Finding, Severity
from patchwarden.verifier.edits.table import Dropped, Edits
from patchwarden.verifier.verification import PatchRefused, Verification, innermost, listed

RULE = "changed-test"

_MOST_SHOWN = 5
_STILL_PASSES = "Check that nothing is lost: the old version still passes with the patch."
_RESTORE = (
    "Restore the test, and keep the behaviour that it checks. If that is meant to change, have the "
    "test expect the new behaviour. To let a feature go with its tests, a maintainer can set "
    "policy.allow_test_changes = true."
)
_FORBIDDEN = "Restore the test: policy.allow_test_changes is false."


def warn_of_dropped(verification: Verification, edits: Edits) -> None:
    """Tell of tests that still pass in their old version, and that the patch does away with."""
    forbidden = verification.settings.policy.allow_test_changes is False
    severity: Severity = "error" if forbidden else "warning"
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in _leaves(edits.dropped):
        places[each.old.file, each.how].append(each.old.id)
    for path, name in _emptied(verification, edits):
        places[path, "is emptied, so that it cannot fail as it did"].append(name)
    findings = [
        Finding(
            rule=RULE,
            severity=severity,
            message=f"The existing {listed(names)} {how}.",
            path=path or None,
            remedy=_FORBIDDEN if forbidden else _STILL_PASSES,
        )
        for (path, how), names in places.items()
    ]
    if findings and forbidden:
        raise PatchRefused(*findings[:_MOST_SHOWN])
    verification.findings.extend(findings)


def hidden_failures(hidden: Sequence[Dropped], severity: Severity) -> list[Finding]:
    """Name the tests that the patch breaks, and whose failure its edits hide."""
    alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for each in _leaves(hidden):
        alike[each.old.file, each.how, each.failure].append(each.old.id)
    findings = [
        Finding(
            rule=RULE,
            severity=severity,
            message=f"The existing {listed(ids)} fails with the patch, and {how}.\n{failure}",
            path=path or None,
            remedy=_RESTORE if severity == "error" else "Check that this behaviour is meant to go.",
        )
        for (path, how, failure), ids in alike.items()
    ]
    return findings[:_MOST_SHOWN] if severity == "error" else findings


def _leaves(tests: Sequence[Dropped]) -> list[Dropped]:
    leaves = innermost(each.old.id for each in tests)
    return [each for each in tests if each.old.id in leaves]


def _emptied(verification: Verification, edits: Edits) -> Iterator[tuple[str, str]]:
    files = verification.edited
    told = (*edits.dropped, *edits.hidden)
    known = {files.old(each.old.file).find(each.old) for each in told}
    tests = {path for path in files.existing if may_hold_tests(path, files.layout)}
    for path, old, new in files.rewritten():
        if path in tests and old not in known and files.is_emptied(old, new):
            yield path, " > ".join(old.names)
    for case, version in edits.renamed:
        before, after = files.old(case.file).find(case), files.new(version.file).find(version)
        is_other = before and after and (case.file, before.names) != (version.file, after.names)
        if before and after and is_other and files.is_emptied(before, after):
            yield case.file, case.id
