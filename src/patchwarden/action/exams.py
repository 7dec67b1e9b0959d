"""Using and keeping an issue's tests on GitHub. A failure costs only the writing of new ones."""

from pathlib import Path

from patchwarden.action.job import ActionJob
from patchwarden.deliver.flow import read_report
from patchwarden.errors import GitHubError, PatchwardenError
from patchwarden.publish.github_exams import keep_exam, read_exam
from patchwarden.records.exam import WrittenExam
from patchwarden.records.finding import Finding


def kept_for(job: ActionJob, issue: int | None, key: str | None = None) -> WrittenExam | None:
    """Return an issue's tests, if they are for the text that has this key."""
    try:
        exam = read_exam(job.github, issue) if issue and job.inputs.token else None
    except GitHubError as error:
        job.runner.log(f"Going on without the tests that were kept. {error.message}")
        return None
    return exam if exam and key in (None, exam.key) else None


def keep_from(job: ActionJob, issue: int, run: Path, digest: str) -> tuple[Finding, ...]:
    """Keep any tests that a run wrote. The event names the issue, and the record cannot."""
    try:
        exam = read_report(run, digest)[1].exam
    except PatchwardenError:  # Delivery tells of a broken record.
        return ()
    try:
        if exam:
            keep_exam(job.github, issue, exam)
    except GitHubError as error:
        message = f"The examiner's tests were not kept for later checks. {error.message}"
        return (
            Finding(rule="exam-not-kept", severity="warning", message=message, remedy=error.remedy),
        )
    return ()
