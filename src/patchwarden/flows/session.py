"""The life of one run: its folder, its scratch space, and how any ending is recorded."""

import os
import tempfile
import traceback
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from pydantic import JsonValue

from patchwarden.errors import Cancelled, HostError, InvalidInput, Outcome, PatchwardenError
from patchwarden.flows.retention import purge
from patchwarden.flows.telemetry import emit
from patchwarden.host.deadline import Deadline
from patchwarden.host.files import is_full, removed_on_failure
from patchwarden.host.places import (
    cache_folder,
    cache_has_room,
    checkout_top,
    remove_scratch,
    runs_folder,
    scratch_folder,
)
from patchwarden.host.scope import Scope
from patchwarden.host.secrets import Secrets
from patchwarden.host.signals import cancel_on_signals
from patchwarden.records.approval import ChangeProposal, Decision
from patchwarden.records.attempt import Attempt
from patchwarden.records.capability import PlannedCall
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Base
from patchwarden.records.proof import VerifiedPatch
from patchwarden.records.result import Result, Story
from patchwarden.records.settings.limits import Limits
from patchwarden.records.settings.load import Overrides
from patchwarden.records.store import RunLog, new_run, redacted
from patchwarden.records.usage import Usage

T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    """What every flow is told."""

    repo: Path
    config: Path | None = None
    probes: Path | None = None
    runs: Path | None = None
    overrides: Overrides = field(default_factory=dict)
    commit: str = "HEAD"
    """The trusted commit."""
    branch: str | None = None
    """The branch that a pull request would aim at, if not the checkout's."""
    event: Mapping[str, JsonValue] = field(default_factory=dict)
    """What started the run, for the record."""
    report: Callable[[str], None] = lambda line: None
    handle_signals: bool = True
    """End in good order on a signal. A library leaves signals to its caller."""


@dataclass
class Session:
    """What a flow has found so far, which is recorded however it ends."""

    options: Options
    log: RunLog
    scope: Scope
    pool: ThreadPoolExecutor
    retention_days: int = Limits.model_fields["retention_days"].default
    incident: Incident | None = None
    base: Base | None = None
    model: str | None = None
    attempts: list[Attempt] = field(default_factory=list)
    verified: VerifiedPatch | None = None
    diagnosis: Diagnosis | None = None
    proposal: ChangeProposal | None = None
    decision: Decision | None = None
    calls: tuple[PlannedCall, ...] = ()
    tree: str | None = None
    summary: str = ""
    findings: list[Finding] = field(default_factory=list)
    details: dict[str, JsonValue] = field(default_factory=dict)
    spending: Callable[[], tuple[Usage, tuple[Finding, ...]]] = lambda: (Usage(), ())
    """Asked last, when every worker has stopped."""

    def limit(self, limits: Limits) -> None:
        """Start the clock, once the configuration is known."""
        self.scope = replace(self.scope, deadline=self.scope.deadline.child(limits.budget_seconds))
        self.retention_days = limits.retention_days

    def spawn(self, work: Callable[[], T]) -> Future[T]:
        """Work on the side. It is cancelled, and waited for, when the flow ends."""
        return self.pool.submit(work)


Outbox = Callable[[Story], Mapping[str, bytes]]
"""Gives the files that a run ends with, by name."""


def conduct(
    command: str, options: Options, flow: Callable[[Session], Outcome], outbox: Outbox | None = None
) -> Result:
    """Run a flow, clean up after it, and seal its record. A failure becomes the result."""
    secrets = Secrets.from_environ(os.environ)
    deadline, owner = Deadline(), uuid.uuid4().hex
    try:
        runs = runs_outside_checkout(options)
        with ExitStack() as stack:
            if options.handle_signals:
                stack.enter_context(cancel_on_signals(deadline))
            log = stack.enter_context(new_run(runs, command, owner, secrets))
            scope = Scope(
                owner=owner,
                scratch=scratch_folder(owner),
                cache=cache_folder(),
                deadline=deadline,
                secrets=secrets,
                intend=log.intend,
                report=lambda line: options.report(secrets.redact(log.privacy.text(line))),
            )
            session = Session(options, log, scope, ThreadPoolExecutor(max_workers=8))
            result = _seal(session, _play(session, flow, deadline), outbox)
        emit(command, result)
        purge(runs, scope.cache, session.retention_days)
    except Exception as error:
        return failure(error, secrets)
    return result


