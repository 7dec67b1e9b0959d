"""What became of each test that passed on the base: the table of docs/proof.md, "Edited tests"."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from patchwarden.host.repository import Entry
from patchwarden.host.text import git_lines
from patchwarden.languages.table import missing_name
from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.verifier.checks.completion import require_finished
from patchwarden.verifier.edits.successors import Successors
from patchwarden.verifier.verification import Verification, only

_MOST_ROUNDS = 4


@dataclass(frozen=True)
class OldTest:
    """A test that passed on the base."""

    old: CaseResult


@dataclass(frozen=True)
class Overturned(OldTest):
    """It fails with the patch, and has a version that fails without."""

    new: CaseResult
    failure: str
    """What the old one says on the patched source."""
    lacks_name: bool
    """It only cannot be loaded there, or asks for a name that is gone."""
    bystander: bool = False
    """Its own code is unchanged: it only shares a file that cannot be loaded."""


@dataclass(frozen=True)
class Dropped(OldTest):
    """The patch leaves no version of it that tells the two trees apart."""

    how: str
    """Completes "The test ..."."""
    failure: str = ""


@dataclass(frozen=True)
class Edits:
    """The rows of the table. A test that is in none is held to its id on both trees."""

    renamed: tuple[tuple[CaseResult, CaseResult], ...] = ()
    """Row 1, where the version has another id."""
    dropped: tuple[Dropped, ...] = ()
    """Row 2, but for the emptied tests, which pass."""
    overturned: tuple[Overturned, ...] = ()
    """Row 3."""
    hidden: tuple[Dropped, ...] = ()
    """Row 4."""
    passed_later: frozenset[str] = frozenset()
    """Old tests that on the patched source are only cut off by another's failure."""

    @property
    def answered(self) -> set[str]:
        """The ids that need not pass on the delivered tree."""
        told = (*self.dropped, *self.overturned, *self.hidden)
        return {each.old.id for each in told} | {case.id for case, _ in self.renamed}


def sort_edits(verification: Verification, old_tests: SuiteRun, delivered: SuiteRun) -> Edits:
    """Judge by the runs of both trees. `old_tests` ran on the patched source."""
    baseline, files = verification.baseline(), verification.edited
    holders = {case.file for case in baseline.cases}
    touched = holders.intersection(change.path for change in verification.candidate.changes)
    if not (touched or files.shared_edits()):
        return Edits()
    # What fails on the delivered tree too is a plain regression.
    failing, unloaded = delivered.ids("failed"), {each.file for each in delivered.load_failures}
    passed = [case for case in baseline.cases if case.status == "passed"]
    passed = [case for case in passed if case.id not in failing and case.file not in unloaded]
    successors = Successors(files, baseline, delivered)
    lost = {case: successors.of(case) for case in _lost(passed, old_tests)}
    edits = _sort_lost(verification, lost, old_tests) if lost else Edits()

    holding, kept = old_tests.ids("passed") | edits.passed_later, delivered.ids("passed")
    # With no edit to its file, its data or its helpers, a test goes only by another's doing.
    shares_edit = bool(files.existing - holders)
    free = {case.id for case in delivered.cases if case.deliberate} & kept & holding
    renamed = []
    dropped = [
        Dropped(case, "is now free to fail")
        for case in passed
        if case.id in free and not case.deliberate
    ]
    for case in passed:
        if case.id in holding and case.id not in kept and (shares_edit or case.file in touched):
            versions = successors.of(case)
            if successor := next((v for v in versions if v.id in kept), None):
                renamed.append((case, successor))
            else:
                dropped.append(Dropped(case, _fate(versions)))
    return replace(edits, renamed=tuple(renamed), dropped=tuple(dropped))


def _lost(passed: Sequence[CaseResult], run: SuiteRun) -> list[CaseResult]:
    """Return those that do not pass in the run, less those that only go by a new id each time."""
    now = {case.id: case.status for case in run.cases}
    fewer = Counter(case.group for case in passed)
    fewer -= Counter(case.group for case in run.cases if case.status == "passed")
    return [c for c in passed if (now[c.id] != "passed" if c.id in now else c.group in fewer)]


