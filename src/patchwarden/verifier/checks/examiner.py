"""The cross-check: tests from a worker that never saw the patch, which the fixer never sees."""

from concurrent.futures import Future
from dataclasses import dataclass

from patchwarden.host.repository import Repository
from patchwarden.languages.roles import base_with, part_of
from patchwarden.records.finding import Finding
from patchwarden.records.patch import AllowedPatch, Change, VerifiedPatch
from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.sandbox.suite_runner import SuiteRunner
from patchwarden.verifier.checks.completion import ENDINGS
from patchwarden.verifier.verification import only

RULE = "examiner"

HINT = Finding(
    rule=RULE,
    severity="error",
    message="The patch passed its own tests, but an independent check of the issue failed.",
    remedy="Read the issue again, and fix its cause for every input of that kind.",
)
"""All that the fixer is told, since retrying against a visible test breeds overfitting."""


@dataclass(frozen=True)
class Exam:
    """The examiner's tests, which are known to show the bug on the base."""

    changes: tuple[Change, ...]
    cases: tuple[CaseResult, ...]
    """The examiner's tests that run on the base, as they do there."""


def validate_exam(
    repository: Repository, runner: SuiteRunner, baseline: Future[SuiteRun], allowed: AllowedPatch
) -> Exam | Finding:
    """Take the examiner's tests if some fail on the base on behaviour; else say why not."""
    changes = part_of(repository, allowed.candidate, "test")
    files = Selection(files=tuple(change.path for change in changes if change.new))
    tree = base_with(repository, allowed.candidate.base.tree, changes)
    runs = runner.test(tree, [files, files]) if files.files else ()
    if len(runs) < 2 or runs[-1].ending != "finished":
        return no_exam("its tests do not run to their end on the base")
    known = {case.id for case in baseline.result().cases}
    again = {(case.id, case.status) for case in runs[1].cases}
    cases = tuple(
        case
        for case in runs[0].cases
        if case.id not in known
        and (case.id, case.status) in again
        and case.status != "skipped"
        and not case.missing_name
    )
    if not any(case.status == "failed" for case in cases):
        return no_exam("none of its tests fails on the base, other than at import")
    return Exam(changes, cases)


def no_exam(why: str) -> Finding:
    """Make the note that says why the grade could not be raised."""
    message = f"The examiner gave no cross-check: {why.rstrip('.')}."
    return Finding(rule=RULE, severity="note", message=message)


def run_exam(
    repository: Repository, runner: SuiteRunner, verified: VerifiedPatch, exam: Exam
) -> tuple[VerifiedPatch, bool]:
    """Return the patch with its grade raised or with a warning, and whether it passed."""
    candidate = verified.allowed.candidate
    # The fixer's tests stay out, so that they cannot lend a hand.
    changes = (*part_of(repository, candidate, "source", "docs"), *exam.changes)
    tree = base_with(repository, candidate.base.tree, changes)
    (run,) = runner.test(tree, [only(exam.cases)])
    results = {case.id: case for case in run.cases}
    passed = run.ids("passed") if run.ending == "finished" else set()
    if failed := [case for case in exam.cases if case.id not in passed]:
        result = results.get(failed[0].id)
        how = result.message if result else "it did not run"
        how = how if run.ending == "finished" else f"it {ENDINGS[run.ending][1]}"
        message = f"{len(failed)} of the examiner's {len(exam.cases)} tests fail with this patch, "
        message += f"such as {failed[0].id}: {how}"
        remedy = "The examiner is a model too, and may be wrong. Judge that case yourself."
        warning = Finding(rule=RULE, severity="warning", message=message, remedy=remedy)
        return with_finding(verified, warning), False
    red = sum(case.status == "failed" for case in exam.cases)
    grade = "probed" if verified.grade == "probed" else "cross-checked"
    proof = verified.proof.model_copy(update={"examiner_tests": red})
    return verified.model_copy(update={"grade": grade, "proof": proof}), True


def with_finding(verified: VerifiedPatch, finding: Finding) -> VerifiedPatch:
    """Return a copy of a verified patch that carries one more finding."""
    return verified.model_copy(update={"findings": (*verified.findings, finding)})
