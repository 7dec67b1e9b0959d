"""Step 4: the red tests pass on the candidate: among the others, alone, and repeatedly."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Future

from patchwarden.records.suite import CaseResult, SuiteRun
from patchwarden.verifier.checks.completion import finished
from patchwarden.verifier.checks.red import FailToPass
from patchwarden.verifier.verification import PatchRefused, Verification, error, listed, only

RULE = "green"

_MOST_ALONE = 12
_MOST_SHOWN = 5
_FIX_IT = "Correct the fix, or the test if it is wrong."
_STEADY_IT = "Make the test pass on its own, every time: no order, clock or chance."
_SHARE_IT = "Make the test pass after the other tests too, whatever they leave behind."


def require_passing(verification: Verification, red: FailToPass) -> None:
    """Check the first run on the candidate, where the patch's tests ran with their neighbours."""
    old = {failure.file for failure in verification.baseline().load_failures}
    mended = {case.file for case in red.failing}
    for failure in red.on_candidate.load_failures:
        if failure.file not in old - mended:
            message = f"With the fix, {failure.file} cannot be loaded: {failure.message}"
            raise PatchRefused(error(RULE, message, _FIX_IT, failure.file))
    wanted = (*red.failing, *(case for case in red.new if case.status == "failed"))
    _require({case.id: case for case in wanted}.values(), red.on_candidate, "With the fix", _FIX_IT)


def require_in_company(red: Sequence[CaseResult], whole: SuiteRun) -> None:
    """Check that the red tests pass in a run of the whole suite too."""
    # An old failure may end the run before them. They are then told of as not run.
    cut_off = whole.ids("skipped") if whole.ids("failed") else set()
    reached = (case for case in red if case.id not in cut_off)
    _require(reached, whole, "In the whole suite", _SHARE_IT)


def start_repeats(verification: Verification, red: FailToPass) -> Future[Sequence[SuiteRun]]:
    """Start the red tests on the candidate: each alone, and then all together."""
    *first, last = _rounds(verification, red)
    # The last has no canaries, so that its exit status is the runner's own.
    return verification.test(
        verification.candidate.tree, *map(only, first), only(last, canaries=False)
    )


def require_repeats(
    verification: Verification,
    red: FailToPass,
    pending: Future[Sequence[SuiteRun]],
    every_one: bool = True,
) -> SuiteRun:
    """Check the runs that `start_repeats` began, and return the last.

    Unless `every_one` must hold, those that need their neighbours are a warning if another does.
    """
    runs = finished(pending, "Run alone, the patch's tests")
    rounds = list(zip(_rounds(verification, red), runs, strict=True))
    unsteady = {c.id for cases, run in rounds for c in cases if c.id not in run.ids("passed")}
    if unsteady and not every_one and any(case.id not in unsteady for case in red.failing):
        message = f"These pass among their neighbours, but not always alone: {listed(unsteady)}."
        verification.warn(RULE, message, _STEADY_IT)
        return runs[-1]
    for cases, run in rounds:
        _require(cases, run, "Run again on its own", _STEADY_IT)
    return runs[-1]


def _rounds(verification: Verification, red: FailToPass) -> list[Sequence[CaseResult]]:
    """Return each red test alone (its rows with it), and then all of them, often enough."""
    groups = defaultdict(list)
    for case in red.failing:
        groups[case.group].append(case)
    alone = list(groups.values())
    if len(alone) > _MOST_ALONE:
        alone[_MOST_ALONE:] = [[case for cases in alone[_MOST_ALONE:] for case in cases]]
    return [*alone, *[red.failing] * max(verification.settings.proof.repeats - 2, 1)]


def _require(cases: Iterable[CaseResult], run: SuiteRun, when: str, remedy: str) -> None:
    results = {case.id: case for case in run.cases}
    findings = []
    for case in cases:
        result = results.get(case.id)
        if result is None or result.status != "passed":
            how = {"failed": "fails", "skipped": "is skipped"}[result.status] if result else ""
            said = f": {result.message}" if result and result.message else "."
            message = f"{when}, {case.id} {how or 'does not run'}{said}"
            findings.append(error(RULE, message, remedy, case.file))
    if findings:
        raise PatchRefused(*findings[:_MOST_SHOWN])
