"""A draft's review and its gate. Each is a successor record of the run that saved the draft."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from patchwarden.agent.workspace import visible_files
from patchwarden.approval.contract import AlreadyDecided, NotApproved
from patchwarden.capabilities.calls import CallRefused, Executor, RolledBack, require_evidence
from patchwarden.capabilities.registry import parse_json
from patchwarden.config.load import parse_toml, validate
from patchwarden.errors import InvalidInput, UnusablePatch
from patchwarden.host.repository import FILE, Entry
from patchwarden.host.secrets import Secrets
from patchwarden.host.text import decode, read_bytes
from patchwarden.project import Project, open_project
from patchwarden.records.approval import Decision
from patchwarden.records.base import digest, digest_of
from patchwarden.records.capability import Capability
from patchwarden.records.diagnosis import CapabilityCall
from patchwarden.records.finding import Finding
from patchwarden.records.registry import DRAFT_FILE, Case, CaseEnding, Draft, GateCases, GateReport
from patchwarden.records.result import Result
from patchwarden.runs.chain import open_run
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.runs.store import resume_run
from patchwarden.verifier.testbeds import Testbeds

_LARGEST_CASES_KB = 4096


@dataclass(frozen=True)
class StoredDraft:
    """All that a run's folder holds about its draft."""

    draft: Draft
    capability: Capability
    review: Decision | None
    gate: GateReport | None
    """The latest."""

    def approval(self) -> Decision:
        if self.review is None:
            raise NotApproved("Nobody has reviewed the capability.", "Run `capability review`.")
        if self.review.verdict != "approve" or self.review.digest != digest(self.capability):
            raise NotApproved(f"{self.review.by} did not approve it.", "Propose another record.")
        return self.review

    def passed_gate(self) -> GateReport:
        if self.gate is None or self.gate.failed or self.gate.digest != digest(self.capability):
            raise NotApproved("The capability has not passed its gate.", "Run `capability gate`.")
        return self.gate


def read_draft(folder: Path) -> StoredDraft:
    """Verify a run of `capability propose`, and return its draft with what was added since."""
    run = open_run(folder)
    if (draft := run.last("draft", Draft)) is None:
        raise InvalidInput(
            f"The run {folder} saved no capability.", "Name a run of `capability propose`."
        )
    capability = validate(Capability, parse_json(run.read(DRAFT_FILE), DRAFT_FILE), DRAFT_FILE)
    return StoredDraft(
        draft, capability, run.last("decision", Decision), run.last("gate", GateReport)
    )


def review(folder: Path, decision: Decision | None) -> Result:
    """Record a person's decision on the draft or, with none, only show it."""
    with resume_run(folder, Secrets.from_environ(os.environ)) as log:
        stored = read_draft(folder)
        name = digest(stored.capability)
        if decision and decision.digest != name:
            raise NotApproved(
                f"The capability's digest is not {decision.digest}.", "Read it again first."
            )
        if decision and stored.review:
            raise AlreadyDecided(stored.review)
        if decision:
            log.append("decision", decision)
    decided = decision or stored.review
    return Result(
        run=str(folder),
        outcome="done",
        findings=stored.draft.findings,
        details={
            "digest": name,
            "capability": stored.capability.model_dump(mode="json"),
            "decision": decided.model_dump(mode="json") if decided else None,
        },
    )


def gate(folder: Path, cases_file: Path, options: Options) -> Result:
    """Try an approved draft on cases that its proposer never saw, through the real executor."""

    def flow(run: RunContext) -> Conclusion:
        stored = read_draft(folder)
        stored.approval()
        project = open_project(run)
        content = read_bytes(cases_file, "cases file", _LARGEST_CASES_KB)
        data = parse_toml(decode(content, f"The cases file {cases_file}"), str(cases_file))
        cases = validate(GateCases, {"case": []} | data, str(cases_file)).case
        _require_both_endings(cases)
        _require_unseen(project, stored.draft, content)
        runner = Testbeds(run, project).first.runner.result()
        executor = Executor(project.repository, runner.run_edit)
        failed: list[Finding] = []
        for case in cases:
            run.scope.report(f"Case: {case.name}")
            failed += _failures(executor, stored.capability, project.base.tree, case)
        report = GateReport(
            digest=digest(stored.capability),
            commit=project.base.commit,
            cases_digest=digest_of(content),
            passed=len(cases) - len(failed),
            failed=len(failed),
            at=datetime.now(UTC),
        )
        with resume_run(folder, run.scope.secrets) as log:
            log.append("gate", report)
        return Conclusion("rejected" if failed else "done", tuple(failed), output={"gate": report})

    return start_run("capability", options, flow)


def _require_unseen(project: Project, draft: Draft, cases: bytes) -> None:
    if draft.seen_commit is None:
        return
    repository = project.repository
    tree, blob = repository.tree_of(repository.resolve(draft.seen_commit)), repository.store(cases)
    for path, entry in visible_files(repository, tree, project.base.hidden).items():
        if entry.blob == blob:
            raise InvalidInput(
                f"The proposer could read these cases, as {path}.",
                "Write others, and keep them outside the repository.",
            )


def _require_both_endings(cases: Sequence[Case]) -> None:
    """A gate that cannot fail shows nothing."""
    works = any(case.expect == "applied" and (case.changes or case.removes) for case in cases)
    if not works or all(case.expect == "applied" for case in cases):
        raise InvalidInput(
            "The cases must show both that the capability works, and that it stops.",
            'Give one with expect = "applied" and its changes, and one with "refused" or '
            '"rolled-back".',
        )


def _failures(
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
