"""Refusing an attempt early: the tests that it most likely breaks run before the suite is over.

Nothing is accepted on this. A patch that passes here still faces the whole suite.
"""

from collections import Counter
from collections.abc import Collection
from concurrent.futures import Future

from patchwarden.project import Project
from patchwarden.records.suite import Selection, SuiteRun
from patchwarden.verifier.checks.flaky import plainly_broken
from patchwarden.verifier.checks.regression import regressions
from patchwarden.verifier.nearby import nearest_tests
from patchwarden.verifier.verification import PatchRefused, Verification

SHORT_SECONDS = 10.0
"""A suite that ends sooner is not worth a run of its own."""
_SHARE = 0.1
_MOST_SUSPECTS = 5


def start_likely(
    verification: Verification, project: Project, failed_before: Collection[str]
) -> Future[SuiteRun | None]:
    """Start the files that failed in earlier attempts, and a few of those nearest to the patch."""

    def run() -> SuiteRun | None:
        baseline = verification.baseline()
        if baseline.seconds < SHORT_SECONDS:
            return None
        sizes = Counter(case.file for case in baseline.cases if case.file)
        files, room = sizes.keys() & set(failed_before), len(baseline.cases) * _SHARE
        for path in nearest_tests(project, [c.path for c in verification.part("source")]):
            if (room := room - sizes[path]) < 0:
                break
            files |= {path} & sizes.keys()
        selections = [Selection(files=tuple(sorted(files)))] if files else []
        return next(iter(verification.runner.test(verification.candidate.tree, selections)), None)

    return verification.start(run)


def refuse_early(verification: Verification, run: SuiteRun | None) -> None:
    """Refuse if an old test fails in both its versions, which no edit can excuse."""
    baseline = verification.baseline()
    if not run or baseline.seconds < SHORT_SECONDS:
        return
    passed = baseline.ids("passed")
    suspects = [case for case in run.cases if case.status == "failed" and case.id in passed]
    tree = verification.old_tests_tree
    if broken := plainly_broken(verification, tree, suspects[:_MOST_SUSPECTS]):
        raise PatchRefused(*regressions(broken, run))
