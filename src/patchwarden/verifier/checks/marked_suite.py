"""The base's tests run on the patched source with markers, which must never decide a verdict.

What goes worse there than on the base counts only if it does so without markers too.
"""

from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import dataclass

from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.verifier.coverage import MarkedCopy
from patchwarden.verifier.verification import Verification


@dataclass(frozen=True)
class OldTests:
    """A run of the base's tests on the patched source."""

    run: SuiteRun
    copy: MarkedCopy | None = None
    """Where it ran, if that had markers."""
    fault: str = ""
    """Why a run with markers was thrown away."""


def start_old_tests(verification: Verification) -> Future[OldTests]:
    """Start the base's own tests, with the new ones absent: those could mend things at import."""
    marking, tree = verification.marking, verification.old_tests_tree

    def run() -> OldTests:
        copy = marking.copy_of(tree)
        (done,) = verification.runner.test(copy.tree, [copy.recording(Selection())])
        return OldTests(done, copy if copy.files else None)

    return verification.start(run)


def settle(verification: Verification, marked: OldTests, whole: SuiteRun) -> OldTests:
    """Return a run that the patch can be judged by: this one, or a new one without markers.

    `whole` is the suite on the delivered tree, which has none.
    """
    if not marked.copy:
        return marked
    if marked.run.ending != "finished":
        run = marked.run if marked.run.ending == whole.ending else None
    else:
        run = _confirmed(verification, marked.run, marked.copy, whole)
    if run:
        return OldTests(run, marked.copy)
    verification.scope.report("Running the existing suite again, without markers")
    (exact,) = verification.test(verification.old_tests_tree, Selection()).result()
    if exact.ids("passed") == marked.run.ids("passed") and marked.run.ending == "finished":
        return OldTests(exact.model_copy(update={"marks": marked.run.marks}), marked.copy)
    return OldTests(exact, fault="the existing suite goes otherwise on a copy with markers")


def _confirmed(
    verification: Verification, marked: SuiteRun, copy: MarkedCopy, delivered: SuiteRun
) -> SuiteRun | None:
    baseline = verification.baseline()
    if baseline.canaries and marked.cases and not marked.canaries:
        return None
    now, there = ({case.id: case for case in run.cases} for run in (marked, delivered))
    passing = marked.ids("passed")
    lost = [case for case in baseline.cases if case.status == "passed" and case.id not in passing]

    def is_expected(case: CaseResult) -> bool:
        """The old version of an edited test runs again anyway, and without markers."""
        if case.id not in now:
            return case.id not in there and case.file not in verification.edited.existing
        if case.id in there and there[case.id].status == now[case.id].status:
            return True
        return verification.edited.is_edited(case, case)

    disputed = [case for case in lost if not is_expected(case)]
    unloaded = _unloaded(marked) - _unloaded(baseline) - _unloaded(delivered)
    if disputed or unloaded:
        files = {case.file for case in lost} | unloaded
        if not files <= {case.file for case in baseline.cases} - {""}:
            return None
        again = Selection(files=tuple(sorted(files)))
        (exact,) = verification.test(verification.old_tests_tree, again).result()
        if not (_same(marked, exact, disputed) and unloaded <= _unloaded(exact)):
            # Tests that fail by chance, or only in company, are for flaky.py to judge.
            if unloaded or any(case.id not in now for case in disputed):
                return None
            (second,) = verification.test(copy.tree, again).result()
            if not {case.id for case in disputed} <= second.ids("passed"):
                return None
        there |= {case.id: case for case in exact.cases}
    # A failure is told in the words of a run without markers, whose line numbers are right.
    exact_words = (there.get(case.id, case) for case in marked.cases)
    pairs = zip(marked.cases, exact_words, strict=True)
    cases = (other if other.status == case.status else case for case, other in pairs)
    return marked.model_copy(update={"cases": tuple(cases)})


def _same(one: SuiteRun, other: SuiteRun, cases: Collection[CaseResult]) -> bool:
    ids = {case.id for case in cases}
    first, second = ({c.id: c.status for c in run.cases if c.id in ids} for run in (one, other))
    return other.ending == "finished" and first == second


def _unloaded(run: SuiteRun) -> set[str]:
    return {failure.file for failure in run.load_failures}
