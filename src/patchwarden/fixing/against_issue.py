"""Holding anyone's proved patch against an issue, by tests that were written without seeing it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from patchwarden.agent.agent import create_agent
from patchwarden.agent.providers import check_model
from patchwarden.errors import InvalidInput, UnusablePatch
from patchwarden.fixing.brief import evidence_cuts, first_task
from patchwarden.fixing.examiner import examine, record_exam
from patchwarden.fixing.kept_exams import keep_exam, kept_exam
from patchwarden.issues.load import Intake, record_issue
from patchwarden.kinds import TESTED_KINDS
from patchwarden.project import Project
from patchwarden.records.exam import WrittenExam
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import VerifiedPatch
from patchwarden.runs.context import Conclusion, RunContext
from patchwarden.verifier.checks.exam import Exam, Unusable
from patchwarden.verifier.checks.examiner import RULE, no_exam, with_findings
from patchwarden.verifier.verifier import Verifier

_REUSED = Finding(
    rule=RULE,
    severity="note",
    message="The examiner's tests were kept from an earlier run on this issue, at no new cost.",
    remedy="`reproduce` writes them anew, and so does an edit to the issue.",
)


@dataclass(frozen=True)
class AgainstIssue:
    """An issue, and the means of testing a patch against it."""

    run: RunContext
    incident: Incident
    kept: WrittenExam | None
    no_model: InvalidInput | None

    @classmethod
    def open(cls, run: RunContext, project: Project, intake: Intake, ask_model: bool) -> Self:
        """Read the issue before the proof, so that a bad file costs no wait."""
        incident, no_model = intake(project, run.scope.secrets), None
        try:
            if not ask_model:
                raise InvalidInput("This check has no model.", "Comment `/patchwarden check`.")
            check_model(project.settings.agent, os.environ)
        except InvalidInput as error:
            no_model = error
        return cls(run, incident, kept_exam(run, project.repository, incident), no_model)

    def require_tests(self) -> None:
        if self.no_model and not self.kept:
            raise self.no_model

    def judge(self, verifier: Verifier, verified: VerifiedPatch) -> Conclusion:
        """Only a proved patch is worth a model's time."""
        # Not before: the patch is public, and may well quote a log that the issue has attached.
        record_issue(self.run, verifier.project, self.incident, "issue")
        exam = self._exam(verifier)
        if isinstance(exam, Unusable):
            verified = with_findings(verified, no_exam(exam.why))
        else:
            record_exam(self.run, exam)
            verified, _ = verifier.cross_check(verified, exam)
        # With neither tests nor a model, nothing could have raised the grade.
        if (self.kept or not self.no_model) and (low := verifier.below_minimum(verified)):
            tree = verified.allowed.candidate.tree
            return Conclusion("rejected", (low, *verified.findings), rejected_tree=tree)
        return Conclusion("verified", verified=verified)

    def _exam(self, verifier: Verifier) -> Exam | Unusable:
        run, project, kind = self.run, verifier.project, self.run.options.kind
        if kind not in (*TESTED_KINDS, "auto"):
            return Unusable(f"work of the kind `{kind}` has no examiner")
        if exam := self._kept(verifier):
            run.note([_REUSED])
            return exam
        if self.no_model:
            why = "those that were kept no longer fit the base" if self.kept else "none are kept"
            help_ = f"{self.no_model.message} {self.no_model.remedy}"
            return Unusable(f"it takes a model to write tests for this issue, and {why}. {help_}")
        run.note(evidence_cuts(self.incident, project.settings))
        run.scope.report("The examiner is writing tests")
        task = first_task(project.base, verifier.testbeds.plan.recipes, self.incident)
        task = task.model_copy(update={"kind": "feature" if kind == "feature" else "fix"})
        new = examine(run, verifier, create_agent(run, project, self.incident), task, kind).exam
        if isinstance(new, Exam):
            keep_exam(run, project.repository, self.incident, new)
        return new

    def _kept(self, verifier: Verifier) -> Exam | None:
        if not self.kept:
            return None
        project, kind = verifier.project, self.run.options.kind
        with suppress(UnusablePatch):
            tree = project.repository.apply(project.base.tree, self.kept.diff.encode())
            exam = verifier.admit_exam(tree, self.incident, kind, self.kept.marks)
            return exam if isinstance(exam, Exam) else None
        return None
