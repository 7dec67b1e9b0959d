"""The project's own linters, formatters and type checkers find nothing new in the patch.

This only ever warns. The base is checked only where the patch's tree draws a complaint.
"""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from patchwarden.errors import EngineError, PreparationError
from patchwarden.host.text import to_text
from patchwarden.languages.base import FileKind
from patchwarden.languages.linters import Complaint
from patchwarden.languages.places import PROBE
from patchwarden.languages.project import is_hidden
from patchwarden.languages.suite import gist
from patchwarden.languages.table import is_kind
from patchwarden.records.finding import Finding
from patchwarden.records.patch import CheckRun
from patchwarden.records.suite import Command, CommandRun
from patchwarden.sandbox.suite_runner import Part, SuiteRunner
from patchwarden.verifier.checks.not_tested import RULE as NOT_TESTED
from patchwarden.verifier.project_checks.check import ProjectCheck
from patchwarden.verifier.project_checks.complaints import LineOf, complaints, only_new, output_of
from patchwarden.verifier.project_checks.hooks import HOOKS_FILE
from patchwarden.verifier.verification import Verification

if TYPE_CHECKING:
    from patchwarden.verifier.testbeds import Testbeds

RULE = "project-check"

_SHOWN = 10
_MISSING = (126, 127)
_ENDINGS = {
    "timed_out": "it ran out of time",
    "out_of_memory": "it needs more than limits.memory_mb",
    "output_limit": "it printed too much",
}

Checked = tuple[CheckRun, Finding | None]


def start_checks(verification: Verification, testbeds: "Testbeds") -> Future[list[Checked]]:
    """Run the checks that read one of the patch's files, beside the tests."""

    def run(part: Part) -> list[Checked]:
        bed, checks = testbeds.of(part.recipe), testbeds.checks_of(part.recipe)
        return _run_all(verification, part.runner, checks, lambda: bed.start_tools().result())

    return verification.start(lambda: [each for part in verification.parts for each in run(part)])


def warn_of_complaints(
    verification: Verification, done: Future[list[Checked]]
) -> tuple[CheckRun, ...]:
    """Warn of what is new, and return how each check came out."""
    verification.findings.extend(finding for _, finding in done.result() if finding)
    return tuple(dict.fromkeys(run for run, _ in done.result()))


@dataclass(frozen=True)
class _Side:
    """The base's tree or the patch's, and the patch's files in it."""

    verification: Verification
    tree: str

    def touched(self, check: ProjectCheck) -> list[str]:
        files = self.verification.repository.files(self.tree)
        paths = (change.path for change in self.verification.candidate.changes)
        return [path for path in paths if path in files and check.covers(path)]

    def run(self, runner: SuiteRunner, checks: Sequence[ProjectCheck]) -> Sequence[CommandRun]:
        return runner.execute(self.tree, [self._command(check) for check in checks])

    def said(self, check: ProjectCheck, run: CommandRun) -> list[Complaint] | None:
        """Return its complaints, or None if it failed and named no file."""
        codes = check.linter.codes if check.linter else range(1, min(_MISSING))
        if run.exit_code not in codes or "Traceback (most recent call last)" in run.stderr:
            return [] if run.exit_code == 0 else None
        files = self.verification.repository.files(self.tree)
        found = complaints(check, run, self.touched(check), files)
        # A formatter that reads the whole project may name only files that are not the patch's.
        of_others = check.linter and not check.linter.read and check.takes == "none"
        return found if found or run.exit_code == 0 or of_others else None

    def lines(self) -> LineOf:
        @cache
        def of(path: str) -> list[str]:
            content = self.verification.repository.read(self.tree, path) or b""
            return to_text(content, errors="replace").split("\n")

        def line_of(each: Complaint) -> str:
            return "".join(of(each.path)[each.line - 1 : each.line]).strip() if each.line else ""

        return line_of

    def _command(self, check: ProjectCheck) -> Command:
        paths = self.touched(check)
        if check.takes == "all":
            base = self.verification.candidate.base
            files = self.verification.repository.files(self.tree)
            paths = [path for path in files if check.covers(path) and not is_hidden(base, path)]
        line = check.command if paths or check.takes == "none" else ":"
        return Command(argv=("sh", f"{PROBE}/check"), files={"check": check.script(line, paths)})


