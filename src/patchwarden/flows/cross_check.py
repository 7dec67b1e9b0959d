"""The examiner, working beside the fixer. Its failure never sinks a run."""

from concurrent.futures import Future

from patchwarden.attempt.agent import Agent
from patchwarden.errors import Cancelled, Halted, OutOfTime, PatchwardenError
from patchwarden.flows.privacy import copied_evidence
from patchwarden.flows.session import explain
from patchwarden.flows.workshop import Workshop, derive_candidate
from patchwarden.policy.judge import judge
from patchwarden.proof.examiner import Exam, no_exam, set_exam, sit_exam, with_finding
from patchwarden.proof.trial import base_with
from patchwarden.records.attempt import Assignment
from patchwarden.records.finding import Finding, Refusal, errors
from patchwarden.records.proof import VerifiedPatch

EXAM_FILE = "examiner.diff"

_PATIENCE_SECONDS = 600
"""How long a proved patch waits for an examiner that is still at work."""


class CrossCheck:
    def __init__(self, workshop: Workshop, exam: Future[Exam | Finding] | None) -> None:
        self._workshop = workshop
        self._exam = exam

    @classmethod
    def start(cls, workshop: Workshop, agent: Agent, fixer: Assignment) -> "CrossCheck":
        # A failing-CI incident already has tests that the fixer did not write.
        if not workshop.project.settings.proof.examiner or workshop.failing:
            return cls(workshop, None)
        assignment = fixer.model_copy(update={"role": "examiner"})
        return cls(workshop, workshop.session.spawn(lambda: _examine(workshop, agent, assignment)))

    def apply(self, verified: VerifiedPatch) -> tuple[VerifiedPatch, bool]:
        """Return the patch as graded, and whether the examiner objects to it."""
        if self._exam is None:
            return verified, False
        try:
            exam = self._exam.result(timeout=_PATIENCE_SECONDS)
            if isinstance(exam, Finding):
                return with_finding(verified, exam), False
            self._workshop.session.scope.report("Running the examiner's tests")
            graded, passed = sit_exam(self._workshop.grounds(), verified, exam)
        except (TimeoutError, OutOfTime):
            return with_finding(verified, no_exam("it ran out of time")), False
        except (Halted, Cancelled):
            raise
        except (PatchwardenError, OSError) as error:
            return with_finding(verified, no_exam(explain(error).message)), False
        return graded, not passed


def exam_from(workshop: Workshop, tree: str) -> Exam | Finding:
    """Take only the tests from a tree, and hold them to the same policy as any patch."""
    session, project = workshop.session, workshop.project
    if not (tests := derive_candidate(session, project, tree).having("test")):
        return no_exam("it wrote no test")
    tree = base_with(project.repository, project.base.tree, tests)
    candidate = derive_candidate(session, project, tree)
    allowed = copied_evidence(session, project, candidate) or judge(
        candidate, project.repository, project.settings
    )
    if isinstance(allowed, Refusal):
        return no_exam(f"policy refuses its tests ({errors(allowed.findings)[0].rule})")
    exam = set_exam(workshop.grounds(), allowed)
    if isinstance(exam, Exam):
        session.log.append("exam", {"tests": len(exam.cases)}, {EXAM_FILE: candidate.diff})
    return exam


def _examine(workshop: Workshop, agent: Agent, assignment: Assignment) -> Exam | Finding:
    proposal = agent.propose(assignment)
    workshop.session.log.append("examiner", proposal)
    return exam_from(workshop, proposal.tree) if proposal.tree else no_exam("it wrote no test")
