"""Admitting an examiner's tests: which of them say something, and what they do on the base."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property

from patchwarden.languages.names import marked_among
from patchwarden.languages.roles import base_with, part_of
from patchwarden.records.exam import Marks
from patchwarden.records.patch import Candidate, Change
from patchwarden.records.suite import CaseResult, LoadFailure, Selection, SuiteRun
from patchwarden.sandbox.suite_runner import Runner
from patchwarden.verifier.checks.completion import ENDINGS
from patchwarden.verifier.checks.new_names import NewNames
from patchwarden.verifier.symptoms import Symptoms
from patchwarden.verifier.verification import innermost, listed, only

_MOST_RESTARTS = 8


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

    @cached_property
    def reported(self) -> Sequence[CaseResult]:
        """The tests of the reported case. If it named none, any that is not beyond the report."""
        return _reported(self.cases, self.marks)

    def beyond(self, ids: Iterable[str]) -> set[str]:
        return marked_among(set(ids), self.marks.beyond)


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
    tree = base_with(repository, base, changes)
    runs = run_through(runner, tree, files, times=2) if files.files else ()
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
    failed = [case for case in exam.reported if case.status == "failed"]
    if unloaded or any(
        is_given(c.message) or not symptoms.is_other_crash(c.message) for c in failed
    ):
        return exam
    if failed:
        quoted = listed(f"`{each}`" for each in symptoms.quoted)
        return Unusable(
            f"its tests crash, and not with {quoted}\n{failed[0].id}: {failed[0].message}"
        )
    # With the telling tests dropped, those that are left would pass for a sign of health.
    faults = [f"{each.file}: {each.message}" for each in broken]
    faults += [
        f"{c.id}: {c.message or 'unsteady'}" for c in _reported(new, marks) if c not in cases
    ]
    if faults:
        return Unusable(f"none of its tests fails on the base by what the code does\n{faults[0]}")
    return exam if exam.reported else Unusable("the test command finds no new test of the issue")


def run_through(runner: Runner, tree: str, selection: Selection, times: int = 1) -> list[SuiteRun]:
    """Run tests, and then those that a failing one cut off, as a panic does in Go."""

    def run(chosen: Selection) -> list[SuiteRun]:
        return list(runner.test(tree, [chosen.model_copy(update={"subtests": True})] * times))

    runs = last = run(selection)
    for _ in range(_MOST_RESTARTS):
        cut_off = [
            case
            for case in last[0].cases
            if case.status == "skipped" and not case.deliberate and case.file in selection.files
        ]
        if last[-1].ending != "finished" or not cut_off or not last[0].ids("failed"):
            break
        last = run(only(cut_off))
        if last[-1].ending == "finished":
            runs = [_updated(each, more.cases) for each, more in zip(runs, last, strict=True)]
    return runs


def _updated(run: SuiteRun, cases: Sequence[CaseResult]) -> SuiteRun:
    return run.model_copy(update={"cases": (*{c.id: c for c in (*run.cases, *cases)}.values(),)})


def _reported(cases: Iterable[CaseResult], marks: Marks) -> list[CaseResult]:
    by_id = {case.id: case for case in cases}
    failed = {case.id for case in by_id.values() if case.status == "failed"}
    # A table that fails through its rows says no more than they do.
    binding = by_id.keys() - (failed - innermost(failed)) - marked_among(by_id, marks.beyond)
    ids = binding & marked_among(by_id, marks.reported) or binding
    return [case for case in by_id.values() if case.id in ids]
