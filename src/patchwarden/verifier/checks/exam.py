"""Admitting an examiner's tests: which of them say something, and what they do on the base."""

from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass

from patchwarden.languages.names import named_among
from patchwarden.languages.roles import base_with, part_of
from patchwarden.records.exam import Marks
from patchwarden.records.patch import Candidate, Change
from patchwarden.records.suite import CaseResult, LoadFailure, Selection, SuiteRun
from patchwarden.sandbox.suite_runner import Runner
from patchwarden.verifier.checks.completion import ENDINGS
from patchwarden.verifier.checks.new_names import NewNames
from patchwarden.verifier.symptoms import Symptoms


@dataclass(frozen=True)
class Unusable:
    """Why an examiner's work says nothing about the issue."""

    why: str


@dataclass(frozen=True)
class Exam:
    """The examiner's tests, which do the same on the base each time."""

    candidate: Candidate
    changes: tuple[Change, ...]
    cases: tuple[CaseResult, ...]
    """As they come out on the base. Those that pass pin behaviour that is to stay."""
    unloaded: tuple[LoadFailure, ...]
    """Its files that cannot load there, for a reason that the issue gives."""
    known: frozenset[str]
    """The ids of the base's own tests."""
    names: NewNames
    symptoms: Symptoms
    marks: Marks

    @property
    def reported(self) -> list[CaseResult]:
        """The tests of the reported case. If it named none, any that is not beyond the report."""
        return _reported(self.cases, self.marks)

    def beyond(self, ids: Iterable[str]) -> set[str]:
        ids = set(ids)
        return named_among(ids, self.marks.beyond) - named_among(ids, self.marks.reported)


def validate_exam(
    runner: Runner,
    baseline: Future[SuiteRun],
    candidate: Candidate,
    names: NewNames,
    symptoms: Symptoms,
    marks: Marks,
) -> Exam | Unusable:
    """Run the tests twice on the base, and drop those that fail by the examiner's own fault."""
    repository, base = names.repository, candidate.base.tree
    changes = part_of(repository, candidate, "test")
    files = Selection(files=tuple(change.path for change in changes if change.new))
    runs = runner.test(base_with(repository, base, changes), [files, files]) if files.files else ()
    if len(runs) < 2 or runs[-1].ending != "finished":
        how = f": the run {ENDINGS[runs[-1].ending][1]}" if runs else ""
        return Unusable(f"its tests do not run to their end on the base{how}")

    def is_given(message: str) -> bool:
        return names.lacks_given(message) or symptoms.is_raised_in(message)

    known = frozenset(case.id for case in baseline.result().cases)
    new = [case for case in runs[0].cases if case.id not in known]
    again = {(case.id, case.status) for case in runs[1].cases}
    cases = tuple(
        case
        for case in new
        if (case.id, case.status) in again
        and case.status != "skipped"
        and (is_given(case.message) or not (case.missing_name or names.lacks_guessed(case.message)))
    )
    broken = [each for each in runs[0].load_failures if each.file in files.files]
    unloaded = tuple(each for each in broken if is_given(each.message))
    exam = Exam(candidate, changes, cases, unloaded, known, names, symptoms, marks)
    if unloaded or any(case.status == "failed" for case in exam.reported):
        return exam
    # With the telling tests dropped, those that are left would pass for a sign of health.
    faults = [f"{each.file}: {each.message}" for each in broken]
    faults += [
        f"{c.id}: {c.message or 'unsteady'}" for c in _reported(new, marks) if c not in cases
    ]
    if faults:
        return Unusable(f"none of its tests fails on the base by what the code does\n{faults[0]}")
    return exam if exam.reported else Unusable("the test command finds no new test of the issue")


def _reported(cases: Iterable[CaseResult], marks: Marks) -> list[CaseResult]:
    by_id = {case.id: case for case in cases}
    ids = named_among(by_id, marks.reported) or by_id.keys() - named_among(by_id, marks.beyond)
    return [case for case in by_id.values() if case.id in ids]
