"""Holding a fixer's edits to what was approved, and completing them with capabilities."""

from dataclasses import dataclass

from patchwarden.approval.contract import outside
from patchwarden.capabilities.calls import CallRefused, Executor, RolledBack, authorised
from patchwarden.capabilities.registry import read_registry
from patchwarden.errors import UnusablePatch
from patchwarden.records.approval import FixPlan
from patchwarden.records.capability import PlannedCall
from patchwarden.records.finding import Finding, Refusal
from patchwarden.records.patch import AllowedPatch, Candidate
from patchwarden.runs.context import RunContext
from patchwarden.verifier.verifier import Verifier


@dataclass(frozen=True)
class PlanConstraints:
    """With no plan, policy alone judges a candidate."""

    plan: FixPlan | None = None
    approved: bool = False

    @property
    def calls(self) -> tuple[PlannedCall, ...]:
        return self.plan.calls if self.plan else ()

    def admit(
        self, run: RunContext, verifier: Verifier, edits: Candidate
    ) -> AllowedPatch | Refusal:
        """Return the whole patch, once policy has allowed it."""
        if self.plan and self.approved:
            paths = (change.path for change in edits.changes)
            if strays := tuple(outside(self.plan, paths, calls_ran=False)):
                return _refuse(run, strays)
        if not self.calls:
            return verifier.admit(edits.tree)
        # No command runs on edits that policy refuses.
        if edits.changes and isinstance(early := verifier.admit(edits.tree), Refusal):
            return early
        whole = self._complete(run, verifier, edits.tree)
        return whole if isinstance(whole, Refusal) else verifier.admit(whole.tree)

    def _complete(self, run: RunContext, verifier: Verifier, tree: str) -> Candidate | Refusal:
        repository = verifier.project.repository
        executor = Executor(repository, verifier.testbed.runner.result().run_edit)
        for planned in self.calls:
            call = planned.call
            # Read afresh: a revocation may have landed while the model worked.
            trusted = repository.tree_of(repository.resolve(run.options.commit))
            # No other edit could mend a refusal here, so it ends the run.
            capability = authorised(
                read_registry(repository, trusted), call, approved=self.approved
            )
            run.scope.report(f"Running the capability {call.id}")
            try:
                before, tree = tree, executor.execute(capability, call, tree)
                whole = verifier.derive(tree)
            except (CallRefused, RolledBack, UnusablePatch) as error:
                return _refuse(run, (Finding.of(error),))
            run.log.append("capability", {**call.model_dump(), "before": before, "after": tree})
        return whole


def _refuse(run: RunContext, findings: tuple[Finding, ...]) -> Refusal:
    run.log.append("refusal", refusal := Refusal(stage="policy", findings=findings))
    return refusal
