"""A run of a test runner, and the judgement of its report, the same way for every runner."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from patchwarden.records.suite import CaseResult, ExitFailure, LoadFailure, SuiteRun

MESSAGE_CHARACTERS = 400

STEP_FAILED = "A step of the build failed."
"""What a build prints where it goes on after a step that the tests may not need."""

_ERROR = re.compile(r"(?m)^.{0,200}?(Error|Exception|\berror\b)")

Canaries = Mapping[str, Literal["passed", "failed"]]
"""For each canary, the nonce in its id and the status that it must have."""


class Unfinished(Exception):
    """A report does not show a whole run. The message is a sentence that says why."""


@dataclass(frozen=True)
class SuiteCommand:
    """One run of a test runner."""

    command: str
    """For `sh`, in the project's folder. It leaves one regular file at `places.REPORT`."""
    read: Callable[[bytes, int], SuiteRun]
    """Given the untrusted report and the exit code, ends with `conclude`.

    It raises `Unfinished`, or `ValueError` for a malformed report. The runner sees to limits, a
    missing report, the output and the time.
    """
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Written first, by absolute path: into the tree, or under `places.EXCHANGE`."""


@dataclass(frozen=True)
class EditScript:
    """A run that writes into the tree. It fails only if it cannot do that, and prints why."""

    command: str
    """For `sh`, in the project's folder."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Written first, under `places.EXCHANGE`."""


def conclude(
    cases: Sequence[CaseResult],
    load_failures: Sequence[LoadFailure],
    exit_code: int,
    canaries: Canaries,
    plain: bool = False,
    exit_failures: Sequence[ExitFailure] = (),
) -> SuiteRun:
    """Judge a whole report, whose cases include the canaries. Give none if none could run.

    Canaries are tests that the command plants under random names, one to pass and one to fail, so
    that forged results show; go/command.py is the shortest example. The pull request says where
    there were none. A skipped one shows nothing, since a skipped test never counts as passing.
    A `plain` run was asked to have none, and may fail outside its tests.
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
    unexplained = exit_code != 0 and not failed and not load_failures and not exit_failures
    if unexplained and cases and plain:
        exit_failures = [ExitFailure(place=".", message=f"It exited with {exit_code}.")]
    elif unexplained or (exit_code == 0 and failed):
        says = "has failures" if failed else "has no failure"
        raise Unfinished(f"The runner exited with {exit_code}, but its report {says}.")
    return SuiteRun(
        ending="finished",
        cases=tuple(_unique(real)),
        load_failures=tuple(
            LoadFailure(file=failure.file, message=failure.message[:MESSAGE_CHARACTERS])
            for failure in load_failures
        ),
        exit_failures=tuple(
            ExitFailure(place=failure.place, message=failure.message[:MESSAGE_CHARACTERS])
            for failure in exit_failures
        ),
        canaries={"passed", "failed"} <= set(seen.values()),
    )


def narrowed(run: SuiteRun, ids: Sequence[str]) -> SuiteRun:
    """Keep the tests that were asked for, where a runner cannot leave out all others."""
    wanted = set(ids)
    chosen = tuple(case for case in run.cases if not wanted or case.id in wanted)
    return run.model_copy(update={"cases": chosen})


def gist(output: str) -> str:
    """Return the end of a command's output, or its last error if that would be cut."""
    starts = [found.start() for found in _ERROR.finditer(output)]
    start = min([*starts[-1:], max(len(output) - MESSAGE_CHARACTERS, 0)])
    return output[start : start + MESSAGE_CHARACTERS]


def from_its_error(text: str) -> str:
    """Drop what comes before the first error, such as the end of a traceback."""
    found = _ERROR.search(text)
    return text[found.start() :] if found else text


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
