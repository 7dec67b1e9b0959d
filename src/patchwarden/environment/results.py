"""From the cases in a report to a judgement of the run, the same way for every runner."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from patchwarden.environment.ecosystem import Unfinished
from patchwarden.records.suite import CaseResult, LoadFailure, SuiteRun

MESSAGE_CHARACTERS = 400

Canaries = Mapping[str, Literal["passed", "failed"]]
"""For each canary, the nonce in its id and the status that it must have."""


def conclude(
    cases: Sequence[CaseResult],
    load_failures: Sequence[LoadFailure],
    exit_code: int,
    canaries: Canaries,
) -> SuiteRun:
    """Judge a whole report, whose cases include the canaries. Give none if none could run.

    A skipped canary shows nothing either way, since a skipped test never counts as passing.
    """
    real = []
    seen: dict[str, str] = {}
    for case in cases:
        nonce = next((nonce for nonce in canaries if nonce in case.id), None)
        if nonce is None:
            real.append(case)
        elif case.status in (canaries[nonce], "skipped"):
            seen[nonce] = case.status
        else:
            expected = "pass" if canaries[nonce] == "passed" else "fail"
            detail = f"A canary test that must {expected} was reported as {case.status}."
            return SuiteRun(ending="forged", detail=detail)
    if len(seen) < len(canaries):
        return SuiteRun(ending="forged", detail="A canary test is missing from the report.")
    failed = any(case.status == "failed" for case in cases)
    if (exit_code == 0 and failed) or (exit_code != 0 and not failed and not load_failures):
        says = "has failures" if failed else "has no failure"
        raise Unfinished(f"The runner exited with {exit_code}, but its report {says}.")
    return SuiteRun(
        ending="finished",
        cases=tuple(_unique(real)),
        load_failures=tuple(
            LoadFailure(file=failure.file, message=failure.message[:MESSAGE_CHARACTERS])
            for failure in load_failures
        ),
        canaries={"passed", "failed"} <= set(seen.values()),
    )


def _unique(cases: Iterable[CaseResult]) -> Iterable[CaseResult]:
    """Number the later bearers of one id, so that no result hides another."""
    count: Counter[str] = Counter()
    for case in cases:
        count[case.id] += 1
        if count[case.id] == 1 and len(case.message) <= MESSAGE_CHARACTERS:
            yield case
        else:
            name = case.id if count[case.id] == 1 else f"{case.id} #{count[case.id]}"
            yield case.model_copy(update={"id": name, "message": case.message[:MESSAGE_CHARACTERS]})
