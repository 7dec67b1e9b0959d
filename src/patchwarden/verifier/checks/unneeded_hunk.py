"""Step 7: take each source hunk back in turn, and see whether the new tests notice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from patchwarden.records.finding import Finding, Severity
from patchwarden.records.patch import HunkAccount
from patchwarden.records.suite import SuiteRun
from patchwarden.verifier.checks.hunks import Hunk
from patchwarden.verifier.checks.red import FailToPass
from patchwarden.verifier.verification import Verification, listed, only

RULE = "unneeded-hunk"


@dataclass(frozen=True)
class Accounting:
    """Which hunks the new tests need."""

    hunks: tuple[HunkAccount, ...]
    runs: tuple[SuiteRun, ...]
    """The new tests, each time without one hunk."""


def account_for(verification: Verification, red: FailToPass, hunks: Sequence[Hunk]) -> Accounting:
    """Run the new tests without each hunk, and report those that they do not miss."""
    effective = [hunk for hunk in hunks if not hunk.inert]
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
    verification.findings.extend(_findings("warning", [a for a, h in doubted if not h.is_routine]))
    verification.findings.extend(_findings("note", [a for a, h in doubted if h.is_routine]))
    return Accounting(tuple(accounts), tuple(run for run in runs if run))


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
                    remedy="Check that it belongs to the fix.",
                )
