"""A review in the terms of a run's result."""

from collections import Counter
from collections.abc import Iterator

from patchwarden.records.base import Record
from patchwarden.records.finding import Finding
from patchwarden.records.review import Plan, Review


class PlanCounts(Record):
    """How far a review has come."""

    tasks: int
    tasks_done: int
    files_skipped: int
    estimated_tokens: int


def counts_of(plan: Plan) -> PlanCounts:
    return PlanCounts(
        tasks=len(plan.tasks),
        tasks_done=len(plan.tasks) - len(plan.unfinished),
        files_skipped=len(plan.skipped),
        estimated_tokens=sum(task.estimated_tokens for task in plan.tasks),
    )


def findings_of(review: Review) -> Iterator[Finding]:
    """None is an error: a review refuses nothing."""
    for note, count in Counter(task.note for task in review.plan.unfinished).items():
        yield Finding(
            rule="not-reviewed",
            severity="warning",
            message=f"Not done: {count:,} of {len(review.plan.tasks):,} tasks. {note}",
            remedy="Review again to go on: what is done is not paid for twice.",
        )
    for found in review.findings[: review.max_findings]:
        point = found.points[0]
        yield Finding(
            rule=f"review-{point.review_type.replace('_', '-')}",
            severity="note" if found.severity == "low" else "warning",
            message=f"{found.severity.capitalize()}: {point.message}",
            path=found.path,
            line=found.line if found.side == "RIGHT" else None,
        )
    if review.discarded:
        message = f"Discarded, as the file, line or quote is not there: {review.discarded:,}."
        yield Finding(rule="discarded-findings", severity="note", message=message)
