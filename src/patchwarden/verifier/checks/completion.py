"""Step 6: only a run that finished says anything good about a patch."""

from collections.abc import Sequence
from concurrent.futures import Future

from patchwarden.records.finding import Finding
from patchwarden.records.suite import Ending, SuiteRun
from patchwarden.verifier.verification import PatchRefused

_OUTPUT_SHOWN = 600

ENDINGS: dict[Ending, tuple[str, str, str]] = {
    "timed_out": (
        "test-timeout",
        "ran out of time",
        "Remove the hang, or have the test give up by itself. The limit is limits.test_seconds.",
    ),
    "out_of_memory": (
        "out-of-memory",
        "ran out of memory",
        "Use less memory. The limit is limits.memory_mb.",
    ),
    "output_limit": (
        "output-limit",
        "wrote more output than the limit",
        "Print less. The limits are limits.output_kb and limits.report_kb.",
    ),
    "unfinished": (
        "unfinished-run",
        "crashed or exited early",
        "The test process must run to its end. To test a crash or an exit, use a subprocess.",
    ),
    "forged": (
        "forged-result",
        "gave false results: a canary test came back wrong",
        "Leave the test runner and its reports alone, and fix the bug itself.",
    ),
}


def unfinished(run: SuiteRun, what: str, shown: int = _OUTPUT_SHOWN) -> Finding:
    """Say why a run did not finish. `what` is, say, "The suite on the patched code"."""
    rule, happened, remedy = ENDINGS[run.ending]
    tail = "" if run.ending == "output_limit" else run.output[-shown:].strip()
    message = f"{what} {happened}. {run.detail}".strip() + (f"\n{tail}" if tail else "")
    return Finding(rule=rule, severity="error", message=message, remedy=remedy)


def finished(pending: Future[Sequence[SuiteRun]], what: str) -> Sequence[SuiteRun]:
    """Wait for runs, and refuse the patch unless every one of them finished."""
    return require_finished(pending.result(), what)


def require_finished(runs: Sequence[SuiteRun], what: str) -> Sequence[SuiteRun]:
    """Refuse the patch unless every run finished."""
    for run in runs:
        if run.ending != "finished":
            raise PatchRefused(unfinished(run, what))
    return runs
