"""The bounded loop: propose, judge, prove, and feed a refusal back."""

from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from patchwarden.attempt.agent import Agent
from patchwarden.errors import (
    Cancelled,
    EngineError,
    Outcome,
    OutOfTime,
    ProviderError,
    UnusablePatch,
)
from patchwarden.flows.cross_check import CrossCheck
from patchwarden.flows.mandate import Mandate
from patchwarden.flows.session import Session
from patchwarden.flows.workshop import Workshop, apply_policy, derive_candidate
from patchwarden.proof.examiner import HINT
from patchwarden.proof.minimum_grade import shortfall
from patchwarden.records.attempt import Assignment, Attempt, Feedback, Proposal
from patchwarden.records.finding import Finding, Refusal, errors
from patchwarden.records.patch import Candidate
from patchwarden.records.proof import VerifiedPatch
from patchwarden.records.suite import SuiteRun

UNVERIFIED_FILE = "unverified.diff"

_DIFF_FED_BACK = 12_000


@dataclass(frozen=True)
class _Step:
    """One attempt, judged."""

    proposal: Proposal
    verdict: VerifiedPatch | Refusal | None
    """None if the model declined."""
    candidate: Candidate | None = None

    def feedback(self, findings: tuple[Finding, ...]) -> Feedback:
        diff = self.candidate.diff[:_DIFF_FED_BACK] if self.candidate else b""
        return Feedback(findings=findings, diff=diff.decode(errors="replace"))


