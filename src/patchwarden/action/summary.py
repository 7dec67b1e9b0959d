"""The job page's account of a run: what was sent, or what would have been."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from patchwarden.action.report import Annotation, Report
from patchwarden.action.runner import quoted
from patchwarden.deliver.flow import read_report
from patchwarden.publish import markdown, payloads
from patchwarden.records.delivery import Delivery
from patchwarden.records.finding import Finding
from patchwarden.records.result import Result
from patchwarden.review.deliver import is_review, preview

_DIFF_CHARACTERS = 100_000


def of_work(result: Result, will_be_sent: bool) -> Report:
    step = Report(
        outcome=result.outcome,
        summary=f"## Patchwarden: {result.outcome}",
        annotations=_annotations(result.findings, failed=result.exit_code != 0),
        grade=result.grade or "",
    )
    if result.run is None:
        return _with(step, *(quoted(f"{f.message} {f.remedy}") for f in result.findings))
    run, report = read_report(Path(result.run))
    step = replace(step, run=result.run, record_digest=run.sealed_head or "")
    if not will_be_sent:
        step = _with(step, "Nothing was sent to GitHub. This is what would have been.")
    if is_review(run):
        return _with(step, "### Review", preview(run, report))
    if report.verified and report.incident:
        pull = payloads.pull_request(report)
        diff = markdown.fit(run.read("patch.diff").decode(errors="replace"), _DIFF_CHARACTERS)
        step = _with(
            step,
            f"### Draft pull request: {markdown.inline(pull.title)}",
            f"From {markdown.code(pull.head)} into {markdown.code(pull.base)}.",
            pull.body,
            "### Patch",
            markdown.block(diff, "diff"),
        )
        if will_be_sent:
            return step
    return _with(step, "### Comment", payloads.comment(report).body)


def of_delivery(delivery: Delivery, work: Report | None) -> Report:
    """Say how it ended, and then what the work's step says, if the same job did the work."""
    before = work or Report(delivery.outcome, "")
    url = delivery.pull_request_url or ""
    step = replace(
        before,
        outcome=delivery.outcome,
        summary=f"## Patchwarden: {delivery.outcome}",
        grade=delivery.grade or before.grade,
        pull_request_url=url,
        annotations=(*_annotations(delivery.findings, failed=True), *before.annotations),
    )
    said = [quoted(f"{finding.message} {finding.remedy}") for finding in delivery.findings]
    if url:
        said.insert(0, f"The draft pull request is <{url}>.")
    _, _, below_heading = before.summary.partition("\n\n")
    return _with(step, *said, below_heading)


def _with(step: Report, *parts: str) -> Report:
    return replace(step, summary="\n\n".join((step.summary, *parts)))


def _annotations(findings: Iterable[Finding], failed: bool) -> tuple[Annotation, ...]:
    return tuple(
        Annotation(
            # A skipped run gives its reason as an error, but the job is green.
            "note" if found.severity == "error" and not failed else found.severity,
            found.rule,
            f"{found.message} {found.remedy}".strip(),
            found.path,
            found.line,
        )
        for found in findings
    )
