"""The diagnosis before a fix, where approval is required or capabilities are on offer."""

from dataclasses import dataclass, replace
from typing import Self

from patchwarden.agent.agent import Agent
from patchwarden.approval.ledger import Ledger
from patchwarden.approval.local_ledger import LocalLedger
from patchwarden.approval.proposals import PATHS_BIND, make_proposal, untestable
from patchwarden.approval.spoofing import spoofing_warnings
from patchwarden.capabilities.briefs import offer
from patchwarden.capabilities.calls import call_faults, plan_calls
from patchwarden.capabilities.registry import Registry, read_registry
from patchwarden.diagnose.flow import inquire, require_diagnosis
from patchwarden.diagnose.inquiry import Verdict
from patchwarden.errors import Skipped
from patchwarden.project import Project
from patchwarden.records.approval import PROPOSAL_FILE, FixPlan
from patchwarden.records.base import canonical, digest
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.runs.context import Conclusion, RunContext
from patchwarden.sandbox.plan import plan as plan_environment

_UNDIAGNOSED = Finding(
    rule="no-capability",
    severity="note",
    message="The model gave no diagnosis that passed the checks, so no capability was called.",
)


@dataclass(frozen=True)
class Planner:
    run: RunContext
    project: Project
    agent: Agent
    incident: Incident
    registry: Registry
    ledger: Ledger | None

    @classmethod
    def of(
        cls,
        run: RunContext,
        project: Project,
        agent: Agent,
        incident: Incident,
        ledger: Ledger | None,
    ) -> Self:
        registry = read_registry(project.repository, project.base.tree)
        run.note(registry.findings)
        return cls(run, project, agent, incident, registry, ledger)

    def ask_first(self) -> Conclusion:
        """Diagnose and propose, where nothing may be written without approval."""
        if not self._can_be_approved:
            raise Skipped(
                "Approval is required here, and only the fix of an issue can be given one.",
                "Ask for it on an issue, with `/patchwarden fix TEXT`.",
            )
        project = self.project
        # Raises if there are no tests to run, before anyone is asked for anything.
        plan_environment(project.repository, project.base, project.settings)
        diagnosis = require_diagnosis(self.run, self._inquire())
        if not diagnosis.action.changes_files:
            return Conclusion(
                "declined", summary=f"{diagnosis.cause}\n\n{diagnosis.action.summary}"
            )
        return self.propose(self._plan_of(diagnosis))

    def consult(self) -> FixPlan | None:
        """Learn whether a capability is called for. A fix can do without the answer."""
        if not self._offered.active:
            return None
        if (verdict := self._inquire()).diagnosis is None:
            self.run.note([_UNDIAGNOSED])
            return None
        diagnosis = require_diagnosis(self.run, verdict)
        return self._plan_of(diagnosis) if diagnosis.action.changes_files else None

    def needs_approval(self, plan: FixPlan) -> bool:
        called = (self.registry.entries[planned.call.id].capability for planned in plan.calls)
        return any(capability.approval_policy == "each-use" for capability in called)

    def propose(self, plan: FixPlan) -> Conclusion:
        run, project = self.run, self.project
        ledger = self.ledger or LocalLedger(run.options.repo)
        proposal = make_proposal(
            run=run.log.folder.name,
            incident=self.incident,
            base=project.base,
            plan=plan,
            configuration=project.configuration,
            origin=ledger.origin,
            secrets=run.scope.secrets,
        )
        ledger.offer(proposal)
        arguments = (argument for planned in plan.calls for argument in planned.command)
        run.note(spoofing_warnings(proposal, (*plan.paths, *arguments)))
        name = digest(proposal)
        run.log.append("offer", {"digest": name}, {PROPOSAL_FILE: canonical(proposal)})
        run.log.append("request", proposal)
        return Conclusion("awaiting_approval", output={"digest": name, "proposal": proposal})

    @property
    def _can_be_approved(self) -> bool:
        """A revision and a failed run have no issue on which a proposal could be decided."""
        return self.incident.kind == "issue" and self.incident.revision is None

    @property
    def _offered(self) -> Registry:
        usable = {
            name: entry
            for name, entry in self.registry.entries.items()
            if self._can_be_approved or entry.capability.approval_policy != "each-use"
        }
        return replace(self.registry, entries=usable)

    def _inquire(self) -> Verdict:
        return inquire(
            self.run,
            self.project,
            self.agent,
            self.incident,
            extra_prompt=f"{PATHS_BIND}\n\n{offer(self._offered.active)}".strip(),
            extra_checks=(self._faults,),
        )

    def _faults(self, diagnosis: Diagnosis) -> list[Finding]:
        project = self.project
        if faults := [
            *call_faults(self._offered, project.repository, project.base.tree, diagnosis)
        ]:
            return faults
        binds = project.settings.approval.required or self.needs_approval(self._plan_of(diagnosis))
        return [*untestable(diagnosis, project.settings.layout)] if binds else []

    def _plan_of(self, diagnosis: Diagnosis) -> FixPlan:
        project = self.project
        return FixPlan(
            cause=diagnosis.cause,
            summary=diagnosis.action.summary,
            located_in=tuple(dict.fromkeys(place.path for place in diagnosis.locations)),
            paths=diagnosis.action.paths,
            calls=plan_calls(self._offered, project.repository, project.base.tree, diagnosis),
        )
