"""Step 5: each test that passed on the base still passes, and none is missing."""

from collections import Counter
from collections.abc import Collection, Sequence

from patchwarden.languages.base import FileKind
from patchwarden.languages.table import is_kind
from patchwarden.records.finding import Finding
from patchwarden.records.suite import CaseResult, LoadFailure, Selection, SuiteRun
from patchwarden.verifier.checks.changed_test import hidden_failures
from patchwarden.verifier.checks.completion import finished, require_finished, unfinished
from patchwarden.verifier.checks.flaky import really_failing, really_missing
from patchwarden.verifier.edits.table import Edits
from patchwarden.verifier.verification import PatchRefused, Verification, error, listed

RULE = "regression"

_WHAT = "On the patched code, the existing suite"
_MOST_SHOWN = 5
_REMEDY = (
    "Change the patch so that existing behaviour stays as it is. Only if that behaviour is meant "
    "to change, have the test expect the new one."
)
_OR_TESTS = (
    "The source alone does not cause this: the patch's test files do. Give a new one a name that "
    "no other has, let it leave no state behind, and check any edit to an old one."
)


def require_old_tests_finished(verification: Verification, run: SuiteRun) -> SuiteRun:
    """Refuse unless the base's suite on the patched source came to a credible end."""
    require_finished([run], _WHAT)
    if verification.baseline().canaries and run.cases and not run.canaries:
        raise PatchRefused(unfinished(run.model_copy(update={"ending": "forged"}), _WHAT))
    return run


def require_no_regression(verification: Verification, run: SuiteRun, edits: Edits) -> None:
    """Refuse if the base's tests do worse on the patched source, unless an edit answers for it."""
    tree, excused = verification.old_tests_tree, [each.old for each in edits.overturned]
    if edits.hidden and not verification.settings.policy.allow_test_changes:
        # The same care for flaky tests is taken, whichever rule then objects.
        others = verification.baseline().ids("passed") - {each.old.id for each in edits.hidden}
        if broken := {case.id for case in _broken(verification, tree, Selection(), run, others)}:
            hidden = [each for each in edits.hidden if each.old.id in broken]
            raise PatchRefused(*hidden_failures(hidden, "error"))
    else:
        verification.findings.extend(hidden_failures(edits.hidden, "warning"))
    excused += [each.old for each in edits.hidden]
    compare(verification, tree, Selection(), run, {c.id for c in excused} | edits.passed_later)
    if run.cases or not excused:
        require_loading(verification, tree, run, verification.edited.existing, excused)


def require_loading(
    verification: Verification,
    tree: str,
    run: SuiteRun,
    edited: Collection[str] = (),
    excused: Collection[CaseResult] = (),
) -> None:
    """Refuse what no longer loads though no test is lost, such as a package with no tests."""
    old = _unloaded(verification.baseline()) | {case.file for case in excused} | set(edited)
    if excused:
        old |= {f.file for f in run.load_failures if any(f.covers(case.file) for case in excused)}
        # Where files load together, as in a Go package, one with no passing test falls too.
        old |= {case.file for case in verification.baseline().cases}
        causes = {failure.message for failure in run.load_failures if failure.file in old}
        old |= {failure.file for failure in run.load_failures if failure.message in causes}
    if _unloaded(run) <= old:
        return
    on_base = verification.test(verification.candidate.base.tree, Selection())
    (again,) = finished(verification.test(tree, Selection()), _WHAT)
    steady = _unloaded(again) - old - _unloaded(on_base.result()[0])
    for failure in run.load_failures:
        if failure.file in steady:
            message = f"{failure.file} can no longer be loaded: {failure.message}"
            raise PatchRefused(error(RULE, message, _REMEDY, failure.file))


def _unloaded(run: SuiteRun) -> set[str]:
    return {failure.file for failure in run.load_failures}


def compare(
    verification: Verification,
    tree: str,
    selection: Selection,
    run: SuiteRun,
    excused: Collection[str],
) -> None:
    """Refuse the patch if a test that passed on the base does not pass in `run`."""
    if broken := _broken(verification, tree, selection, run, excused):
        # The tree without the patch's tests is judged first, if there is one.
        remedy = _REMEDY if tree == verification.old_tests_tree else _OR_TESTS
        raise PatchRefused(*regressions(broken, run, remedy))


def _broken(
    verification: Verification,
    tree: str,
    selection: Selection,
    run: SuiteRun,
    excused: Collection[str],
) -> Sequence[CaseResult]:
    now = {case.id: case for case in run.cases}
    before = verification.baseline().cases
    # The base's own tests are held to their ids. In the patch's, a new row renumbers the others.
    grown = _grown(before, run) if tree == verification.candidate.tree else set()
    passed = [c for c in before if c.status == "passed" and c.group not in grown]
    passed = [case for case in passed if case.id not in excused]
    if missing := really_missing(verification, run, [c for c in passed if c.id not in now]):
        return missing
    suspects = [case for case in passed if case.id in now and now[case.id].status != "passed"]
    return really_failing(verification, tree, selection, suspects)


def regressions(
    broken: Sequence[CaseResult], run: SuiteRun, remedy: str = _REMEDY
) -> list[Finding]:
    """Tell what became of these tests in a run."""
    now = {case.id: case for case in run.cases}
    if broken[0].id in now:
        return [
            error(RULE, _what_became_of(now[c.id]), remedy, c.file) for c in broken[:_MOST_SHOWN]
        ]
    unloaded = (*run.load_failures, *run.skipped_files)
    cause = next((f" {f.file}: {f.message}" for f in unloaded if _hit(f, broken)), "")
    message = f"Tests that passed no longer run: {listed(case.id for case in broken)}.{cause}"
    return [error(RULE, message, remedy, broken[0].file)]


def _grown(before: Sequence[CaseResult], run: SuiteRun) -> set[str]:
    """Return the tests that have more rows than before, with no fewer passing, nor more failing."""
    old, new = (Counter((c.group, c.status) for c in cases) for cases in (before, run.cases))
    more = Counter(case.group for case in run.cases) - Counter(case.group for case in before)
    return {
        group
        for group in more
        if new[group, "passed"] >= old[group, "passed"]
        and new[group, "failed"] <= old[group, "failed"]
    }


def _hit(failure: LoadFailure, gone: Sequence[CaseResult]) -> bool:
    is_shared = is_kind(FileKind.SHARED_SETUP, failure.file)
    return is_shared or any(failure.covers(case.file) for case in gone)


def _what_became_of(case: CaseResult) -> str:
    how = "is now skipped" if case.status == "skipped" else "now fails"
    return f"{case.id} passed before and {how}" + (f": {case.message}" if case.message else ".")
