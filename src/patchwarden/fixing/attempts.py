"""The bounded loop: propose, admit, prove, and feed a refusal back."""

from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from patchwarden.agent.agent import Agent
from patchwarden.capabilities.calls import CallRefused
from patchwarden.conventions.find import record_conventions
from patchwarden.errors import (
    Cancelled,
    EngineError,
    Halted,
    OutOfTime,
    PatchwardenError,
    ProviderError,
)
from patchwarden.fixing.brief import AgentTask, write_brief
from patchwarden.fixing.constraints import PlanConstraints
from patchwarden.fixing.cross_check import CrossCheck
from patchwarden.fixing.feedback import Dropped, Feedback, shown_diff
from patchwarden.fixing.judging import Judge, Step
from patchwarden.fixing.near_miss import Miss, NearMisses
from patchwarden.records.attempt import AgentResult, Attempt
from patchwarden.records.finding import Finding, Refusal, errors
from patchwarden.records.patch import VerifiedPatch
from patchwarden.runs.context import Conclusion, RunContext
from patchwarden.verifier.checks.project_check import RULE as PROJECT_CHECK
from patchwarden.verifier.checks.red import RULE as RED
from patchwarden.verifier.goals import Goal
from patchwarden.verifier.verifier import Verifier


@dataclass(frozen=True)
class Loop:
    """One run's attempts. Those that were made are read off its record."""

    run: RunContext
    verifier: Verifier
    goal: Goal
    agent: Agent
    task: AgentTask
    constraints: PlanConstraints
    misses: NearMisses = field(default_factory=NearMisses, init=False)

    def conclude(self) -> Conclusion:
        """Try until a patch is verified. Short of that, keep the best one for a person."""
        record_conventions(self.run, self.verifier.project, self.goal.kind)
        cross_check = CrossCheck.start(self.run, self.verifier, self.goal, self.agent, self.task)
        try:
            conclusion = self._conclude(cross_check)
        except (Halted, CallRefused):
            # After a leak or a revocation, nothing of the run's work is to be offered.
            raise
        except PatchwardenError:
            self.run.note((*self.misses.keep(self.run), *cross_check.offer(wait=False)))
            raise
        if conclusion.verified:
            return conclusion
        salvaged = (*cross_check.offer(), *self.misses.keep(self.run))
        return replace(conclusion, findings=(*conclusion.findings, *salvaged))

    def _conclude(self, cross_check: CrossCheck) -> Conclusion:
        if self.verifier.testbeds.warm_up():
            self.verifier.testbeds.first.start_tools()
        step = self._attempt(None)
        while not isinstance(step.verdict, VerifiedPatch):
            if step.verdict is None:
                return step.declined(step.advice, step.result.summary)
            # No other attempt can make the request one of another kind.
            if step.advice:
                return step.declined(step.verdict.findings, step.advice[0].message)
            # Two workers that both fail to show the bug are not paid to try again.
            if _shows_no_bug(step) and (fixed := cross_check.may_be_fixed()):
                return step.declined(step.verdict.findings, fixed[0].message)
            if not self._may_retry(step):
                return self._exhausted(step.verdict.findings, step.result.summary)
            step = self._retry(step, errors(step.verdict.findings))
        return self._settle(step, step.verdict, cross_check)

    def _exhausted(self, findings: tuple[Finding, ...], last_words: str) -> Conclusion:
        summary = best.summary if (best := self.misses.best) else last_words
        return Conclusion("exhausted", findings, summary=summary, output={"reason": summary})

    def _retry(self, step: Step, findings: tuple[Finding, ...]) -> Step:
        """Have the model mend a step, refused or verified, from the last edits policy allowed."""
        if step.edits:
            kept = step.edits.model_copy(update={"findings": findings})
            return self._attempt(Feedback(kept=kept))
        task, repository = step.task, self.verifier.project.repository
        tree = step.candidate.tree if step.candidate else task.tree
        diff = shown_diff(repository, task.base, task.tree, tree)
        dropped = Dropped(attempt=task.number, findings=findings, diff=diff)
        return self._attempt(Feedback(kept=task.kept, dropped=dropped))

    def _settle(self, first: Step, verified: VerifiedPatch, cross_check: CrossCheck) -> Conclusion:
        """Cross-check a proved patch. An examiner or a linter can be wrong: they earn one retry."""
        best, hints = cross_check.apply(verified)
        chosen = first
        complaints = _complaints(best)
        if (hints or complaints) and self._may_retry(first):
            objector = "The examiner" if hints else "One of the project's checks"
            self.run.scope.report(f"{objector} objects; trying once more")
            try:
                retry = self._retry(first, (*hints, *complaints))
            except (ProviderError, EngineError, OutOfTime) as error:
                self.run.note([Finding.of(error).model_copy(update={"severity": "note"})])
            else:
                if isinstance(retry.verdict, VerifiedPatch):
                    second, _ = cross_check.apply(retry.verdict)
                    if _merit(second) > _merit(best):
                        best, chosen = second, retry
        summary = chosen.result.summary
        if low := self.verifier.below_minimum(best):
            self.misses.add(Miss(chosen.task.number, best.allowed, summary, (low,)))
            return self._exhausted((low, *best.findings), summary)
        return Conclusion("verified", verified=best, summary=summary)

    @property
    def _attempts(self) -> list[Attempt]:
        return self.run.log.all("attempt", Attempt)

    def _may_retry(self, step: Step) -> bool:
        left = self.verifier.project.settings.limits.max_attempts - len(self._attempts)
        return left > 0 and step.result.ending not in ("out_of_money", "interrupted")

    def _attempt(self, feedback: Feedback | None) -> Step:
        number = len(self._attempts) + 1
        report = self.run.scope.report
        report(f"Attempt {number}: the model is working")
        task = self.task.model_copy(update={"number": number, "feedback": feedback})
        self.run.log.append("assignment", task.model_dump(include={"role", "number"}))
        result = self._propose(task)
        self.run.log.append("proposal", result)
        judge = Judge(self.run, self.verifier, self.goal, self.constraints, task, self.misses)
        step = judge.verdict_on(result)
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
        scope, set_up = self.run.scope.branch(), self.verifier.testbeds.warm_up()

        def stop_if_failed(done: Future[object]) -> None:
            if done.cancelled() or done.exception():
                scope.deadline.cancel()

        if set_up:
            set_up.add_done_callback(stop_if_failed)
        project = self.verifier.project
        try:
            return self.agent.edit(write_brief(task, project.repository, project.settings), scope)
        except Cancelled:
            self.run.scope.deadline.check()
            if set_up:
                set_up.result()
            raise


def _shows_no_bug(step: Step) -> bool:
    """Say whether an attempt brought tests, none of which fails on the base."""
    changes = step.candidate.changes if step.candidate else ()
    rules = {finding.rule for finding in errors(step.verdict.findings if step.verdict else ())}
    return RED in rules and any(change.role == "test" for change in changes)


def _complaints(verified: VerifiedPatch) -> tuple[Finding, ...]:
    return tuple(each for each in verified.findings if each.rule == PROJECT_CHECK)


def _merit(verified: VerifiedPatch) -> tuple[bool, int]:
    """The examiner's consent counts most. Each complaint is a line of its finding."""
    lines = sum(len(each.message.splitlines()) for each in _complaints(verified))
    return bool(verified.proof.examiner_tests), -lines
