"""Before a patch is blamed for a test that differs, that test runs again on both trees."""

import re
from collections import Counter
from collections.abc import Sequence

from patchwarden.records.finding import Finding
from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.verifier.checks.completion import finished
from patchwarden.verifier.verification import Verification, listed, only

RULE = "flaky"

_WHAT = "Run again on the patched code, the existing tests"
# If a test is as flaky on both trees, n failures all fall on the patch less than once in 2**n.
_DOUBTFUL, _BEYOND_CHANCE = 3, 8
_TOO_SLOW = re.compile(
    r"\btimed out\b|\bTimeout(Error|Exception)?\b|\b[Tt]imeout of\b|deadline exceeded"
)

OWN_LIMITS = Finding(
    rule=RULE,
    severity="note",
    message="A test ran out of its own time while several runs shared the machine, so the proof "
    "was made again, one run at a time.",
)


def may_be_our_load(errors: Sequence[Finding]) -> bool:
    """Say whether each test that refuses a patch only met a time limit of its own."""
    of_a_test = ("green", "regression", "whole-suite")
    return all(each.rule in of_a_test and _TOO_SLOW.search(each.message) for each in errors)


def really_failing(
    verification: Verification, tree: str, selection: Selection, suspects: Sequence[CaseResult]
) -> list[CaseResult]:
    """Return those suspects, which passed on the base and not on `tree`, that the patch broke."""
    if not suspects:
        return []
    reruns = verification.settings.proof.reruns
    on_base, on_tree = _passes(verification, tree, only(suspects), reruns)
    if broken := [c for c in suspects if on_base[c.id] == reruns and not on_tree[c.id]]:
        return broken
    # The picture is mixed, and a few runs can pass by luck.
    more_base, more_tree = _passes(verification, tree, only(suspects), 2 * reruns)
    on_base, on_tree, runs = on_base + more_base, on_tree + more_tree, 3 * reruns
    steady = (case for case in suspects if on_base[case.id] == runs)
    failures = {case: runs - on_tree[case.id] for case in steady}
    doubted = _only_with_the_patch(verification, tree, failures)
    if broken := [case for case, count in doubted.items() if count >= _BEYOND_CHANCE]:
        return broken
    # Where a test does the same alone on both trees, only its place in the suite can tell.
    undecided = [case for case in suspects if on_base[case.id] in (0, runs)]
    if broken := _failing_in_company(verification, tree, selection, undecided):
        return broken
    if never := [case.id for case in suspects if on_base[case.id] and not on_tree[case.id]]:
        verification.warn(RULE, f"Flaky on the base, but never passing now: {listed(never)}.")
    if at_times := {case.id for case in doubted} - set(never):
        verification.warn(RULE, f"Steady on the base, but failing at times: {listed(at_times)}.")
    if flaky := {case.id for case in suspects} - set(never) - at_times:
        verification.note(RULE, f"Unsteady whatever the tree, so not blamed: {listed(flaky)}.")
    return []


def plainly_broken(
    verification: Verification, tree: str, suspects: Sequence[CaseResult]
) -> list[CaseResult]:
    """Return those suspects that pass in every run on the base, and in none on `tree`."""
    if not suspects:
        return []
    reruns = verification.settings.proof.reruns
    on_base, on_tree = _passes(verification, tree, only(suspects), reruns)
    return [case for case in suspects if on_base[case.id] == reruns and not on_tree[case.id]]


def _only_with_the_patch(
    verification: Verification, tree: str, failures: dict[CaseResult, int]
) -> dict[CaseResult, int]:
    """Count the failures of tests that never fail on the base, with more runs if few are known."""
    doubted = {case: count for case, count in failures.items() if count >= _DOUBTFUL}
    if doubted and max(doubted.values()) < _BEYOND_CHANCE:
        runs = 6 * verification.settings.proof.reruns
        on_base, on_tree = _passes(verification, tree, only(doubted), runs)
        steady = (case for case in doubted if on_base[case.id] == runs)
        doubted = {case: doubted[case] + runs - on_tree[case.id] for case in steady}
    return doubted


def really_missing(
    verification: Verification, run: SuiteRun, missing: Sequence[CaseResult]
) -> Sequence[CaseResult]:
    """Return the missing tests, less those that only go by a new id on each run."""
    passes = Counter(case.group for case in run.cases if case.status == "passed")
    baseline = verification.baseline()
    before = Counter(case.group for case in baseline.cases if case.status == "passed")
    if not missing or any(passes[case.group] < before[case.group] for case in missing):
        return [case for case in missing if passes[case.group] < before[case.group]]
    files = Selection(files=only(missing).files)
    reruns = verification.test(verification.candidate.base.tree, files, files).result()
    ids = [{case.id for case in rerun.cases} for rerun in reruns if rerun.ending == "finished"]
    unstable = {case.group for case in missing if any(case.id not in seen for seen in ids)}
    if unstable:
        message = f"Compared by count, as their ids keep changing: {listed(unstable)}."
        verification.note(RULE, message)
    return [case for case in missing if case.group not in unstable]


def _passes(
    verification: Verification, tree: str, selection: Selection, times: int
) -> tuple[Counter[str], Counter[str]]:
    base = verification.test(verification.candidate.base.tree, *[selection] * times)
    patched = verification.test(tree, *[selection] * times)
    on_tree = Counter(name for run in finished(patched, _WHAT) for name in run.ids("passed"))
    # A base that does not finish must not make the patch look innocent.
    base_runs = finished(base, "Run again on the base, the existing tests")
    return Counter(name for run in base_runs for name in run.ids("passed")), on_tree


def _failing_in_company(
    verification: Verification, tree: str, selection: Selection, suspects: list[CaseResult]
) -> list[CaseResult]:
    for _ in range(3):
        if suspects:
            on_base, on_tree = _passes(verification, tree, selection, 1)
            suspects = [case for case in suspects if on_base[case.id] and not on_tree[case.id]]
    return suspects
