"""The bounded loop: propose, admit, prove, and feed a refusal back."""

from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from patchwarden.agent.agent import Agent
from patchwarden.errors import Cancelled, EngineError, OutOfTime, ProviderError, UnusablePatch
from patchwarden.fixing.answer import Closing, read_closing
from patchwarden.fixing.brief import AgentTask, Feedback, feedback_on, write_brief
from patchwarden.fixing.constraints import PlanConstraints
from patchwarden.fixing.examiner import CrossCheck
from patchwarden.fixing.moves import apply_moves
from patchwarden.records.attempt import AgentResult, Attempt
from patchwarden.records.finding import Finding, Refusal, errors
from patchwarden.records.patch import AllowedPatch, Candidate, VerifiedPatch
from patchwarden.records.suite import SuiteRun
from patchwarden.runs.context import Conclusion, RunContext
from patchwarden.verifier.checks.wrong_kind import RULE as WRONG_KIND
from patchwarden.verifier.checks.wrong_kind import wrong_kind
from patchwarden.verifier.goals import Goal
from patchwarden.verifier.verifier import Verifier

UNVERIFIED_FILE = "unverified.diff"


@dataclass(frozen=True)
class _Step:
    """One attempt, with its verdict."""

    result: AgentResult
    """Its summary is only the prose."""
    verdict: VerifiedPatch | Refusal | None
    """None if the model declined."""
    candidate: Candidate | None = None
    advice: tuple[Finding, ...] = ()
    """Which kind of work to ask for instead."""

    def declined(self, findings: tuple[Finding, ...], reason: str) -> Conclusion:
        summary = self.result.summary
        return Conclusion("declined", findings, summary=summary, output={"reason": reason})