def failure(error: Exception, secrets: Secrets) -> Result:
    """Return the result of a command that an error ended before it had a record."""
    known = explain(error)
    data = Result(outcome=known.outcome, findings=(Finding.of(known),)).model_dump(mode="json")
    return Result.model_validate(redacted(data, secrets))


def explain(error: Exception) -> PatchwardenError:
    if isinstance(error, PatchwardenError):
        return error
    if isinstance(error, OSError):
        what = f"Cannot use {error.filename}: {error.strerror}" if error.filename else error
        remedy = "Check that the disk has room, and that we may write there."
        if is_full(error):
            remedy = (
                "Make room, or choose a folder on another disk: --runs for the records, "
                f"TMPDIR for scratch files (now {tempfile.gettempdir()})."
            )
        return HostError(f"{what}.", remedy)
    return PatchwardenError(
        f"Patchwarden failed: {type(error).__name__}: {error}.",
        "This is a bug; please report it, with the run's record.",
    )


def runs_outside_checkout(options: Options) -> Path:
    runs, top = runs_folder(options.runs), checkout_top(options.repo)
    if top and runs.resolve().is_relative_to(top):
        raise InvalidInput(
            f"The runs folder {runs} is inside the checkout, which is never changed.",
            "Choose one outside it with --runs.",
        )
    return runs


def full_cache(cache: Path) -> Finding:
    return Finding(
        rule="cache-full",
        severity="note",
        message=f"The disk of the cache {cache} is full, so nothing is cached.",
        remedy="Make room, or point PATCHWARDEN_CACHE at another folder.",
    )


def _play(session: Session, flow: Callable[[Session], Outcome], deadline: Deadline) -> Outcome:
    scope = session.scope
    try:
        if session.options.event:
            session.log.append("event", session.options.event)
        scope.intend("folder", str(scope.scratch))
        scope.scratch.mkdir(mode=0o700)
        if not cache_has_room(scope.cache):
            session.findings.append(full_cache(scope.cache))
            session.scope = replace(scope, cache=scope.folder("cache"))
        return flow(session)
    except Exception as error:
        known = explain(error)
        try:
            deadline.check()
        except Cancelled as cancelled:
            # A signal to our whole group also kills Git, whose failure is then not the cause.
            known = cancelled
        if not isinstance(error, PatchwardenError | OSError):
            session.log.append("crash", {"traceback": traceback.format_exc()})
        session.verified = None
        session.findings.insert(0, Finding.of(known))
        return known.outcome
    finally:
        deadline.cancel()
        session.pool.shutdown(cancel_futures=True)
        remove_scratch(scope.scratch, scope.owner)


def _seal(session: Session, outcome: Outcome, outbox: Outbox | None) -> Result:
    verified = session.verified
    usage, notes = session.spending()
    findings = (
        *session.findings,
        *(verified.findings if verified else ()),
        *(session.incident.findings if session.incident else ()),
        *notes,
    )
    told = Story(
        run=session.log.folder.name,
        outcome=outcome,
        incident=session.incident,
        base=session.base,
        model=session.model,
        attempts=tuple(session.attempts),
        verified=verified,
        diagnosis=session.diagnosis,
        proposal=session.proposal,
        decision=session.decision,
        calls=session.calls,
        summary=session.summary,
        findings=tuple(dict.fromkeys(findings)),
        usage=usage,
    )
    # All that is shown or sent comes from the story as it is stored, so none of it is private.
    story = Story.model_validate(session.log.publishable("story", told))
    files = dict(outbox(story)) if outbox else {}
    if verified:
        files["patch.diff"] = verified.allowed.candidate.diff
    result = Result(
        run=str(session.log.folder),
        outcome=outcome,
        grade=verified.grade if verified else None,
        attempts=len(story.attempts),
        tree=verified.allowed.candidate.tree if verified else session.tree,
        usage=usage,
        findings=story.findings,
        details=session.log.publishable("details", session.details),
    )
    # A script that finds a payload may send it, so a run that cannot end well leaves none.
    with removed_on_failure(session.log.folder / name for name in (*files, "result.json")):
        session.log.append("story", story, files)
        session.log.append("result", {"outcome": outcome}, {"result.json": result.to_json()})
        session.log.seal(session.retention_days)
    return result
