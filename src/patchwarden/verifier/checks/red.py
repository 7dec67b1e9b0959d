"""Step 3: without the fix a test fails: one that the patch brings, or one that failed in CI."""

import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import PurePosixPath

from patchwarden.errors import Unprovable
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Base, Kind, RedTest
from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.sandbox.suite_runner import Runner
from patchwarden.verifier.checks.completion import ENDINGS, finished, unfinished
from patchwarden.verifier.verification import PatchRefused, Verification, error, listed, only

RULE = "red"

_WHAT = "Without the fix, the patch's tests"
_REMEDY = (
    "Add a test that fails without the change, in a place where the suite finds it. If the code "
    "is to do just what it did, the kind to ask for is `refactor`."
)


@dataclass(frozen=True)
class FailToPass:
    """The tests that fail without the fix, and that the later steps hold the patch to."""

    tree: str
    """The base with the patch's test changes."""
    selection: Selection
    """What holds the patch's tests."""
    failing: tuple[CaseResult, ...]
    """They fail on `tree`. For a test whose file does not load there, `missing_name` is set."""
    new: tuple[CaseResult, ...]
    """Every test that the patch adds, as it does on the candidate."""
    on_candidate: SuiteRun
    """The run of `selection` on the candidate."""


def find_red(verification: Verification) -> FailToPass | None:
    """Return the patch's tests that fail steadily without its source, if there are any."""
    found = _search(verification, "feature") if _test_files(verification) else None
    return found[0] if found and found[0].failing else None


def prove_red(verification: Verification, kind: Kind) -> FailToPass:
    """Find the patch's tests that fail steadily without its source, or refuse and say why not."""
    if not (files := _test_files(verification)):
        raise _refused("The patch adds no test, so nothing shows what it does.")
    red, before = _search(verification, kind)
    if red.failing:
        return red
    _refuse_broken_files(verification, red.on_candidate)
    if not red.new:
        raise _refused(f"The test runner finds no new test in {listed(files)}.")
    if passing := {case.id for case in red.new} & before.ids("passed"):
        raise _refused(
            f"No new test fails steadily without the change. These pass: {listed(passing)}."
        )
    raise _refused(f"The new tests do not run without the change: {listed(c.id for c in red.new)}.")


def _test_files(verification: Verification) -> tuple[str, ...]:
    return tuple(change.path for change in verification.part("test") if change.new)


def _search(verification: Verification, kind: Kind) -> tuple[FailToPass, SuiteRun]:
    files = _test_files(verification)
    red, before = _find(verification, kind, Selection(files=files))
    # A data file can add a row to a test that lies anywhere. A doctest that is not run cannot.
    own = {change.path for change in verification.candidate.changes if change.role == "test"}
    if not red.failing and own.intersection(files) - {c.file for c in red.on_candidate.cases}:
        return _find(verification, kind, Selection())
    # A test that a class gains is inherited by its subclasses, and may fail only there.
    if not red.failing and red.new and (heirs := _naming(verification, files)):
        return _find(verification, kind, Selection(files=(*files, *heirs)))
    return red, before


def _naming(verification: Verification, files: tuple[str, ...]) -> list[str]:
    """Return the other test files that name one of these as a module or a class."""
    stems = b"|".join(re.escape(PurePosixPath(path).stem.encode()) for path in files)
    named = re.compile(rb"(?m)(^\s*(from|import)\b|\bextends\b).{0,200}\b(%b)\b" % stems)
    listing = verification.repository.files(verification.candidate.tree)
    tests = {case.file for case in verification.baseline().cases}
    others = sorted((tests & listing.keys()) - set(files))
    texts = verification.repository.blobs([listing[path].blob for path in others]) if others else ()
    return [path for path, text in zip(others, texts, strict=True) if named.search(text)]


def take_given(verification: Verification, given: tuple[RedTest, ...]) -> FailToPass:
    """For a failing-CI incident: the red is what fails on the base as it stands."""
    files = {test.file for test in given} | {c.path for c in verification.part("test") if c.new}
    # What did not load may be shared by every test, as a conftest.py is.
    whole = "" in files or any(test.id == test.file for test in given)
    selection = Selection(files=() if whole else tuple(sorted(files)))
    (after,) = finished(
        verification.test(verification.candidate.tree, selection), "With the fix, the tests"
    )
    known = {case.id: case for case in verification.baseline().cases}
    failing = []
    for test in given:
        # A file that did not load stands for its tests; one that holds none, for all of them.
        inside = [case for case in after.cases if case.file == test.file] or after.cases
        ran = [case for case in inside if case.status != "skipped"]
        placeholder = CaseResult(id=test.id, file=test.file, group=test.id, status="failed")
        for case in [known[test.id]] if test.id in known else ran or [placeholder]:
            failing.append(case.model_copy(update={"message": test.message, "missing_name": False}))
    new = tuple(case for case in after.cases if case.id not in known)
    return FailToPass(verification.candidate.base.tree, selection, tuple(failing), new, after)


