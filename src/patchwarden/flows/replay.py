"""Repeat a recorded proof from nothing but the patch.

Settings come from the repository and the caller, never from the record: a downloaded record could
otherwise choose the commands that run with a network.
"""

from pydantic import JsonValue

from patchwarden.errors import BrokenRecord, Outcome
from patchwarden.flows.cross_check import EXAM_FILE, exam_from
from patchwarden.flows.project import Project, open_project
from patchwarden.flows.session import Options, Session, conduct
from patchwarden.flows.workshop import Workshop, apply_policy, derive_candidate, open_workshop
from patchwarden.proof.examiner import Exam, sit_exam
from patchwarden.proof.reproduce import reproduce
from patchwarden.records.chain import StoredRun
from patchwarden.records.finding import Finding, Refusal
from patchwarden.records.incident import Incident
from patchwarden.records.proof import VerifiedPatch
from patchwarden.records.result import Result

# The tables and limits that have no part in a proof. Any other counts.
_IDLE = (
    *("extends", "agent", "evidence", "github", "approval", "review", "retention_days"),
    *("max_attempts", "max_turns", "budget_seconds", "max_cost", "max_tokens"),
)


def replay(
    options: Options, run: StoredRun, recorded: VerifiedPatch, incident: Incident | None
) -> Result:
    failing_ci = incident if incident and incident.kind == "ci" else None

    def flow(session: Session) -> Outcome:
        project = open_project(session)
        session.findings += _differences(run, project)
        session.tree = project.repository.apply(project.base.tree, run.read("patch.diff"))
        if session.tree != recorded.allowed.candidate.tree:
            raise BrokenRecord("patch.diff does not give the recorded tree.", "Do not trust it.")
        verdict = apply_policy(session, project, derive_candidate(session, project, session.tree))
        if isinstance(verdict, Refusal):
            session.findings += verdict.findings
            return "rejected"
        workshop = open_workshop(session, project, may_be_broken=bool(failing_ci), fresh=True)
        if failing_ci:
            workshop = _with_recorded_red(workshop, failing_ci, recorded)
        proved = workshop.prove(verdict)
        if isinstance(proved, Refusal):
            session.findings += proved.findings
            return "rejected"
        session.verified = _cross_checked(workshop, run, proved)
        return "verified"

    return conduct("replay", options, flow)


def _differences(run: StoredRun, project: Project) -> list[Finding]:
    """Say so if the recorded run had probes or a configuration that this one lacks."""
    recorded = next((link.data for link in run.links if link.kind == "configuration"), {})
    settings, now = recorded.get("settings"), project.configuration.public()
    old = settings if isinstance(settings, dict) else {}
    tables = [table for table in old if table not in _IDLE and _differs(old[table], now.get(table))]
    if recorded.get("probes") != [probe.name for probe in project.configuration.probes]:
        tables.append("--probes")
    message = f"The recorded run was configured differently: {', '.join(tables)}."
    remedy = "Pass the same --config and --probes."
    return [Finding(rule="replay", severity="note", message=message, remedy=remedy)] * bool(tables)


def _differs(old: JsonValue, new: JsonValue) -> bool:
    # A setting that the recording release lacked is no difference.
    if isinstance(old, dict) and isinstance(new, dict):
        return any(old[key] != new.get(key) for key in old if key not in _IDLE)
    return old != new


def _with_recorded_red(workshop: Workshop, incident: Incident, recorded: VerifiedPatch) -> Workshop:
    grounds, project = workshop.grounds(), workshop.project
    reruns = project.settings.proof.reruns
    failing = reproduce(grounds.bench, project.base, grounds.baseline(), incident, reruns)
    # The log that narrowed them down is not kept, but its effect is.
    claimed = {name for test in recorded.proof.red for name in (test.id, test.file)}
    return workshop.with_failing(tuple(t for t in failing if t.id in claimed) or failing)


def _cross_checked(workshop: Workshop, run: StoredRun, proved: VerifiedPatch) -> VerifiedPatch:
    if EXAM_FILE not in run.files:
        return proved
    project = workshop.project
    exam = exam_from(workshop, project.repository.apply(project.base.tree, run.read(EXAM_FILE)))
    return sit_exam(workshop.grounds(), proved, exam)[0] if isinstance(exam, Exam) else proved
