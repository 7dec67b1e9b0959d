"""Step 5, on the tree that is delivered: the whole suite loads, passes and ends well."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import Future

from patchwarden.records.finding import Finding
from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.verifier.checks.completion import finished
from patchwarden.verifier.checks.regression import compare, require_loading
from patchwarden.verifier.verification import PatchRefused, Verification, error, listed, only

RULE = "whole-suite"

_AS_IN_CI = Selection(canaries=False)
_WHAT = "With the whole patch, the suite"
_MOST_SHOWN = 5
_OUTPUT_SHOWN = 600


def start_whole(verification: Verification) -> Future[Sequence[SuiteRun]]:
    """Start the suite on the candidate as CI would run it: without canaries."""
    return verification.test(verification.candidate.tree, _AS_IN_CI)


def await_whole(pending: Future[Sequence[SuiteRun]]) -> SuiteRun:
    """Wait for the suite on the delivered tree."""
    return finished(pending, _WHAT)[0]


def require_whole(verification: Verification, run: SuiteRun, excused: Collection[str]) -> None:
    """Check the delivered tree. An edit has answered for the old tests that are `excused`."""
    tree = verification.candidate.tree
    compare(verification, tree, _AS_IN_CI, run, excused)
    require_loading(verification, tree, run)
    _require_no_new_failure(verification, run)
    _require_good_end(verification, run, _AS_IN_CI, _AS_IN_CI)


def require_good_end_alone(
    verification: Verification, run: SuiteRun, sample: Sequence[CaseResult], alone: SuiteRun | None
) -> None:
    """Where an old failure masks the exit status, ask some tests that pass for theirs.

    `alone` is a run of the `sample` on the delivered tree, without canaries, if one was made.
    """
    if not (run.ids("failed") or run.load_failures):
        return
    files = [case.file for case in sample] or [c.path for c in verification.candidate.changes]
    on_tree = only(sample or _neighbours(run, files[:_MOST_SHOWN]), canaries=False)
    on_base = only(_neighbours(verification.baseline(), files), canaries=False)
    if on_tree.ids:
        alone = alone or finished(verification.test(verification.candidate.tree, on_tree), _WHAT)[0]
        _require_good_end(verification, alone, on_tree, on_base)


def _require_no_new_failure(verification: Verification, run: SuiteRun) -> None:
    baseline = verification.baseline()
    if not (new := _new_failures(baseline, run)):
        return
    # An old test under a changing id may be flaky. The patch's own tests get no second chance.
    old, files = {c.group for c in baseline.cases}, {c.path for c in verification.part("test")}
    own = {case.id for case in new if case.file in files or case.group not in old}
    (again,) = finished(verification.test(verification.candidate.tree, _AS_IN_CI), _WHAT)
    repeated = {case.group for case in _new_failures(baseline, again)}
    if not (steady := [case for case in new if case.id in own or case.group in repeated]):
        _warn(verification, f"These failed in one run of two: {listed(case.id for case in new)}.")
        return
    woken = baseline.ids("skipped")
    raise PatchRefused(*(_failure(case, case.id in woken) for case in steady[:_MOST_SHOWN]))


def _new_failures(baseline: SuiteRun, run: SuiteRun) -> list[CaseResult]:
    """Return the failures that `compare` has not judged, and that the base does not excuse."""
    now = {case.id for case in run.cases}
    judged = (baseline.ids("passed") | baseline.ids("failed")) & now
    # An old failure that comes back under another id is still the old failure.
    renamed = Counter(c.group for c in baseline.cases if c.status == "failed" and c.id not in now)
    unloaded = {failure.file for failure in baseline.load_failures}
    found = []
    for case in run.cases:
        if case.status == "failed" and case.id not in judged and case.file not in unloaded:
            renamed[case.group] -= 1
            if renamed[case.group] < 0:
                found.append(case)
    return found


def _failure(case: CaseResult, woken: bool) -> Finding:
    what = "was skipped or expected to fail on the base" if woken else "is not on the base"
    remedy = "Correct the fix, or the example or the row of data that makes this test."
    if woken:
        remedy = "If the fix makes it pass, take off its mark; if not, correct the fix."
    message = f"{case.id} {what}, and fails with the patch: {case.message}".rstrip(": ")
    return error(RULE, message, remedy, case.file)


def _require_good_end(
    verification: Verification, run: SuiteRun, on_tree: Selection, on_base: Selection
) -> None:
    if not run.exit_failures:
        return
    before = verification.test(verification.candidate.base.tree, on_base, on_base)
    (again,) = finished(verification.test(verification.candidate.tree, on_tree), _WHAT)
    old = set.intersection(*map(_places, before.result()))
    for failure in run.exit_failures:
        where = "" if failure.place == "." else f" in {failure.place}"
        said = f"{failure.message}\n{run.output[-_OUTPUT_SHOWN:]}".strip()
        if failure.place in old:
            message = f"The runner fails outside its tests{where}, on the base too. {said}"
            _warn(verification, message)
        elif failure.place not in _places(again):
            message = f"The runner failed outside its tests{where}, in one run of two. {said}"
            _warn(verification, message)
        else:
            message = f"With the patch, the runner fails{where} though its tests pass. {said}"
            remedy = "Look at any teardown, and at the state and the work that tests leave behind."
            raise PatchRefused(error(RULE, message, remedy))


def _places(run: SuiteRun) -> set[str]:
    return {failure.place for failure in run.exit_failures}


def _neighbours(run: SuiteRun, files: Sequence[str]) -> list[CaseResult]:
    """Return a passing test for each file, as near to it as there is."""
    failing = {case.group for case in run.cases if case.status == "failed"}
    passing = [c for c in run.cases if c.status == "passed" and c.group not in failing]
    return [
        max(passing, key=lambda case: (case.file == file, _folder(case.file) == _folder(file)))
        for file in sorted(set(files))
        if passing
    ]


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _warn(verification: Verification, message: str) -> None:
    if all(finding.rule != RULE for finding in verification.findings):
        verification.warn(RULE, message)
