"""Step 2: how the suite does on the base, test by test."""

import json
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import mode

from pydantic import ValidationError

from patchwarden.config.settings import Settings
from patchwarden.errors import Cancelled, PatchwardenError, PreparationError, Unprovable
from patchwarden.host.files import write_atomically
from patchwarden.languages.base import FileKind
from patchwarden.languages.table import is_kind
from patchwarden.project import Project
from patchwarden.records.base import digest_of
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Base
from patchwarden.records.suite import Selection, SuiteRun
from patchwarden.sandbox.suite_runner import SuiteRunner
from patchwarden.verifier.checks.completion import ENDINGS, unfinished
from patchwarden.verifier.nearby import tests_of
from patchwarden.verifier.verification import listed, only

RULE = "baseline"

_LOG_SHOWN = 3000
# What a test does may depend on the date.
_TRUSTED_SECONDS = 24 * 60 * 60
_SHARE_OF_BUDGET, _LEAST_SECONDS = 0.4, 60.0


class SuiteTooLong(PreparationError):
    """The whole suite does not fit the limits, though a part of it may."""


def run_baseline(
    runner: SuiteRunner, project: Project, folder: Path | None, may_narrow: bool = False
) -> SuiteRun:
    """Run the base's suite, unless `folder` holds a recent run of this tree in this environment."""
    base, settings = project.base, project.settings
    path = folder / f"{_key(runner, base, settings, base.tree)}.json" if folder else None
    if (run := _cached(path)) is None:
        # That it is too long holds for the next commits too, and is dear to find out.
        about = f"{project.repository.checkout.resolve()} {settings.limits.budget_seconds}"
        slow = folder / f"{_key(runner, base, settings, about)}.json" if folder else None
        may_narrow = may_narrow and len(tests_of(project)) > 1
        run = (_cached(slow) if may_narrow else None) or _run(runner, settings, base, may_narrow)
        if may_narrow and run.ending == "timed_out":
            _keep(run, slow if not _cached(slow) else None)
            error = _unfinished(runner, run)
            raise SuiteTooLong(error.message, error.remedy)
        _keep(_checked(runner, run), path if run.cases else None)
    return _confirmed(runner, base, run)


def _cached(path: Path | None) -> SuiteRun | None:
    with suppress(OSError, ValidationError):
        if path and 0 <= time.time() - path.stat().st_mtime < _TRUSTED_SECONDS:
            return SuiteRun.model_validate_json(path.read_bytes())
    return None


def _keep(run: SuiteRun, path: Path | None) -> None:
    if path:
        with suppress(OSError, PatchwardenError):
            write_atomically(path, run.model_copy(update={"output": ""}).model_dump_json().encode())


def _run(runner: SuiteRunner, settings: Settings, base: Base, may_narrow: bool) -> SuiteRun:
    """A proof runs the suite once more, so the first run may take only a part of the budget."""
    seconds = max(settings.limits.budget_seconds * _SHARE_OF_BUDGET, _LEAST_SECONDS)
    if not may_narrow or seconds >= settings.limits.test_seconds:
        return runner.test(base.tree, [Selection()])[0]
    own = runner.branch()
    timer = threading.Timer(seconds, own.cancel)
    timer.start()
    try:
        return own.test(base.tree, [Selection()])[0]
    except Cancelled:
        if timer.is_alive() and not timer.finished.wait(1):
            raise
        detail = f"The tests ran for more than {seconds:g} seconds of limits.budget_seconds."
        return SuiteRun(ending="timed_out", detail=detail)
    finally:
        timer.cancel()


def _unfinished(runner: SuiteRunner, run: SuiteRun) -> PreparationError:
    what = f"Before any patch, the repository's own suite (`{runner.environment.command}`)"
    return PreparationError(
        unfinished(run, what, _LOG_SHOWN).message,
        ENDINGS[run.ending][2].rpartition(". ")[2]
        if run.ending in ("timed_out", "out_of_memory", "output_limit")
        else "`patchwarden prepare` shows the set-up. Under [environment], leave a test out "
        "with `args`, or correct `setup`, `build` or `command`.",
    )


def _checked(runner: SuiteRunner, run: SuiteRun) -> SuiteRun:
    if run.ending != "finished":
        raise _unfinished(runner, run)
    if not run.cases and not run.load_failures:
        none = f"`{runner.environment.command}` finds no tests, so no fix can be proved."
        raise Unprovable(
            f"{none} {run.detail}".strip(),
            "Add a first test, or say how yours are run under [environment].",
        )
    return run


def _confirmed(runner: SuiteRunner, base: Base, run: SuiteRun) -> SuiteRun:
    """Keep only the failures that come back now, since each will excuse one with the patch."""
    failed = [case for case in run.cases if case.status == "failed"]
    unloaded = {failure.file for failure in run.load_failures}
    if not run.cases or not (failed or unloaded):
        return run
    files = unloaded | {case.file for case in failed}
    # What did not load may be a folder, or be shared by tests that the run never met.
    shared = any(not Path(file).suffix or is_kind(FileKind.SHARED_SETUP, file) for file in files)
    # A test may need its neighbours to pass, so its file goes first.
    rounds = [Selection(files=() if shared else tuple(sorted(files)))]
    rounds += [only(failed)] if failed else []
    reruns = [each for each in runner.test(base.tree, rounds) if each.ending == "finished"]
    if not reruns or unloaded - {failure.file for failure in reruns[0].load_failures}:
        # A file may load only without the others, so the whole suite has the last word.
        run = _checked(runner, runner.test(base.tree, [Selection()])[0])
    passed = {c.id: c for rerun in reruns for c in rerun.cases if c.status == "passed"}
    cases = (passed.get(case.id, case) if case.status == "failed" else case for case in run.cases)
    return run.model_copy(update={"cases": tuple(cases)})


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
    """Note what fails without the patch, or warn if that is most of the suite."""
    failing = baseline.ids("failed") | {failure.file for failure in baseline.load_failures}
    if not failing:
        return []
    passing = len(baseline.ids("passed"))
    causes = [case.message for case in baseline.cases if case.status == "failed"]
    causes += [failure.message for failure in baseline.load_failures]
    if len(failing) > passing:
        message = (
            f"Most of the suite fails on the base ({len(failing)} fail, {passing} pass), so it "
            f"says little about what a patch breaks: {listed(failing)}. "
            f"The commonest cause: {mode(causes)}"
        )
        remedy = "If these pass elsewhere, say what they need under [environment]."
        return [Finding(rule=RULE, severity="warning", message=message, remedy=remedy)]
    message = (
        f"Already failing on the base, and not blamed on the patch: {listed(failing)}. "
        f"The commonest cause: {mode(causes)}"
    )
    return [Finding(rule=RULE, severity="note", message=message)]


def _key(runner: SuiteRunner, base: Base, settings: Settings, about: str) -> str:
    limits = settings.limits
    facts = [
        *(runner.environment.key, runner.environment.image, about, base.hidden),
        *(limits.memory_mb, limits.processes, limits.test_seconds, limits.output_kb),
        limits.report_kb,
        settings.model_dump(mode="json", include={"environment", "service"}),
    ]
    return digest_of(json.dumps(facts).encode())