def _find(
    verification: Verification, kind: Kind, selection: Selection
) -> tuple[FailToPass, SuiteRun]:
    tree = verification.new_tests_tree
    without_fix = verification.test(tree, selection, selection)
    with_fix = verification.test(verification.candidate.tree, selection)
    (after,) = finished(with_fix, "With the fix, the patch's tests")
    before, again = finished(without_fix, _WHAT)
    baseline = verification.baseline()
    known = {case.id: case.status for case in baseline.cases}
    # Ids that hold the time, say, differ on each run; those are not the patch's doing.
    steady = {case.id for case in again.cases}
    old_groups = {case.group for case in baseline.cases}
    unstable = {case.group for case in before.cases if case.id not in steady} & old_groups
    new = tuple(c for c in after.cases if c.id not in known and c.group not in unstable)

    twice = again.ids("failed")
    failing = [c for c in before.cases if c.status == "failed" and c.id in twice]
    # A test that fails on the base as it stands counts only if the patch rewrites it, and mends it.
    passing = after.ids("passed")
    failing = [
        case
        for case in failing
        if known.get(case.id) != "failed"
        or (case.id in passing and verification.edited.is_edited(case, case))
    ]
    fresh = [case for case in failing if case.id not in known] + _not_loaded(before, new)
    if before.load_failures:
        fresh += _not_loaded(before, _extended(verification, after, known))
    # A test that gains a row fails along with that row.
    grown = {case.group for case in fresh}
    old = [case for case in failing if case.id in known and case.group not in grown]
    edited = [case for case in old if verification.edited.is_edited(case, case)]
    others = [case for case in old if case not in edited]
    red = [*fresh, *edited, *_steadily_changed(verification, tree, others)]
    if not red and kind == "feature" and before.load_failures:
        # The new name may be in a table that the tests share.
        inside = (c for c in after.cases if c.file in verification.edited.existing)
        red = _not_loaded(before, tuple(case for case in inside if case.status == "passed"))
    return FailToPass(tree, selection, tuple(red), new, after), before


def _extended(
    verification: Verification, run: SuiteRun, known: Container[str]
) -> tuple[CaseResult, ...]:
    """Return the old tests whose own code the patch changes, and which pass with it."""
    # A test that gains a row is shown by that row.
    grown = {case.group for case in run.cases if case.id not in known}
    passing = (c for c in run.cases if c.status == "passed" and c.group not in grown)
    return tuple(case for case in passing if verification.edited.is_edited(case, case))


def _not_loaded(before: SuiteRun, cases: tuple[CaseResult, ...]) -> list[CaseResult]:
    """Return those tests that cannot even be loaded without the fix."""
    if not before.load_failures:
        return []
    reasons = {failure.file: failure.message for failure in before.load_failures}
    loaded = {case.file for case in before.cases} - reasons.keys()
    # What failed may be shared, such as a conftest.py, and then has no tests of its own.
    shared = before.load_failures[0].message
    return [
        case.model_copy(update={"message": reasons.get(case.file, shared), "missing_name": True})
        for case in cases
        if case.file not in loaded and case.status != "skipped"
    ]


def _steadily_changed(
    verification: Verification, tree: str, failing: list[CaseResult]
) -> list[CaseResult]:
    """Return the existing tests that the patch made fail, by a new assertion and not by chance."""
    if not failing:
        return []
    reruns = [only(failing)] * verification.settings.proof.reruns
    changed, untouched = (
        verification.test(tree, *reruns),
        verification.test(verification.candidate.base.tree, *reruns),
    )
    with_changes = [run.ids("failed") for run in finished(changed, _WHAT)]
    without = [run.ids("failed") for run in untouched.result()]
    return [
        case
        for case in failing
        if all(case.id in failed for failed in with_changes)
        and not any(case.id in failed for failed in without)
    ]


def _refuse_broken_files(verification: Verification, run: SuiteRun) -> None:
    old = {failure.file for failure in verification.baseline().load_failures}
    for failure in run.load_failures:
        if failure.file not in old:
            raise _refused(f"{failure.file} cannot be loaded, even with the fix: {failure.message}")


def _refused(message: str) -> PatchRefused:
    return PatchRefused(error(RULE, message, _REMEDY))


def reproduce(
    runner: Runner, base: Base, baseline: SuiteRun, incident: Incident, reruns: int
) -> tuple[RedTest, ...]:
    """Return the steady failures; a file that cannot be loaded has its path for an id."""
    failed = [case for case in baseline.cases if case.status == "failed"]
    if failed:
        for run in runner.test(base.tree, [only(failed)] * reruns):
            if run.ending != "finished":
                finding = unfinished(run, "Run again on this commit, the failing tests")
                raise Unprovable(finding.message, ENDINGS[run.ending][2])
            again = run.ids("failed")
            failed = [case for case in failed if case.id in again]
    red = {case.id: (case.group, case.file, case.message) for case in failed}
    red |= {f.file: (f.file, f.file, f.message) for f in baseline.load_failures}
    if not red:
        raise Unprovable(
            "The failure does not reproduce: no test fails steadily on this commit in the sandbox.",
            "It may be flaky, or come from another step or platform; see the job's log.",
        )
    # Others fail only here, for want of a network, say. The log tells them apart where it can.
    log = "\n".join(item.text for item in incident.evidence)
    named = [name for name, (group, _, _) in red.items() if _is_named(group, log)]
    return tuple(RedTest(id=n, file=red[n][1], message=red[n][2]) for n in sorted(named or red))


def _is_named(group: str, log: str) -> bool:
    name = re.split("::| > ", group)[-1]
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", log))
