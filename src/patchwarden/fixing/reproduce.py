"""From an issue to a test that shows it, or to the reason why there is none."""

from patchwarden.agent.agent import create_agent
from patchwarden.errors import Outcome
from patchwarden.fixing.brief import evidence_cuts, first_task
from patchwarden.fixing.examiner import Examination, examine
from patchwarden.fixing.kept_exams import keep_exam
from patchwarden.issues.load import Intake, load_issue
from patchwarden.project import open_project
from patchwarden.publish.payloads import outbox
from patchwarden.records.exam import Reproduction
from patchwarden.records.finding import Finding
from patchwarden.records.result import Result
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.checks.exam import Exam
from patchwarden.verifier.checks.reproduction import RULE, reproduction_of
from patchwarden.verifier.verifier import Verifier


def reproduce(options: Options, intake: Intake) -> Result:
    """Have the examiner write tests anew, and say what they show on the base."""

    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        incident = load_issue(run, project, intake)
        agent, verifier = create_agent(run, project, incident), Verifier(project, run)
        run.note(evidence_cuts(incident, project.settings))
        verifier.testbeds.warm_up()
        task = first_task(project.base, verifier.testbeds.plan.recipes, incident)
        run.scope.report("The examiner is writing tests")
        work = examine(
            run, verifier, agent, task, "auto", lambda exam: _mismatch(*reproduction_of(exam))
        )
        reproduction, findings = _answer(work, project.base.commit)
        exam = work.exam if isinstance(work.exam, Exam) else None
        record_reproduction(run, reproduction, exam)
        # Tests that fail in some other way would hold every patch to the wrong thing.
        if exam and not _mismatch(reproduction, findings):
            keep_exam(run, project.repository, incident, exam)
        outcome: Outcome = "done" if reproduction.shown else "declined"
        return Conclusion(outcome, findings, summary=work.summary, output={"summary": work.summary})

    return start_run("reproduce", options, flow, outbox)


def record_reproduction(run: RunContext, reproduction: Reproduction, exam: Exam | None) -> None:
    """Record the answer. Only tests that show the bug become a file that a person can apply."""
    files = {reproduction.FILE: exam.candidate.diff} if exam and reproduction.shown else {}
    run.log.append("reproduction", reproduction, files)


def _mismatch(reproduction: Reproduction, findings: tuple[Finding, ...]) -> str:
    return next((f.message for f in findings if f.rule == RULE and not reproduction.shown), "")


def _answer(work: Examination, commit: str) -> tuple[Reproduction, tuple[Finding, ...]]:
    if isinstance(work.exam, Exam):
        reproduction, findings = reproduction_of(work.exam)
        questions = () if reproduction.shown else work.questions
        return reproduction.model_copy(update={"questions": questions}), findings
    if work.declined:
        return Reproduction(answer="unclear", commit=commit, questions=work.questions), ()
    warning = Finding(
        rule=RULE,
        severity="warning",
        message=f"The examiner's work says nothing about the issue: {work.exam.why}",
        remedy="Try again, or add a short program that shows the fault.",
    )
    failed = Reproduction(answer="not-reproduced", commit=commit, questions=work.questions)
    return failed, (warning,)
