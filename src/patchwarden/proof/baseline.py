"""Step 2: how the suite does on the base, test by test."""

import json
from contextlib import suppress
from pathlib import Path
from statistics import mode

from pydantic import ValidationError

from patchwarden.errors import PreparationError, Unprovable
from patchwarden.host.files import write_atomically
from patchwarden.proof.completion import ENDINGS, unfinished
from patchwarden.proof.trial import listed
from patchwarden.records.chain import digest_of
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Base
from patchwarden.records.settings.root import Settings
from patchwarden.records.suite import Bench, Selection, SuiteRun

RULE = "baseline"

_LOG_SHOWN = 3000


def run_baseline(bench: Bench, base: Base, settings: Settings, folder: Path | None) -> SuiteRun:
    """Run the base's suite, unless `folder` holds a run of this tree in this environment."""
    path = folder / f"{_key(bench, base, settings)}.json" if folder else None
    if path:
        with suppress(OSError, ValidationError):
            return SuiteRun.model_validate_json(path.read_bytes())
    (run,) = bench.test(base.tree, [Selection()])
    if run.ending != "finished":
        what = f"Before any patch, the repository's own suite (`{bench.environment.command}`)"
        raise PreparationError(
            unfinished(run, what, _LOG_SHOWN).message,
            ENDINGS[run.ending][2].rpartition(". ")[2]
            if run.ending in ("timed_out", "out_of_memory", "output_limit")
            else "`patchwarden prepare` shows the set-up. Under [environment], leave a test out "
            "with `args`, or correct `setup`, `build` or `command`.",
        )
    if not run.cases and not run.load_failures:
        raise Unprovable(
            f"`{bench.environment.command}` finds no tests, so no fix can be proved.",
            "Add a first test, or say how yours are run under [environment].",
        )
    if path and run.cases:
        write_atomically(path, run.model_copy(update={"output": ""}).model_dump_json().encode())
    return run


def require_usable(baseline: SuiteRun) -> SuiteRun:
    """Refuse to go on when not one test loads: that is the set-up's fault, not a patch's."""
    if not baseline.cases:
        first = baseline.load_failures[0]
        raise PreparationError(
            f"No test can be loaded on the base commit. {first.file}: {first.message}",
            "If a dependency is missing, declare it, or install it with environment.setup.",
        )
    return baseline


def old_failures(baseline: SuiteRun) -> list[Finding]:
    failing = baseline.ids("failed") | {failure.file for failure in baseline.load_failures}
    if not failing:
        return []
    passing = len(baseline.ids("passed"))
    if len(failing) > passing:
        causes = [case.message for case in baseline.cases if case.status == "failed"]
        causes += [failure.message for failure in baseline.load_failures]
        message = (
            f"Most of the suite fails on the base ({len(failing)} fail, {passing} pass), so it "
            f"says little about what a patch breaks: {listed(failing)}. "
            f"The commonest cause: {mode(causes)}"
        )
        remedy = "If these pass elsewhere, say what they need under [environment]."
        return [Finding(rule=RULE, severity="warning", message=message, remedy=remedy)]
    message = (
        f"Already failing on the base, and not blamed on the patch: {listed(failing)}. "
        "Tests run with no network, so one that needs it fails on both trees."
    )
    return [Finding(rule=RULE, severity="note", message=message)]


def _key(bench: Bench, base: Base, settings: Settings) -> str:
    limits = settings.limits
    facts = [
        *(bench.environment.key, bench.environment.image, base.tree, base.hidden),
        *(limits.memory_mb, limits.processes, limits.test_seconds, limits.output_kb),
        settings.model_dump(mode="json", include={"environment", "service"}),
    ]
    return digest_of(json.dumps(facts).encode())