@dataclass(frozen=True)
class Loop:
    workshop: Workshop
    agent: Agent
    assignment: Assignment
    mandate: Mandate

    @property
    def session(self) -> Session:
        return self.workshop.session

    def run(self) -> Outcome:
        cross_check = CrossCheck.start(self.workshop, self.agent, self.assignment)
        feedback = None
        while True:
            step = self._attempt(feedback)
            if step.verdict is None:
                self.session.summary = self.session.details["reason"] = step.proposal.summary
                return "declined"
            if isinstance(step.verdict, VerifiedPatch):
                return self._settle(step, step.verdict, cross_check)
            if not self._may_retry(step):
                self.session.findings += step.verdict.findings
                return "exhausted"
            feedback = step.feedback(errors(step.verdict.findings))

    def _settle(self, first: _Step, verified: VerifiedPatch, cross_check: CrossCheck) -> Outcome:
        """Cross-check a proved patch. The examiner can be wrong, so it earns one retry at most."""
        best, objects = cross_check.apply(verified)
        self.session.summary = first.proposal.summary
        if objects and self._may_retry(first):
            self.session.scope.report("The examiner's tests fail; trying once more")
            try:
                retry = self._attempt(first.feedback((HINT,)))
            except (ProviderError, EngineError, OutOfTime) as error:
                note = Finding.of(error).model_copy(update={"severity": "note"})
                self.session.findings.append(note)
            else:
                if isinstance(retry.verdict, VerifiedPatch):
                    second, _ = cross_check.apply(retry.verdict)
                    if second.proof.examiner_tests:
                        best, self.session.summary = second, retry.proposal.summary
        if low := shortfall(best, self.workshop.project.settings.proof.minimum_grade):
            self.session.findings += [low, *best.findings]
            return "exhausted"
        self.session.verified = best
        return "verified"

    def _may_retry(self, step: _Step) -> bool:
        left = self.workshop.project.settings.limits.max_attempts - len(self.session.attempts)
        return left > 0 and step.proposal.ending not in ("out_of_money", "interrupted")

    def _attempt(self, feedback: Feedback | None) -> _Step:
        number = len(self.session.attempts) + 1
        report = self.session.scope.report
        report(f"Attempt {number}: the model is working")
        assignment = self.assignment.model_copy(update={"number": number, "feedback": feedback})
        self.session.log.append("assignment", assignment.model_dump(include={"role", "number"}))
        proposal = self._propose(assignment)
        self.session.log.append("proposal", proposal)
        step = (
            self._salvage(proposal) if proposal.ending == "interrupted" else self._judge(proposal)
        )
        refused = step.verdict if isinstance(step.verdict, Refusal) else None
        # Only here does an attempt count: a provider's or a sandbox's failure has raised by now.
        attempt = Attempt(
            number=number,
            summary=proposal.summary,
            tree=proposal.tree,
            paths=tuple(change.path for change in step.candidate.changes) if step.candidate else (),
            verdict="refused" if refused else "verified" if step.verdict else "declined",
            findings=refused.findings if refused else (),
            usage=proposal.usage,
        )
        self.session.attempts.append(attempt)
        why = f": {errors(refused.findings)[0].message.splitlines()[0]}" if refused else ""
        report(f"Attempt {number} {attempt.verdict}{why}")
        return step

    def _propose(self, assignment: Assignment) -> Proposal:
        """Let the model work, but stop paying for it once the environment has failed."""
        scope, baseline = self.session.scope.branch(), self.workshop.baseline

        def stop_if_failed(done: Future[SuiteRun]) -> None:
            if done.cancelled() or done.exception():
                scope.deadline.cancel()

        baseline.add_done_callback(stop_if_failed)
        try:
            return self.agent.propose(assignment, scope)
        except Cancelled:
            self.session.scope.deadline.check()
            baseline.result()
            raise

    def _salvage(self, proposal: Proposal) -> _Step:
        """Prove what a model had done when it was cut off. Short of a fix, that is an error."""
        why = proposal.findings[0]
        try:
            self.session.scope.deadline.check()
            self.session.scope.report("The provider gave out; proving the edits made so far")
            step = self._judge(proposal)
        except (EngineError, OutOfTime):
            self._keep_unverified(proposal)
            raise
        if not isinstance(step.verdict, VerifiedPatch):
            self._keep_unverified(proposal)
            raise ProviderError(why.message, why.remedy)
        message = f"The model was cut off, and may have meant to change more. {why.message}"
        self.session.findings.append(Finding(rule=why.rule, severity="warning", message=message))
        return step

    def _keep_unverified(self, proposal: Proposal) -> None:
        if not proposal.tree or any(each.verdict == "verified" for each in self.session.attempts):
            return
        project = self.workshop.project
        with suppress(UnusablePatch):
            candidate = derive_candidate(self.session, project, proposal.tree)
            # A diff that policy refuses is not kept: it may show a credential, or evidence.
            if not isinstance(apply_policy(self.session, project, candidate), Refusal):
                files = {UNVERIFIED_FILE: candidate.diff}
                self.session.log.append("unverified", {"tree": candidate.tree}, files)
                message = f"The edits made so far are in the run's {UNVERIFIED_FILE}, not proved."
                note = Finding(rule="unverified-edits", severity="note", message=message)
                self.session.findings.append(note)

    def _judge(self, proposal: Proposal) -> _Step:
        # A worker that did not answer says why in its findings.
        stopped = tuple(f.model_copy(update={"severity": "error"}) for f in proposal.findings)
        if errors(proposal.findings) or (proposal.ending != "answered" and proposal.tree is None):
            return _Step(proposal, Refusal(stage="worker", findings=stopped))
        project = self.workshop.project
        # Tests that already fail may need nothing but a capability's work.
        needs_no_edit = self.workshop.failing and self.mandate.calls
        if proposal.tree is None and not needs_no_edit:
            return _Step(proposal, None)
        # Edits that a limit cut short are judged like any others: the proof needs no prose.
        try:
            candidate = derive_candidate(self.session, project, proposal.tree or project.base.tree)
        except UnusablePatch as error:
            return _Step(proposal, Refusal(stage="worker", findings=(Finding.of(error),)))
        allowed = self.mandate.admit(self.workshop, candidate)
        verdict = allowed if isinstance(allowed, Refusal) else self.workshop.prove(allowed)
        if isinstance(verdict, Refusal):
            verdict = Refusal(stage=verdict.stage, findings=stopped + verdict.findings)
        return _Step(proposal, verdict, candidate)
