"""A test that cannot run in the container says nothing about the patch, and the reader is told."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from patchwarden.records.suite import SuiteRun
from patchwarden.verifier.nearby import STANDS_FOR_ITS_FOLDER
from patchwarden.verifier.verification import Verification, listed

RULE = "unrun-tests"

# A container's repository has no history, so such tests may run in the project's CI and not here.
_GIT = re.compile(r"(?i)(?<![a-z0-9])git(?![a-z0-9])")


def count_unrun(verification: Verification, run: SuiteRun) -> int:
    """Count what did not run on the delivered tree; warn where the patch may well bear on it."""
    passed = verification.baseline().ids("passed")
    causes: dict[str, list[str]] = defaultdict(list)
    for failure in (*run.load_failures, *run.skipped_files):
        causes[failure.file].append(failure.message)
    working = {case.file for case in run.cases if case.status == "passed"}
    for case in run.cases:
        if case.status != "passed" and case.id not in passed and not case.deliberate:
            causes[case.file].append(case.message)
    failing = {case.file for case in run.cases if case.status == "failed"}
    unloaded = {failure.file for failure in run.load_failures}
    near = [
        file
        for file in sorted(causes)
        if file in unloaded
        or _bears_on(verification, file, causes[file], file not in working, file in failing)
    ]
    if near:
        cause = next((cause for file in near for cause in causes[file] if cause), "")
        verification.warn(
            RULE,
            f"In {listed(near)}, some tests fail or do not run in the container, even "
            f"without the patch, so it may break them unseen.\n{cause}".strip(),
            "Run them yourself, or wait for your own CI.",
            near[0],
        )
    return sum(map(len, causes.values()))


def _bears_on(
    verification: Verification, file: str, causes: list[str], whole: bool, fails: bool
) -> bool:
    content = verification.repository.read(verification.candidate.tree, file) if file else None
    text = (content or b"").decode(errors="replace")
    if any(map(_GIT.search, (text, *causes) if whole or fails else causes)):
        return True
    changed = [PurePosixPath(change.path) for change in verification.part("source")]
    names = {p.parent.name if p.stem in STANDS_FOR_ITS_FOLDER else p.stem for p in changed}
    if whole and any(path.parent == PurePosixPath(file).parent for path in changed):
        return True
    # One test among many that run is worth a warning only if it fails, in the changed code's own
    # test file. One that skips itself is mostly for another platform.
    words = f"{file} {text}" if whole else PurePosixPath(file).name if fails else ""
    return any(re.search(rf"(?<![^\W_]){re.escape(n)}(?![^\W_])", words) for n in names if n)
