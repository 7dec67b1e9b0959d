"""Step 5: each test that passed on the base still passes, and none is missing."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from patchwarden.languages.base import FileKind
from patchwarden.languages.table import is_kind
from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.verifier.checks.completion import finished, unfinished
from patchwarden.verifier.checks.flaky import really_failing, really_missing
from patchwarden.verifier.verification import PatchRefused, Verification, error, listed

RULE = "regression"

_WHAT = "On the patched code, the existing suite"
_MOST_SHOWN = 5
_REMEDY = "Change the fix so that existing behaviour stays as it is; do not edit that test."
_OR_TESTS = (
    "The fix alone does not cause this: the patch's test files do. Give a new one a name that no "
    "other has, and let it leave no state behind."
)


@dataclass(frozen=True)
class Suite:
    """The base's suite, running on the candidate's source."""

    tree: str
    pending: Future[Sequence[SuiteRun]]


def start_suite(verification: Verification) -> Suite:
    """Start the base's own tests, with the new ones absent: those could mend things at import."""
    if verification.allowed.changed_tests:
        # The old expectations are given up, and the new ones may need all that the patch brings.
        tree = verification.candidate.tree
    else:
        tree = verification.base_with(verification.part("source", "docs"))
    return Suite(tree, verification.test(tree, Selection()))


def require_no_regression(verification: Verification, suite: Suite) -> SuiteRun:
    """Wait for the base's suite on the patched source, and refuse if it does worse."""
    (run,) = finished(suite.pending, _WHAT)
    if verification.baseline().canaries and run.cases and not run.canaries:
        raise PatchRefused(unfinished(run.model_copy(update={"ending": "forged"}), _WHAT))
    compare(verification, suite.tree, Selection(), run)
    require_loading(verification, suite.tree, run)
    return run


def require_loading(verification: Verification, tree: str, run: SuiteRun) -> None:
    """Refuse what no longer loads though no test is lost, such as a package with no tests."""
    old = _unloaded(verification.baseline())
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


def compare(verification: Verification, tree: str, selection: Selection, run: SuiteRun) -> None:
    """Refuse the patch if a test that passed on the base does not pass in `run`."""
    now = {case.id: case for case in run.cases}
    before = [
        case
        for case in verification.baseline().cases
        if not selection.files or case.file in selection.files
    ]
    # The tree without the patch's tests is judged first, if there is one.
    apart = verification.part("test") and not verification.allowed.changed_tests
    remedy = _OR_TESTS if apart and tree == verification.candidate.tree else _REMEDY
    # The base's own tests are held to their ids. In the patch's, a new row renumbers the others.
    grown = _grown(before, run) if tree == verification.candidate.tree else set()
    passed = [case for case in before if case.status == "passed" and case.group not in grown]
    # A test that may be rewritten may also go, and is listed as changed; it still may not fail.
    gone = [c for c in passed if c.id not in now and not _may_change(verification, c, run)]
    if missing := really_missing(verification, run, gone):
        unloaded = (*run.load_failures, *run.skipped_files)
        cause = next((f" {f.file}: {f.message}" for f in unloaded if _hit(f.file, gone)), "")
        names = listed(case.id for case in missing)
        message = f"Tests that passed no longer run: {names}.{cause}"
        raise PatchRefused(error(RULE, message, remedy, missing[0].file))
    suspects = [
        case
        for case in passed
        if case.id in now
        and now[case.id].status != "passed"
        and not (now[case.id].status == "skipped" and _may_change(verification, case, run))
    ]
    if broken := really_failing(verification, tree, selection, suspects):
        findings = [error(RULE, _what_became_of(now[c.id]), remedy, c.file) for c in broken]
        raise PatchRefused(*findings[:_MOST_SHOWN])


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


def _hit(file: str, gone: Sequence[CaseResult]) -> bool:
    return is_kind(FileKind.SHARED_SETUP, file) or any(case.file == file for case in gone)


def _may_change(verification: Verification, case: CaseResult, run: SuiteRun) -> bool:
    rewritten = any(test.path == case.file for test in verification.allowed.changed_tests)
    return rewritten and all(failure.file != case.file for failure in run.load_failures)


def _what_became_of(case: CaseResult) -> str:
    how = "is now skipped" if case.status == "skipped" else "now fails"
    return f"{case.id} passed before and {how}" + (f": {case.message}" if case.message else ".")
