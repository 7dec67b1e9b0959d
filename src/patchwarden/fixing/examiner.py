"""Having a worker write tests from the issue and the base. It never sees a patch."""

from collections.abc import Callable
from dataclasses import dataclass

from patchwarden.agent.agent import Agent
from patchwarden.fixing.answer import bare, read_closing
from patchwarden.fixing.brief import AgentTask, Redo, write_brief
from patchwarden.records.exam import Marks
from patchwarden.runs.context import RunContext
from patchwarden.verifier.checks.exam import Exam, Unusable
from patchwarden.verifier.verifier import Verifier

EXAM_FILE = "examiner.diff"

_MOST_MARKS, _MARK_CHARACTERS = 100, 500


@dataclass(frozen=True)
class Examination:
    """What came of asking the examiner."""

    exam: Exam | Unusable
    summary: str = ""
    questions: tuple[str, ...] = ()
    declined: bool = False
    """It chose to write no test."""


def examine(
    run: RunContext,
    verifier: Verifier,
    agent: Agent,
    task: AgentTask,
    kind: str,
    objection: Callable[[Exam], str] = lambda exam: "",
) -> Examination:
    """Ask for tests. The examiner cannot run them, so it hears once what is wrong with them."""
    project = verifier.project

    def ask(number: int, redo: Redo | None) -> tuple[Examination, str | None]:
        own = task.model_copy(
            update={"role": "examiner", "prompt": "", "number": number, "redo": redo}
        )
        result = agent.edit(write_brief(own, project.repository, project.settings))
        run.log.append("examiner", result)
        closing = read_closing(result.summary)
        said = (closing.prose, tuple(map(bare, closing.values("question"))))
        if not result.tree:
            why = "".join(f". {each.message}" for each in result.findings[:1])
            return Examination(Unusable(f"it wrote no test{why}"), *said, declined=not why), None
        reported, beyond, overturns = (
            tuple(value[:_MARK_CHARACTERS] for value in closing.values(verb)[:_MOST_MARKS])
            for verb in ("reported", "beyond", "overturned")
        )
        marks = Marks(reported=reported, beyond=beyond, overturns=overturns)
        exam = verifier.admit_exam(result.tree, task.incident, kind, marks)
        return Examination(exam, *said), result.tree if result.ending == "answered" else None

    first, tree = ask(1, None)
    fault = first.exam.why if isinstance(first.exam, Unusable) else objection(first.exam)
    if not (fault and tree) or project.settings.limits.max_attempts < 2:
        return first
    second, _ = ask(2, Redo(fault=fault, tree=tree if verifier.allows(tree) else None))
    return second if isinstance(second.exam, Exam) else first


def record_exam(run: RunContext, exam: Exam) -> None:
    """Put the tests in the run's folder, with all that a replay needs of them."""
    marks, files = exam.marks.model_dump(mode="json"), {EXAM_FILE: exam.candidate.diff}
    run.log.append("exam", {"tests": len(exam.cases), "marks": marks}, files)
