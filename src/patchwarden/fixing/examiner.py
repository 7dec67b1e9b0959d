"""The examiner, working beside the fixer. Its failure never sinks a run."""

from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Self

from patchwarden.agent.agent import Agent
from patchwarden.errors import Cancelled, Halted, OutOfTime, PatchwardenError
from patchwarden.fixing.answer import read_closing
from patchwarden.fixing.brief import AgentTask, write_brief
from patchwarden.records.finding import Finding
from patchwarden.records.patch import VerifiedPatch
from patchwarden.runs.context import RunContext
from patchwarden.runs.lifecycle import explain
from patchwarden.verifier.checks.examiner import Exam, foreseen, no_exam, with_finding
from patchwarden.verifier.checks.new_names import feature_text
from patchwarden.verifier.goals import Goal
from patchwarden.verifier.verifier import Verifier

_PATIENCE_SECONDS = 600
"""How long a proved patch waits for an examiner that is still at work."""


@dataclass(frozen=True)
class CrossCheck:
    """The examiner's tests, which may still be in the making."""

    run: RunContext
    verifier: Verifier
    exam: Future[Exam | Finding] | None

    @classmethod
    def start(
        cls, run: RunContext, verifier: Verifier, goal: Goal, agent: Agent, fixer: AgentTask
    ) -> Self:
        project = verifier.project

        def examine() -> Exam | Finding:
            task = fixer.model_copy(update={"role": "examiner", "prompt": ""})
            result = agent.edit(write_brief(task, project.repository, project.settings))
            run.log.append("examiner", result)
            if not result.tree:
                return no_exam("it wrote no test")
            exam = verifier.admit_exam(result.tree, feature_text(task.kind, task.incident))
            named = read_closing(result.summary).values("overturned")
            return replace(exam, overturns=named) if isinstance(exam, Exam) else exam

        wanted = goal.examined and project.settings.proof.examiner
        return cls(run, verifier, run.spawn(examine) if wanted else None)

    def apply(self, verified: VerifiedPatch) -> tuple[VerifiedPatch, tuple[Finding, ...]]:
        """Return the patch as graded, and what the fixer may hear of the examiner's objections."""
        if self.exam is None:
            return verified, ()
        try:
            exam = self.exam.result(timeout=_PATIENCE_SECONDS)
            if isinstance(exam, Finding):
                return with_finding(verified, exam), ()
            self.run.scope.report("Running the examiner's tests")
            if verified.proof.overturned:
                # With the ids too, since privacy may reword what a model wrote.
                named, ids = exam.overturns, sorted(foreseen(verified, exam.overturns))
                self.run.log.append("foresight", {"named": [*named], "foreseen": [*ids]})
            return self.verifier.cross_check(verified, exam)
        except (TimeoutError, OutOfTime):
            return with_finding(verified, no_exam("it ran out of time")), ()
        except (Halted, Cancelled):
            raise
        except (PatchwardenError, OSError) as error:
            return with_finding(verified, no_exam(explain(error).message)), ()
