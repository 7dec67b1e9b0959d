"""What a step leaves on the job's page, and for the steps after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from patchwarden.action.runner import Runner, quoted
from patchwarden.errors import EXIT_CODES, Outcome, PatchwardenError

_ANNOTATIONS = 30
"""The runner shows ten of each level for a step."""


class Annotation(NamedTuple):
    severity: str
    rule: str
    text: str
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Report:
    """How one trigger ended."""

    outcome: Outcome
    summary: str
    """Markdown."""
    annotations: tuple[Annotation, ...] = ()
    grade: str = ""
    pull_request_url: str = ""
    run: str = ""
    record_digest: str = ""
    ticket: str = ""
    subject: str = ""
    """Names the issue or pull request, for a concurrency group."""

    @classmethod
    def of(cls, ending: PatchwardenError) -> Self:
        severity = "note" if ending.outcome == "skipped" else "error"
        summary = f"## Patchwarden: {ending.outcome}\n\n{quoted(str(ending))}"
        return cls(ending.outcome, summary, (Annotation(severity, ending.rule, str(ending)),))


def publish(reports: Sequence[Report], runner: Runner) -> int:
    """Show every report. The outputs and the exit code are those of the worst."""
    worst = max(reports, key=lambda r: (EXIT_CODES[r.outcome], r.outcome != "skipped"))
    for report in reports:
        for annotation in report.annotations[:_ANNOTATIONS]:
            runner.annotate(*annotation)
    runner.log(worst.outcome)
    try:
        runner.output(
            {
                "outcome": worst.outcome,
                "grade": worst.grade,
                "pull-request-url": worst.pull_request_url,
                "run": worst.run,
                "record-digest": worst.record_digest,
                "records": "\n".join(report.run for report in reports if report.run),
                "ticket": worst.ticket,
                "subject": worst.subject,
            }
        )
        runner.summarise("\n\n".join(report.summary for report in reports))
    except PatchwardenError as error:
        runner.annotate("error", error.rule, str(error))
        return EXIT_CODES[error.outcome]
    return EXIT_CODES[worst.outcome]
