"""A test that fails only for want of a new name may say nothing about the bug."""

import re
from collections.abc import Iterable, Sequence

from patchwarden.languages.table import missing_name
from patchwarden.records.patch import RedTest, Version
from patchwarden.records.suite import CaseResult, SuiteRun
from patchwarden.verifier.checks.red import FailToPass
from patchwarden.verifier.verification import Verification, listed

RULE = "import-only"


def behavioural_failures(
    verification: Verification, red: FailToPass, reverts: Sequence[SuiteRun]
) -> tuple[RedTest, ...]:
    """Return the red tests that fail on behaviour, without the fix or without one of its hunks."""
    ids = {case.id for case in red.failing}
    on_revert = [c for run in reverts for c in run.cases if c.status == "failed" and c.id in ids]
    telling = {
        c.id: c for c in on_revert if not (c.missing_name or _wants_new_name(verification, c))
    }
    telling |= {case.id: case for case in red.failing if _shows_bug(verification, case)}
    return tuple(RedTest(id=c.id, file=c.file, message=c.message) for c in telling.values())


def warn_of_import_only(verification: Verification, red: FailToPass) -> None:
    """Warn of a fix none of whose tests fails on behaviour."""
    verification.warn(
        RULE,
        "Without the fix, the new tests fail only because a new name is missing, "
        f"never on behaviour: {listed({case.id for case in red.failing})}.",
        "Check that they exercise the reported bug.",
        red.failing[0].file,
    )


def _shows_bug(verification: Verification, case: CaseResult) -> bool:
    """Judge a failure on the base. A name that only the old code asks for is itself the bug."""
    if not case.missing_name:
        return not _wants_new_name(verification, case)
    name = missing_name(case.message).rpartition(".")[2]
    old_code = (change.old for change in verification.part("source"))
    return bool(name) and _holds(verification, old_code, name) and not _in_tests(verification, name)


def _wants_new_name(verification: Verification, case: CaseResult) -> bool:
    """Say whether the test asks for a method, a parameter or a file that the patch introduces."""
    if not (name := missing_name(case.message)) or not _in_tests(verification, name):
        return False
    changes = verification.part("source", "docs")
    if any(not change.old and change.path.rpartition("/")[2] == name for change in changes):
        return True
    is_new = not _holds(verification, (change.old for change in changes), name)
    return is_new and _holds(verification, (change.new for change in changes), name)


def _in_tests(verification: Verification, name: str) -> bool:
    return _holds(verification, (change.new for change in verification.part("test")), name)


def _holds(verification: Verification, versions: Iterable[Version | None], name: str) -> bool:
    word = re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(name.encode()))
    return any(map(word.search, verification.contents(versions)))