def _sort_lost(
    verification: Verification, lost: Mapping[CaseResult, Sequence[CaseResult]], first: SuiteRun
) -> Edits:
    """Run the old versions again on the patched source, and the patch's on the base."""
    files = verification.edited
    working = {v for versions in lost.values() for v in versions if v.status == "passed"}
    on_base = verification.start(lambda: _run(verification, verification.new_tests_tree, working))
    loadable = [case for case in lost if not _load_failure(first, case)]
    again, before = _run(verification, verification.old_tests_tree, loadable), on_base.result()
    results = {case.id: case for case in again.cases}
    steady = before.ids("passed") | before.ids("skipped")
    cut_off = bool(first.load_failures or first.ids("failed"))
    later = (again.ids("passed") - first.ids("failed")) if cut_off else set()

    failed, loosened = again.ids("failed"), _Loosened(verification, working, before)

    overturned, hidden, bystanders = [], [], []
    for case, versions in lost.items():
        result = results.get(case.id)
        if result and result.status == "passed":
            continue
        unloaded = _load_failure(first, case) or _load_failure(again, case)
        if not (result or unloaded) and _is_inside(case, failed):
            later.add(case.id)  # The test that holds it fails before it, and answers for that.
            continue
        failure = unloaded or (result.message or f"It is {result.status}." if result else "")
        passing = [version for version in versions if version.status == "passed"]
        red = [version for version in passing if version.id not in steady]
        if unloaded and passing and not files.is_edited(case, passing[0]):
            bystanders.append((Overturned(case, passing[0], failure, True, True), bool(red)))
        elif telling := next((v for v in red if not (result and loosened(case, v))), None):
            nameless = not result or result.missing_name or bool(missing_name(failure))
            overturned.append(Overturned(case, telling, failure, nameless))
        elif failure:
            hidden.append(Dropped(case, _fate(versions), failure))
    # A file's loading is mended in another test, or in its imports. Else a helper gave way.
    explained = bool(overturned or hidden) or not any(files.rewritten())
    # Where tests run from a build's output, only its failing on the base shows that one is edited.
    tracked = verification.repository.files(verification.candidate.base.tree)
    explained |= any(is_red and each.old.file not in tracked for each, is_red in bystanders)
    for each, is_red in bystanders:
        if is_red or explained:
            overturned.append(each)
        else:
            hidden.append(Dropped(each.old, _fate([each.new]), each.failure))
    return Edits((), (), tuple(overturned), tuple(hidden), frozenset(later))


def _is_inside(case: CaseResult, tests: Collection[str]) -> bool:
    return any(case.id[: cut.start()] in tests for cut in re.finditer(" ?/", case.id))


def _fate(versions: Sequence[CaseResult]) -> str:
    if not versions:
        return "is gone"
    passes = versions[0].status == "passed"
    return "now passes with the change and without it" if passes else f"is {versions[0].status}"


def _load_failure(run: SuiteRun, case: CaseResult) -> str:
    """Return why a test could not be loaded. What failed may be shared, as a conftest.py is."""
    for failure in run.load_failures:
        if (
            failure.file == case.file
            or not run.cases
            or (failure.covers(case.file) and all(c.file != case.file for c in run.cases))
        ):
            return failure.message or "It cannot be loaded."
    return ""


def _run(verification: Verification, tree: str, cases: Collection[CaseResult]) -> SuiteRun:
    """Run tests among their neighbours, and then any that another's crash has cut off."""
    results: dict[str, CaseResult] = {}
    merged, selection = SuiteRun(ending="finished"), Selection(files=only(cases).files)
    for _ in range(_MOST_ROUNDS if cases else 0):
        run = verification.runner.test(tree, [selection])[0]
        if tree == verification.old_tests_tree:
            require_finished([run], "Run again on the patched code, the existing tests")
        results |= {case.id: case for case in run.cases}
        failures = (*merged.load_failures, *run.load_failures)
        merged = SuiteRun(ending="finished", cases=tuple(results.values()), load_failures=failures)
        done = {case.id for case in results.values() if case.status != "skipped"}
        unreached = [c for c in cases if c.id not in done and not _load_failure(merged, c)]
        # A subtest would bring the one that crashed along again.
        failed = merged.ids("failed")
        unreached = [case for case in unreached if not _is_inside(case, failed)]
        if not unreached or not (run.load_failures or run.ids("failed")):
            break
        selection = only(unreached)
    return merged


@dataclass(frozen=True)
class _Loosened:
    """Where its file needs a new name, sees whether a test's own edit passes on both trees."""

    verification: Verification
    versions: Collection[CaseResult]
    on_base: SuiteRun
    _passing: dict[tuple[str, str], set[str]] = field(default_factory=dict, init=False)

    def __call__(self, old: CaseResult, new: CaseResult) -> bool:
        if not (_load_failure(self.on_base, new) and self.verification.edited.is_edited(old, new)):
            return False
        # The rows of a table share their runs.
        if (key := (old.group, new.group)) not in self._passing:
            self._passing[key] = self._passing_alone(old, new)
        return new.id in self._passing[key]

    def _passing_alone(self, old: CaseResult, new: CaseResult) -> set[str]:
        verification = self.verification
        files, repository = verification.edited, verification.repository
        was, now = files.old(old.file).find(old), files.new(new.file).find(new)
        assert was and now
        base, delivered = verification.candidate.base.tree, verification.candidate.tree
        lines = git_lines(repository.read(base, old.file) or b"")
        edited = git_lines(repository.read(delivered, new.file) or b"")[_slice(now.lines)]
        lines[_slice(was.lines)] = [*edited, b"\n"]
        mode = repository.files(base)[old.file].mode
        alone = {old.file: Entry(mode, repository.store(b"".join(lines)))}
        rows = (each for each in self.versions if each.group == new.group)
        selection = only(each.model_copy(update={"file": old.file}) for each in rows)
        trees = (repository.edit(tree, alone) for tree in (base, verification.old_tests_tree))
        pending = [verification.test(tree, selection) for tree in trees]
        return set.intersection(*(each.result()[0].ids("passed") for each in pending))


def _slice(lines: range) -> slice:
    return slice(lines.start - 1, lines.stop - 1)
