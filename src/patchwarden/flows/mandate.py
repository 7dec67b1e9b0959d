"""Holding a fixer's edits to what was approved, and completing them with capabilities."""

from dataclasses import dataclass

from patchwarden.approval.contract import outside
from patchwarden.capabilities.calls import CallRefused
from patchwarden.capabilities.executor import Executor, RolledBack, authorised
from patchwarden.capabilities.registry import Registry, read_registry
from patchwarden.errors import UnusablePatch
from patchwarden.flows.workshop import Workshop, apply_policy, derive_candidate
from patchwarden.records.approval import FixPlan
from patchwarden.records.capability import PlannedCall
from patchwarden.records.finding import Finding, Refusal
from patchwarden.records.patch import AllowedPatch, Candidate


@dataclass(frozen=True)
class Mandate:
    """With no plan, policy alone judges a candidate."""

    plan: FixPlan | None = None
    approved: bool = False

    @property
    def calls(self) -> tuple[PlannedCall, ...]:
        return self.plan.calls if self.plan else ()

    def admit(self, workshop: Workshop, edits: Candidate) -> AllowedPatch | Refusal:
        """Return the whole patch, once policy has allowed it."""
        session, project = workshop.session, workshop.project
        if self.plan and self.approved:
            paths = (change.path for change in edits.changes)
            if strays := tuple(outside(self.plan, paths, calls_ran=False)):
                return _recorded(workshop, Refusal(stage="policy", findings=strays))
        if not self.calls:
            return apply_policy(session, project, edits)
        # No command runs on edits that policy refuses.
        if edits.changes and isinstance(early := apply_policy(session, project, edits), Refusal):
            return early
        whole = self._complete(workshop, edits.tree)
        return whole if isinstance(whole, Refusal) else apply_policy(session, project, whole)

    def _complete(self, workshop: Workshop, tree: str) -> Candidate | Refusal:
        session, project = workshop.session, workshop.project
        executor = Executor(project.repository, workshop.bench.result().run_errand)
        for planned in self.calls:
            call = planned.call
            # No other edit could mend a refusal here, so it ends the run.
            capability = authorised(_registry_now(workshop), call, approved=self.approved)
            session.scope.report(f"Running the capability {call.id}")
            try:
                before, tree = tree, executor.execute(capability, call, tree)
                whole = derive_candidate(session, project, tree)
            except (CallRefused, RolledBack, UnusablePatch) as error:
                return _recorded(workshop, Refusal(stage="policy", findings=(Finding.of(error),)))
            session.log.append("capability", {**call.model_dump(), "before": before, "after": tree})
        return whole


def _registry_now(workshop: Workshop) -> Registry:
    """Read the trusted commit afresh: a revocation may have landed while the model worked."""
    repository = workshop.project.repository
    commit = repository.resolve(workshop.session.options.commit)
    return read_registry(repository, repository.tree_of(commit))


def _recorded(workshop: Workshop, refusal: Refusal) -> Refusal:
    workshop.session.log.append("refusal", refusal)
    return refusal
