"""Holding a fixer's edits to what was approved, and completing them by running commands."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from patchwarden.approval.contract import outside
from patchwarden.capabilities.calls import CallRefused, Executor, RolledBack, authorised
from patchwarden.capabilities.registry import read_registry
from patchwarden.errors import UnusablePatch
from patchwarden.fixing.snapshots import Snapshots
from patchwarden.records.approval import FixPlan
from patchwarden.records.capability import PlannedCall
from patchwarden.records.finding import Finding, Refusal
from patchwarden.records.patch import AllowedPatch, Candidate
from patchwarden.runs.context import RunContext
from patchwarden.sandbox.suite_runner import Part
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
        self, run: RunContext, verifier: Verifier, edits: Candidate, snapshots: Sequence[str] = ()
    ) -> AllowedPatch | Refusal:
        """Return the whole patch, with these tests' snapshots, once policy has allowed it."""
        if not self.calls and not snapshots:
            return self.admit_alone(run, verifier, edits)
        # No command runs on edits that policy refuses.
        if edits.changes and isinstance(early := self.admit_alone(run, verifier, edits), Refusal):
            return early
        whole = self._complete(run, verifier, edits.tree) if self.calls else edits
        if snapshots and not isinstance(whole, Refusal):
            whole = self._regenerate(run, verifier, whole.tree, snapshots)
        return whole if isinstance(whole, Refusal) else verifier.admit(whole.tree)

    def admit_alone(
        self, run: RunContext, verifier: Verifier, edits: Candidate
    ) -> AllowedPatch | Refusal:
        """Judge the edits as they are, and run no command."""
        strays = self._strays(change.path for change in edits.changes)
        return _refuse(run, strays) if strays else verifier.admit(edits.tree)

    def _strays(self, paths: Iterable[str]) -> tuple[Finding, ...]:
        plan = self.plan if self.approved else None
        return tuple(outside(plan, paths, calls_ran=False)) if plan else ()

    def _regenerate(
        self, run: RunContext, verifier: Verifier, before: str, tests: Sequence[str]
    ) -> Candidate | Refusal:
        project, testbeds = verifier.project, verifier.testbeds

        def part_for(file: str) -> Part:
            testbed = testbeds.of(testbeds.holding(file)[0])
            return Part(testbed.recipe, testbed.runner.result())

        snapshots = Snapshots(project, part_for)
        run.scope.report("Regenerating the snapshots that the model named")
        try:
            whole = verifier.derive(snapshots.regenerate(before, tests))
        except UnusablePatch as error:
            return _refuse(run, (Finding.of(error),))
        run.log.append("snapshots", {"tests": list(tests), "before": before, "after": whole.tree})
        strays = self._strays(project.repository.differences(before, whole.tree))
        return _refuse(run, strays) if strays else whole

    def _complete(self, run: RunContext, verifier: Verifier, tree: str) -> Candidate | Refusal:
        repository = verifier.project.repository
        executor = Executor(repository, verifier.testbeds.first.runner.result().run_edit)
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