def _run_all(
    verification: Verification,
    own: SuiteRunner,
    checks: Sequence[ProjectCheck],
    tools: Callable[[], str],
) -> list[Checked]:
    candidate = verification.candidate
    now, before = _Side(verification, candidate.tree), _Side(verification, candidate.base.tree)
    due = [each for each in checks if now.touched(each) or (each.whole and before.touched(each))]
    reasons = {each: _obstacle(verification, each) for each in due}
    done: dict[ProjectCheck, Checked] = {}
    for installed in (False, True):
        group = [e for e in due if not reasons[e] and bool(e.tool.commands) == installed]
        if not group:
            continue
        try:
            runner = own.for_checks(tools() if installed else "")
            runs = dict(zip(group, now.run(runner, group), strict=True))
            ended = [each for each in group if not _why_not(runs[each])]
            unclean = [each for each in ended if runs[each].exit_code or now.said(each, runs[each])]
            earlier = dict(zip(unclean, before.run(runner, unclean), strict=True))
        except (PreparationError, EngineError) as error:
            reasons |= dict.fromkeys(group, error.message.partition("\n")[0].rstrip("."))
            continue
        done |= {e: _judge(e, now, runs[e], before, earlier.get(e)) for e in group}
    return [done.get(each) or _not_run(each, reasons[each]) for each in due]


def _obstacle(verification: Verification, check: ProjectCheck) -> str:
    if not check.command:
        return check.obstacle
    # Tools are the base's, since nothing of a patch may run with a network. The patch may have
    # been written for other versions.
    left_out = {
        each.path or "" for each in verification.allowed.findings if each.rule == NOT_TESTED
    }
    kinds = (FileKind.MANIFEST, FileKind.LOCK)
    if (verification.manifests and check.tool.commands) or any(
        is_kind(kind, path) for kind in kinds for path in left_out
    ):
        return "the patch changes the dependencies"
    if check.source == HOOKS_FILE and HOOKS_FILE in left_out | {
        c.path for c in verification.candidate.changes
    }:
        return "the patch changes the hooks"
    return ""


def _why_not(run: CommandRun) -> str:
    if run.ending != "finished":
        return _ENDINGS.get(run.ending, "the tree could not be built for it")
    return "it is not installed" if run.exit_code in _MISSING else ""


def _not_run(check: ProjectCheck, why: str) -> Checked:
    return CheckRun(name=check.name, outcome="not-run", reason=why), None


def _judge(
    check: ProjectCheck, now: _Side, run: CommandRun, before: _Side, earlier: CommandRun | None
) -> Checked:
    if why := _why_not(run) or (earlier and _why_not(earlier)):
        return _not_run(check, why)
    if not earlier:
        return CheckRun(name=check.name, outcome="passed"), None
    said, old = now.said(check, run), before.said(check, earlier)
    was_run = bool(before.touched(check)) or check.takes != "touched"
    if old is None or (said is None and (old or not was_run)):
        return _not_run(check, "it fails without the patch too" if was_run else "it crashed")
    if said is None:
        return _complained(check, [], f"It fails only with the patch:\n{gist(output_of(run))}")
    new = only_new(said, old, now.lines(), before.lines())
    if check.linter and check.linter.unresolved:
        # A package that our image lacks is missing for a new file too.
        missing = {each.message for each in old if re.search(check.linter.unresolved, each.message)}
        new = [each for each in new if each.message not in missing]
    # Warnings matter only if they alone make the tool fail.
    if failing := [each for each in said if not each.message.startswith("warning:")]:
        new = [each for each in new if each in failing]
    if not new:
        return CheckRun(name=check.name, outcome="nothing-new"), None
    lines = [f"{e.path}{f':{e.line}' if e.line else ''}: {e.message[:300]}" for e in new[:_SHOWN]]
    more = [f"and {len(new) - _SHOWN} more"] * (len(new) > _SHOWN)
    return _complained(check, new, "\n".join(["The base does not draw this:", *lines, *more]))


def _complained(check: ProjectCheck, new: Sequence[Complaint], text: str) -> Checked:
    finding = Finding(
        rule=RULE,
        severity="warning",
        message=f"The project's check {check.name} complains. {text}",
        path=new[0].path if new else None,
        line=new[0].line if new else None,
        remedy="Mend that in the code, and leave the tool's settings alone.",
    )
    return CheckRun(name=check.name, outcome="complained"), finding
