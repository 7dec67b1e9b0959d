"""From what a worker left behind to a verdict, and to the edits that a retry may start from."""

from contextlib import suppress
from dataclasses import dataclass, replace

from patchwarden.errors import EngineError, OutOfTime, ProviderError, UnusablePatch
from patchwarden.fixing.answer import Closing, read_closing
from patchwarden.fixing.brief import AgentTask
from patchwarden.fixing.changelog import with_entry
from patchwarden.fixing.constraints import PlanConstraints
from patchwarden.fixing.feedback import Edits, shown_diff
from patchwarden.fixing.formatting import formatted
from patchwarden.fixing.moves import BadRequest, apply_moves
from patchwarden.fixing.near_miss import Miss, NearMisses
from patchwarden.records.attempt import AgentResult
from patchwarden.records.finding import Finding, Refusal, errors
from patchwarden.records.patch import AllowedPatch, Candidate, VerifiedPatch
from patchwarden.runs.context import Conclusion, RunContext
from patchwarden.verifier.checks.wrong_kind import RULE as WRONG_KIND
from patchwarden.verifier.checks.wrong_kind import wrong_kind
from patchwarden.verifier.goals import Goal
from patchwarden.verifier.verifier import Verifier


@dataclass(frozen=True)
class Step:
    """One attempt, with its verdict."""

    task: AgentTask
    result: AgentResult
    """Its summary is only the prose."""
    verdict: VerifiedPatch | Refusal | None
    """None if the model declined."""
    candidate: Candidate | None = None
    edits: Edits | None = None
    """None unless policy allowed them."""
    advice: tuple[Finding, ...] = ()
    """Which kind of work to ask for instead."""

    def declined(self, findings: tuple[Finding, ...], reason: str) -> Conclusion:
        summary = self.result.summary
        return Conclusion("declined", findings, summary=summary, output={"reason": reason})


