"""Step 7: take each source hunk back in turn, and see whether the new tests notice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from patchwarden.languages.table import is_code
from patchwarden.records.finding import Finding, Severity
from patchwarden.records.patch import HunkAccount
from patchwarden.records.suite import SuiteRun
from patchwarden.verifier.checks.hunks import Hunk
from patchwarden.verifier.checks.red import FailToPass
from patchwarden.verifier.checks.related import related
from patchwarden.verifier.verification import Verification, listed, only

RULE = "unneeded-hunk"


@dataclass(frozen=True)
class Accounting:
    """Which hunks the new tests need."""

    hunks: tuple[HunkAccount, ...]
    runs: tuple[SuiteRun, ...]
    """The new tests, each time without one hunk."""


def account_for(
    verification: Verification, red: FailToPass, hunks: Sequence[Hunk], minimal: bool = True
) -> Accounting:
    """Run the new tests without each hunk, and report those that they do not miss.

    A patch that is to be `minimal` has less excuse for a hunk that only lies near a needed one.
    """
    data = _rewritten_data(verification)
    effective = [*(hunk for hunk in hunks if not hunk.inert), *data]
    tried = effective[: verification.settings.proof.max_hunks]
    passing = {c.id: c for c in (*red.failing, *(c for c in red.new if c.status == "passed"))}
    trees = [
        verification.repository.edit(verification.candidate.tree, hunk.undo()) for hunk in tried
    ]
    # Without its only hunk the patch is the red tree, whose result is known.
    pending = [
        None if t == red.tree else verification.test(t, only(passing.values())) for t in trees
    ]
    runs = [each.result()[0] if each else None for each in pending]
    accounts = [
        HunkAccount(path=hunk.path, line=hunk.line, needed=not run or _noticed(run, set(passing)))
        for hunk, run in zip(tried, runs, strict=True)
    ]
    accounts += [
        HunkAccount(path=h.path, line=h.line, needed=None) for h in effective[len(tried) :]
    ]
    doubted = [(a, hunk) for a, hunk in zip(accounts, effective, strict=True) if not a.needed]
    needed = [hunk for a, hunk in zip(accounts, effective, strict=True) if a.needed]
    others = [hunk for _, hunk in doubted if not hunk.is_routine]
    belonging = related(verification, needed, others, loosely=not minimal) if others else []
    stray = [a for a, hunk in doubted if not (hunk.is_routine or hunk in belonging)]
    verification.findings.extend(_findings("warning", stray))
    verification.findings.extend(_findings("note", [a for a, _ in doubted if a not in stray]))
    return Accounting(tuple(accounts), tuple(run for run in runs if run))


def _rewritten_data(verification: Verification) -> list[Hunk]:
    """Return the tests' data that the patch alters, and does not only add to, file by file."""
    hunks = []
    for change in verification.candidate.changes:
        if change.role == "test" and change.old and change.new and not is_code(change.path):
            edits = verification.edited.edits(change.path)
            # A row that is added to a list may put a comma on the one before.
            kept = {text.strip(" ,") for edit in edits for _, text in edit.added}
            if lost := [n for e in edits for n, text in e.removed if text.strip(" ,") not in kept]:
                hunks.append(Hunk(change.path, lost[0], {change.path: change.old.entry}.copy))
    return hunks


def _noticed(run: SuiteRun, wanted: set[str]) -> bool:
    return run.ending != "finished" or not wanted <= run.ids("passed")


def _findings(severity: Severity, accounts: Sequence[HunkAccount]) -> Iterator[Finding]:
    for path in dict.fromkeys(account.path for account in accounts):
        for needed, what in (
            (False, "The new tests pass without the change at"),
            (None, "There are more hunks than proof.max_hunks, so nothing was tried for"),
        ):
            if lines := [a.line for a in accounts if a.path == path and a.needed is needed]:
                yield Finding(
                    rule=RULE,
                    severity=severity,
                    message=f"{what} {listed(f'{path}:{line}' for line in lines)}.",
                    path=path,
                    line=lines[0],
                    remedy="Check that it belongs to this change.",
                )