@dataclass(frozen=True)
class Loop:
    """One run's attempts. Those that were made are read off its record."""

    run: RunContext
    verifier: Verifier
    goal: Goal
    agent: Agent
    task: AgentTask
    constraints: PlanConstraints

    def conclude(self) -> Conclusion:
        cross_check = CrossCheck.start(self.run, self.verifier, self.goal, self.agent, self.task)
        feedback = None
        while True:
            step = self._attempt(feedback)
            if step.verdict is None:
                return step.declined(step.advice, step.result.summary)
            if isinstance(step.verdict, VerifiedPatch):
                return self._settle(step, step.verdict, cross_check)
            # No other attempt can make the request one of another kind.
            if step.advice:
                return step.declined(step.verdict.findings, step.advice[0].message)
            if not self._may_retry(step):
                return Conclusion("exhausted", step.verdict.findings)
            feedback = self._feedback(step, errors(step.verdict.findings))

    def _feedback(self, step: _Step, findings: tuple[Finding, ...]) -> Feedback:
        return feedback_on(self.verifier.project.repository, step.candidate, findings)

    def _settle(self, first: _Step, verified: VerifiedPatch, cross_check: CrossCheck) -> Conclusion:
        """Cross-check a proved patch. The examiner can be wrong, so it earns one retry at most."""
        best, hints = cross_check.apply(verified)
        summary = first.result.summary
        if hints and self._may_retry(first):
            self.run.scope.report("The examiner objects; trying once more")
            try:
                retry = self._attempt(self._feedback(first, hints))
            except (ProviderError, EngineError, OutOfTime) as error:
                self.run.note([Finding.of(error).model_copy(update={"severity": "note"})])
            else:
                if isinstance(retry.verdict, VerifiedPatch):
                    second, _ = cross_check.apply(retry.verdict)
                    if second.proof.examiner_tests:
                        best, summary = second, retry.result.summary
        if low := self.verifier.below_minimum(best):
            return Conclusion("exhausted", (low, *best.findings), summary=summary)
        return Conclusion("verified", verified=best, summary=summary)

    @property
    def _attempts(self) -> list[Attempt]:
        return self.run.log.all("attempt", Attempt)

    def _may_retry(self, step: _Step) -> bool:
        left = self.verifier.project.settings.limits.max_attempts - len(self._attempts)
        return left > 0 and step.result.ending not in ("out_of_money", "interrupted")

    def _attempt(self, feedback: Feedback | None) -> _Step:
        number = len(self._attempts) + 1
        report = self.run.scope.report
        report(f"Attempt {number}: the model is working")
        task = self.task.model_copy(update={"number": number, "feedback": feedback})
        self.run.log.append("assignment", task.model_dump(include={"role", "number"}))
        result = self._propose(task)
        self.run.log.append("proposal", result)
        step = self._salvage(result) if result.ending == "interrupted" else self._verify(result)
        refused = step.verdict if isinstance(step.verdict, Refusal) else None
        # Only here does an attempt count: a provider's or a sandbox's failure has raised by now.
        attempt = Attempt(
            number=number,
            summary=step.result.summary,
            tree=step.candidate.tree if step.candidate else result.tree,
            paths=tuple(change.path for change in step.candidate.changes) if step.candidate else (),
            verdict="refused" if refused else "verified" if step.verdict else "declined",
            findings=refused.findings if refused else (),
            usage=result.usage,
        )
        self.run.log.append("attempt", attempt)
        why = f": {errors(refused.findings)[0].message.splitlines()[0]}" if refused else ""
        report(f"Attempt {number} {attempt.verdict}{why}")
        return step

    def _propose(self, task: AgentTask) -> AgentResult:
        """Let the model work, but stop paying for it once the environment has failed."""
        scope, baseline = self.run.scope.branch(), self.verifier.testbed.baseline

        def stop_if_failed(done: Future[SuiteRun]) -> None:
            if done.cancelled() or done.exception():
                scope.deadline.cancel()

        baseline.add_done_callback(stop_if_failed)
        project = self.verifier.project
        try:
            return self.agent.edit(write_brief(task, project.repository, project.settings), scope)
        except Cancelled:
            self.run.scope.deadline.check()
            baseline.result()
            raise

    def _salvage(self, result: AgentResult) -> _Step:
        """Prove what a model had done when it was cut off. Short of a fix, that is an error."""
        why = result.findings[0]
        try:
            self.run.scope.deadline.check()
            self.run.scope.report("The provider gave out; proving the edits made so far")
            step = self._verify(result)
        except (EngineError, OutOfTime):
            self._keep_unverified(result)
            raise
        if not isinstance(step.verdict, VerifiedPatch):
            self._keep_unverified(result)
            raise ProviderError(why.message, why.remedy)
        message = f"The model was cut off, and may have meant to change more. {why.message}"
        self.run.note([Finding(rule=why.rule, severity="warning", message=message)])
        return step

    def _keep_unverified(self, result: AgentResult) -> None:
        if not result.tree or any(each.verdict == "verified" for each in self._attempts):
            return
        with suppress(UnusablePatch):
            # A diff that policy refuses is not kept: it may show a credential, or evidence.
            if isinstance(allowed := self.verifier.admit(result.tree), AllowedPatch):
                candidate = allowed.candidate
                files = {UNVERIFIED_FILE: candidate.diff}
                self.run.log.append("unverified", {"tree": candidate.tree}, files)
                message = f"The edits made so far are in the run's {UNVERIFIED_FILE}, not proved."
                note = Finding(rule="unverified-edits", severity="note", message=message)
                self.run.note([note])

    def _verify(self, result: AgentResult) -> _Step:
        closing = read_closing(result.summary)
        result = result.model_copy(update={"summary": closing.prose})
        # A worker that did not answer says why in its findings.
        stopped = tuple(f.model_copy(update={"severity": "error"}) for f in result.findings)
        if errors(result.findings) or (result.ending != "answered" and result.tree is None):
            return _Step(result, Refusal(stage="worker", findings=stopped))
        # Edits that a limit cut short are judged like any others: the proof needs no prose.
        repository, candidate = self.verifier.project.repository, None
        try:
            # Derived first, so that the feedback on a bad request can show the edits.
            candidate = self.verifier.derive(result.tree or self.task.tree)
            tree = apply_moves(repository, self.task.base, candidate.tree, closing.requests)
            candidate = self.verifier.derive(tree)
        except UnusablePatch as error:
            return _Step(result, Refusal(stage="worker", findings=(Finding.of(error),)), candidate)
        snapshots = closing.values("snapshots")
        # Tests that already fail may need nothing but a capability's work.
        needs_no_edit = snapshots or (self.goal.failing and self.constraints.calls)
        if tree == self.task.tree and not needs_no_edit:
            return _Step(result, None, advice=self._better_kind(closing))
        verdict: AllowedPatch | VerifiedPatch | Refusal
        verdict = self.constraints.admit(self.run, self.verifier, candidate, snapshots)
        if isinstance(verdict, AllowedPatch):
            # What a capability wrote is left out, lest the next attempt write it by hand.
            candidate = candidate if self.constraints.calls else verdict.candidate
            verdict = self.verifier.prove(verdict, self.goal)
        if isinstance(verdict, VerifiedPatch):
            return _Step(result, verdict, candidate)
        advice = tuple(each for each in errors(verdict.findings) if each.rule == WRONG_KIND)
        refusal = Refusal(stage=verdict.stage, findings=stopped + verdict.findings)
        return _Step(result, refusal, candidate, advice)

    def _better_kind(self, closing: Closing) -> tuple[Finding, ...]:
        """Turn the kind that a model names into advice. Only a person can act on it."""
        if closing.kind in (None, self.task.kind) or self.goal.failing:
            return ()
        why = f"The model edited nothing, and takes this for work of the kind `{closing.kind}`."
        return (wrong_kind(self.task.kind, closing.kind, why),)