@dataclass(frozen=True)
class Judge:
    """Judges one attempt. Each patch that policy allows goes to `misses`, lest the run end here."""

    run: RunContext
    verifier: Verifier
    goal: Goal
    constraints: PlanConstraints
    task: AgentTask
    misses: NearMisses

    def verdict_on(self, result: AgentResult) -> Step:
        closing = read_closing(result.summary)
        result = result.model_copy(update={"summary": closing.prose})
        try:
            if result.ending == "interrupted":
                return self._salvage(result, closing)
            return self._verify(result, closing)
        except (EngineError, OutOfTime):
            if result.tree and self.task.number not in self.misses.by_attempt:
                with suppress(UnusablePatch):
                    self._hold(result, self._moved(result, closing))
            raise

    def _salvage(self, result: AgentResult, closing: Closing) -> Step:
        """Prove what a model had done when it was cut off. Short of a fix, that is an error."""
        why = result.findings[0]
        self.run.scope.deadline.check()
        self.run.scope.report("The provider gave out; proving the edits made so far")
        step = self._verify(result, closing)
        if not isinstance(step.verdict, VerifiedPatch):
            raise ProviderError(why.message, why.remedy)
        message = f"The model was cut off, and may have meant to change more. {why.message}"
        self.run.note([Finding(rule=why.rule, severity="warning", message=message)])
        return step

    def _verify(self, result: AgentResult, closing: Closing) -> Step:
        task = self.task
        # A worker that did not answer says why in its findings.
        stopped = tuple(f.model_copy(update={"severity": "error"}) for f in result.findings)
        if errors(result.findings) or (result.ending != "answered" and result.tree is None):
            return Step(task, result, Refusal(stage="worker", findings=stopped))
        # Edits that a limit cut short are judged like any others: the proof needs no prose.
        candidate = None
        try:
            # Derived first, so that a bad request does not cost the edits.
            candidate = self.verifier.derive(result.tree or task.tree)
            candidate = self._moved(result, closing)
        except UnusablePatch as error:
            refusal = Refusal(stage="worker", findings=(Finding.of(error),))
            # No move is done, and no snapshot is ever kept: the retry is reminded of those.
            asked = tuple(request for request in closing.requests if request.verb == "snapshots")
            return self._unproved(result, replace(closing, requests=asked), candidate, refusal)
        if self._gives_up(result, closing, candidate.tree):
            return Step(task, result, None, advice=self._better_kind(closing))
        snapshots = closing.values("snapshots")
        candidate, whole = self._completed(candidate, closing)
        allowed = self.constraints.admit(self.run, self.verifier, whole, snapshots)
        if isinstance(allowed, Refusal):
            refusal = Refusal(stage=allowed.stage, findings=stopped + allowed.findings)
            return self._unproved(result, closing, candidate, refusal)
        self._add_miss(result, allowed)
        verdict = self.verifier.prove(allowed, self.goal, is_attempt=True)
        edits = self._edits(result, closing, candidate)
        # What a capability wrote is not the model's attempt.
        candidate = candidate if self.constraints.calls else allowed.candidate
        if isinstance(verdict, VerifiedPatch):
            edits = edits.model_copy(update={"verified": True})
            return Step(task, result, verdict, candidate, edits)
        self._add_miss(result, allowed, verdict.findings)
        advice = tuple(each for each in errors(verdict.findings) if each.rule == WRONG_KIND)
        refusal = Refusal(stage=verdict.stage, findings=stopped + verdict.findings)
        return Step(task, result, refusal, candidate, edits, advice)

    def _moved(self, result: AgentResult, closing: Closing) -> Candidate:
        task, repository = self.task, self.verifier.project.repository
        tree, done = result.tree or task.tree, task.kept.moves if task.kept else ()
        moved = apply_moves(repository, task.base, tree, closing.requests, task.origin, done)
        return self.verifier.derive(moved)

    def _completed(self, edits: Candidate, closing: Closing) -> tuple[Candidate, Candidate]:
        """Return the formatted edits without the changelog's entry, for a retry, and with it."""
        repository = self.verifier.project.repository
        entered = with_entry(self.verifier, self.task, edits, closing.values("changelog"))
        undo = {p: old for p, (old, _) in repository.differences(edits.tree, entered.tree).items()}
        whole = self._formatted(entered)
        return self.verifier.derive(repository.edit(whole.tree, undo)), whole

    def _formatted(self, edits: Candidate) -> Candidate:
        """No tool runs on edits that policy refuses, and none can make it refuse them."""
        verifier = self.verifier
        tree = formatted(verifier.testbeds, edits, lambda: verifier.allows(edits.tree))
        if tree in (edits.tree, edits.base.tree) or not verifier.allows(tree):
            return edits
        self.run.scope.report("Formatted the edits with the project's own tools")
        self.run.log.append("formatted", {"before": edits.tree, "after": tree})
        return verifier.derive(tree)

    def _gives_up(self, result: AgentResult, closing: Closing, tree: str) -> bool:
        """Say whether the model offers no patch, or leaves alone one that has had its verdict."""
        # Tests that already fail may need nothing but a capability's work.
        if closing.values("snapshots") or (self.goal.failing and self.constraints.calls):
            return False
        kept = self.task.kept
        if kept and tree == kept.tree and not result.tried_to_edit:
            # Without the request that it made before, the same edits are another patch.
            is_judged = not (kept.requests_failed or kept.snapshots)
            return is_judged or bool(self._better_kind(closing)) or tree == self.task.origin
        return tree == self.task.origin

    def _unproved(
        self, result: AgentResult, closing: Closing, edits: Candidate | None, refusal: Refusal
    ) -> Step:
        """Drop what policy refused. If only a request was at fault, the edits may stay."""
        step = Step(self.task, result, refusal, edits)
        only_a_request = all(each.rule == BadRequest.rule for each in errors(refusal.findings))
        if edits and only_a_request and self._hold(result, edits, refusal.findings):
            kept = self._edits(result, closing, edits)
            return replace(step, edits=kept.model_copy(update={"requests_failed": True}))
        return step

    def _hold(
        self, result: AgentResult, edits: Candidate, findings: tuple[Finding, ...] = ()
    ) -> bool:
        """Put edits that will get no proof to policy, and say whether they are kept."""
        if edits.tree == self.task.tree:
            return False
        allowed = self.constraints.admit_alone(self.run, self.verifier, edits)
        if isinstance(allowed, AllowedPatch):
            self._add_miss(result, allowed, findings)
        return isinstance(allowed, AllowedPatch)

    def _add_miss(
        self, result: AgentResult, allowed: AllowedPatch, findings: tuple[Finding, ...] = ()
    ) -> None:
        finished = result.ending == "answered"
        self.misses.add(Miss(self.task.number, allowed, result.summary, findings, finished))

    def _edits(self, result: AgentResult, closing: Closing, candidate: Candidate) -> Edits:
        task, repository = self.task, self.verifier.project.repository
        moves = (request for request in closing.requests if request.verb in ("delete", "rename"))
        return Edits(
            attempt=task.number,
            tree=candidate.tree,
            diff=shown_diff(repository, task.base, task.origin, candidate.tree),
            summary=result.summary,
            moves=(*(task.kept.moves if task.kept else ()), *moves),
            snapshots=closing.values("snapshots"),
        )

    def _better_kind(self, closing: Closing) -> tuple[Finding, ...]:
        """Turn the kind that a model names into advice. Only a person can act on it."""
        if closing.kind in (None, self.task.kind) or self.goal.failing:
            return ()
        why = f"The model edited nothing, and takes this for work of the kind `{closing.kind}`."
        return (wrong_kind(self.task.kind, closing.kind, why),)
