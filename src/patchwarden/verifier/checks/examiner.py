"""The cross-check: tests from a worker that never saw the patch, which the fixer never sees."""

import re
from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import dataclass

from patchwarden.host.repository import Repository
from patchwarden.languages.names import covers, split_name, without_row
from patchwarden.languages.roles import base_with, part_of
from patchwarden.records.finding import Finding
from patchwarden.records.patch import AllowedPatch, Change, VerifiedPatch
from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.sandbox.suite_runner import Runner
from patchwarden.verifier.checks.completion import ENDINGS
from patchwarden.verifier.checks.new_names import NewNames
from patchwarden.verifier.verification import listed, only

RULE = "examiner"

_FAILED = Finding(
    rule=RULE,
    severity="error",
    message="The patch passed its own tests, but an independent check of the issue failed.",
    remedy="Read the issue again, and do what it asks for every input of that kind.",
)
_MAY_BE_WRONG = "The examiner is a model too, and may be wrong. Judge that case yourself."
_REMARK = re.compile(r"`|[,;:] | [-\u2013\u2014] | \(")


@dataclass(frozen=True)
class Exam:
    """The examiner's tests, which are known to fail on the base."""

    changes: tuple[Change, ...]
    cases: tuple[CaseResult, ...]
    """The examiner's tests that run on the base, as they do there."""
    unloaded: frozenset[str]
    """Its files that cannot load there, for want of a name that the issue gives."""
    known: frozenset[str]
    """The ids of the base's own tests."""
    names: NewNames
    runner: Runner
    """Of the projects that hold its tests."""
    overturns: tuple[str, ...] = ()
    """The existing tests that it says the issue overturns, in its own words."""


def validate_exam(
    repository: Repository,
    runner: Runner,
    baseline: Future[SuiteRun],
    allowed: AllowedPatch,
    feature: str = "",
) -> Exam | Finding:
    """Take the examiner's tests if some fail on the base; else say why not.

    They must fail on behaviour, or for want of a name in `feature`, the text that asks for one.
    """
    base = allowed.candidate.base.tree
    changes = part_of(repository, allowed.candidate, "test")
    files = Selection(files=tuple(change.path for change in changes if change.new))
    runs = runner.test(base_with(repository, base, changes), [files, files]) if files.files else ()
    if len(runs) < 2 or runs[-1].ending != "finished":
        return no_exam("its tests do not run to their end on the base")
    names = NewNames.of(repository, base, changes, feature)
    known = frozenset(case.id for case in baseline.result().cases)
    again = {(case.id, case.status) for case in runs[1].cases}
    cases = tuple(
        case
        for case in runs[0].cases
        if case.id not in known
        and (case.id, case.status) in again
        and case.status != "skipped"
        and (names.lacks_given(case.message) or not case.missing_name)
        and not names.lacks_guessed(case.message)
    )
    unloaded = {each.file for each in runs[0].load_failures if names.lacks_given(each.message)}
    unloaded &= set(files.files)
    if not unloaded and not any(case.status == "failed" for case in cases):
        how = "for want of a name that the issue does not give" if feature else "at import"
        return no_exam(f"none of its tests fails on the base, other than {how}")
    return Exam(changes, cases, frozenset(unloaded), known, names, runner)


def no_exam(why: str) -> Finding:
    """Make the note that says why the grade could not be raised."""
    message = f"The examiner gave no cross-check: {why.rstrip('.')}."
    return Finding(rule=RULE, severity="note", message=message)


