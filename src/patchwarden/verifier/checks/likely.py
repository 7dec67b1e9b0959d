"""Refusing an attempt early: the tests that it most likely breaks run before the suite.

Nothing is accepted on this. A patch that passes here still faces the whole suite.
"""

from collections import Counter
from collections.abc import Collection

from patchwarden.project import Project
from patchwarden.records.suite import SuiteRun
from patchwarden.verifier.checks.flaky import plainly_broken
from patchwarden.verifier.checks.hunks import source_hunks
from patchwarden.verifier.checks.regression import regressions
from patchwarden.verifier.nearby import nearest_tests
from patchwarden.verifier.verification import PatchRefused, Verification, only

SHORT_SECONDS = 10.0
"""A suite that ends sooner is not worth a run of its own."""
_SHARE = 0.1
_MOST_SUSPECTS = 5


def run_likely(
    verification: Verification, project: Project, failed_before: Collection[str]
) -> SuiteRun | None:
    """Run the files that failed in earlier attempts, and a few tests that lie near the patch."""
    baseline = verification.baseline()
    if baseline.seconds < SHORT_SECONDS:
        return None
    passing = [case for case in baseline.cases if case.status == "passed" and case.file]
    names, room = _changed_names(verification), int(len(passing) * _SHARE)
    # A test's own name is the best hint where one file holds most of the suite.
    likely = [case for case in passing if any(name in _plain(case.group) for name in names)][:room]
    sizes, files = Counter(case.file for case in passing), set(failed_before)
    room -= len(likely)
    for path in nearest_tests(project, [change.path for change in verification.part("source")]):
        if sizes[path] <= room:
            files.add(path)
            room -= sizes[path]
    cases = dict.fromkeys((*likely, *(case for case in passing if case.file in files)))
    return (
        verification.runner.test(verification.candidate.tree, [only(cases)])[0] if cases else None
    )


def _changed_names(verification: Verification) -> set[str]:
    """Return the innermost definitions that the patch changes."""
    deadline = verification.scope.deadline
    hunks = source_hunks(verification.repository, verification.candidate, deadline.check)
    around = (verification.edited.new(hunk.path).around(hunk.line) for hunk in hunks)
    return {_plain(names[-1]) for names in around if names} - {""}


def _plain(name: str) -> str:
    """Leave out a test's file, and the differences between `parse_all` and `ParseAll`."""
    return name.split("::", 1)[-1].lower().replace("_", "")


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
