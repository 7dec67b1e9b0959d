"""Repeat a recorded proof from nothing but the patch.

Settings come from the repository and the caller, never from the record: a downloaded record could
otherwise choose the commands that run with a network.
"""

from dataclasses import replace

from pydantic import JsonValue

from patchwarden.errors import BrokenRecord
from patchwarden.fixing.check import verify_tree
from patchwarden.project import Project, open_project
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import VerifiedPatch
from patchwarden.records.result import Result
from patchwarden.runs.chain import StoredRun
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.checks.examiner import Exam
from patchwarden.verifier.goals import Goal, goal_for
from patchwarden.verifier.verifier import EXAM_FILE, Verifier

# The tables and limits that have no part in a proof. Any other counts.
_IDLE = (
    *("extends", "agent", "evidence", "github", "approval", "review", "retention_days"),
    *("max_attempts", "max_turns", "budget_seconds", "max_cost", "max_tokens"),
)


def replay(
    options: Options, stored: StoredRun, recorded: VerifiedPatch, incident: Incident | None
) -> Result:
    goal = goal_for(incident)

    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        repository, base = project.repository, project.base.tree
        run.note(_differences(stored, project))
        tree = repository.apply(base, stored.read("patch.diff"))
        if tree != recorded.allowed.candidate.tree:
            raise BrokenRecord("patch.diff does not give the recorded tree.", "Do not trust it.")
        verifier = Verifier(project, run, goal.base_may_be_broken, fresh_baseline=True)

        def as_recorded() -> Goal:
            return goal.on_base(verifier.testbed, incident, recorded.proof) if incident else goal

        conclusion = verify_tree(verifier, tree, as_recorded)
        if conclusion.verified and EXAM_FILE in stored.files:
            exam = verifier.admit_exam(repository.apply(base, stored.read(EXAM_FILE)))
            if isinstance(exam, Exam):
                graded, _ = verifier.cross_check(conclusion.verified, exam)
                return replace(conclusion, verified=graded)
        return conclusion

    return start_run("replay", options, flow)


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