def run_exam(
    repository: Repository, verified: VerifiedPatch, exam: Exam
) -> tuple[VerifiedPatch, tuple[Finding, ...]]:
    """Return the patch as graded, and the examiner's objections as the fixer may hear them.

    They tell nothing of its tests, since retrying against a visible test breeds overfitting.
    """
    result = _sit(repository, verified, exam)
    hints: list[Finding] = []
    if isinstance(result, Finding):
        verified = with_finding(verified, result)
        hints += [_FAILED] if result.severity == "warning" else []
    if surprises := set(verified.proof.overturned) - foreseen(verified, exam.overturns):
        warning, hint = _unforeseen(surprises)
        verified = with_finding(verified, warning)
        hints.append(hint)
    if hints or isinstance(result, Finding):
        return verified, tuple(hints)
    grade = "probed" if verified.grade == "probed" else "cross-checked"
    proof = verified.proof.model_copy(update={"examiner_tests": result})
    return verified.model_copy(update={"grade": grade, "proof": proof}), ()


def foreseen(verified: VerifiedPatch, named: Collection[str]) -> set[str]:
    """Return those of the tests that a patch overturns which the examiner named."""
    names = set()
    for line in named:
        file, rest = split_name(line.strip("`"))
        # A line may go on to a second name, or to a reason. And nobody can foresee a row's id.
        for test in (rest, *_REMARK.split(rest)):
            name = f"{file}::{test}" if file and not split_name(test)[0] else test
            place, test = split_name(name)
            names |= {name, f"{place}::{without_row(test)}".removeprefix("::")}
    overturned = verified.proof.overturned
    return {test for test in overturned if test in named or any(covers(n, test) for n in names)}


def _unforeseen(tests: Collection[str]) -> tuple[Finding, Finding]:
    changes = f"The patch changes what {listed(tests)} expects"
    warning = Finding(
        rule=RULE,
        severity="warning",
        message=f"{changes}. The examiner did not foresee that from the issue, so the patch is "
        "not cross-checked.",
        remedy=_MAY_BE_WRONG,
    )
    hint = Finding(
        rule=RULE,
        severity="error",
        message=f"{changes}, and an independent reading of the issue found no ground for that.",
        remedy="Unless the issue overturns it, make the change so that it passes as it was.",
    )
    return warning, hint


def _sit(repository: Repository, verified: VerifiedPatch, exam: Exam) -> int | Finding:
    """Return how many of the tests the patch mends; a warning if any fails; or else a note."""
    candidate = verified.allowed.candidate
    # The fixer's tests stay out, so that they cannot lend a hand.
    changes = (*part_of(repository, candidate, "source", "docs"), *exam.changes)
    tree = base_with(repository, candidate.base.tree, changes)
    files = Selection(files=tuple(sorted({*exam.unloaded, *only(exam.cases).files})))
    (run,) = exam.runner.test(tree, [files if exam.unloaded else only(exam.cases)])
    if run.ending != "finished":
        return _objection(f"The examiner's test run {ENDINGS[run.ending][1]} with this patch.")
    for failure in run.load_failures:
        if failure.file in exam.unloaded and exam.names.lacks_given(failure.message):
            return _objection(f"The examiner's tests lack a name of the issue's: {failure.message}")
    results = {case.id: case for case in run.cases}
    late = [case for case in run.cases if case.file in exam.unloaded and case.status != "skipped"]
    red = {case.id for case in late} - exam.known
    red |= {case.id for case in exam.cases if case.status == "failed"}
    ids, passed = red | {case.id for case in exam.cases}, run.ids("passed")
    failed = {i: results[i].message if i in results else "it did not run" for i in ids - passed}
    if telling := sorted(i for i, how in failed.items() if not exam.names.lacks_guessed(how)):
        return _objection(
            f"{len(telling)} of the examiner's {len(ids)} tests fail with this patch, "
            f"such as {telling[0]}: {failed[telling[0]]}"
        )
    if failed or not red:
        return no_exam("its tests call the feature in a way that the issue does not give")
    return len(red)


def _objection(message: str) -> Finding:
    return Finding(rule=RULE, severity="warning", message=message, remedy=_MAY_BE_WRONG)


def with_finding(verified: VerifiedPatch, finding: Finding) -> VerifiedPatch:
    """Return a copy of a verified patch that carries one more finding."""
    return verified.model_copy(update={"findings": (*verified.findings, finding)})
