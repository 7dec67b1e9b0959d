"""Trying a capability on cases that its proposer never saw, through the real executor."""

from collections.abc import Iterator, Sequence

from patchwarden.capabilities.calls import CallRefused, require_evidence
from patchwarden.capabilities.executor import Executor, RolledBack
from patchwarden.errors import InvalidInput, UnusablePatch
from patchwarden.host.repository import FILE, Entry
from patchwarden.records.capability import Capability
from patchwarden.records.diagnosis import CapabilityCall
from patchwarden.records.finding import Finding
from patchwarden.records.registry import Case, CaseEnding


def require_telling(cases: Sequence[Case]) -> None:
    """A gate that cannot fail shows nothing."""
    works = any(case.expect == "applied" and (case.changes or case.removes) for case in cases)
    if not works or all(case.expect == "applied" for case in cases):
        raise InvalidInput(
            "The cases must show both that the capability works, and that it stops.",
            'Give one with expect = "applied" and its changes, and one with "refused" or '
            '"rolled-back".',
        )


def failures(
    executor: Executor, capability: Capability, tree: str, case: Case
) -> Iterator[Finding]:
    """Say how a case fails, though never what it expects: the cases may be used again."""
    start = _with(executor, tree, case, case.files)
    ending: CaseEnding = "applied"
    made, why = start, ""
    try:
        cited = capability.required_evidence if case.evidence is None else case.evidence
        require_evidence(capability, cited)
        made = executor.execute(capability, _call(capability, case), start)
    except CallRefused as refusal:
        ending, why = "refused", refusal.message
    except RolledBack as rollback:
        ending, why = "rolled-back", rollback.message
    if ending != case.expect:
        yield _failed(case, f"it was {ending}, not {case.expect}. {why}".strip())
    elif ending == "applied":
        expected = _with(executor, start, case, case.changes, case.removes)
        if paths := executor.repository.differences(expected, made):
            yield _failed(case, f"the result is not as expected in {', '.join(paths)}.")


def _call(capability: Capability, case: Case) -> CapabilityCall:
    return CapabilityCall(
        id=capability.id, version=0, digest="draft", parameters=case.parameters, target=case.target
    )


def _with(
    executor: Executor, tree: str, case: Case, files: dict[str, str], gone: Sequence[str] = ()
) -> str:
    repository = executor.repository
    edits: dict[str, Entry | None] = dict.fromkeys(gone)
    for path, text in files.items():
        mode = repository.files(tree).get(path, Entry(FILE, "")).mode
        edits[path] = Entry(mode, repository.store(text.encode()))
    try:
        return repository.edit(tree, edits)
    except UnusablePatch as error:
        raise InvalidInput(f"The case {case.name!r}: {error.message}", error.remedy) from error


def _failed(case: Case, how: str) -> Finding:
    return Finding(
        rule="gate-failed",
        severity="error",
        message=f"The case {case.name!r} failed: {how}",
        remedy="Propose a mended record, or mend the case.",
    )
