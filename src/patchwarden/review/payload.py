"""A review and its status comment, each a pure function of what the run found."""

from collections import Counter, defaultdict

from patchwarden.publish import markdown
from patchwarden.publish.payloads import render
from patchwarden.records.result import RunReport
from patchwarden.records.review import InlineComment, Plan, Review, ReviewFinding, ReviewPayload

REVIEW_MARKER = "<!-- patchwarden:findings "
"""How each of our reviews begins. The marks of what it posts follow."""
_COMMENT_MARKER = "<!-- patchwarden:finding -->"
_LONGEST_MESSAGE = 1500
_NOT_RUN = "The model suggests this for {lines}. It has not been run."


def review_payload(review: Review, report: RunReport, *, inline: bool = True) -> ReviewPayload:
    """Without `inline`, every finding is in the summary."""
    shown, held = review.findings[: review.max_findings], review.findings[review.max_findings :]
    placed = [found for found in shown if inline and found.in_diff]
    summary = render(
        "review.md.j2",
        report,
        __package__,
        marker=f"{REVIEW_MARKER}{''.join(mark for found in shown for mark in found.marks)} -->",
        shown=shown,
        others=[found for found in shown if found not in placed],
        held=Counter(found.severity for found in held),
        **_coverage(review),
    )
    return ReviewPayload(
        commit_id=review.plan.head, body=summary, comments=tuple(map(_comment, placed))
    )


def review_status(review: Review, report: RunReport) -> str:
    """Say where the review stands, for the one comment that every push rewrites."""
    shown = review.findings[: review.max_findings]
    return render("review-status.md.j2", report, __package__, shown=shown, **_coverage(review))


def _comment(found: ReviewFinding) -> InlineComment:
    points = (
        f"**{point.severity.capitalize()}** ({point.review_type.replace('_', ' ')})\n\n"
        + markdown.quote(markdown.fit(point.message, _LONGEST_MESSAGE))
        for point in found.points
    )
    comment = InlineComment(path=found.path, line=found.line, side=found.side, body="")
    parts = [_COMMENT_MARKER, *points]
    if change := found.suggestion:
        # Fenced here and not before, since delivery does not trust the record.
        button = markdown.suggestion(change.text) if change.one_click else None
        parts += [_NOT_RUN.format(lines=change.lines), button or markdown.block(change.text)]
        if button:
            # GitHub refuses a range that starts where it ends.
            start = {"start_line": change.start_line, "start_side": "RIGHT"}
            place = {"line": change.line, "side": "RIGHT"}
            comment = comment.model_copy(
                update=place | start if change.start_line < change.line else place
            )
    return comment.model_copy(update={"body": "\n\n".join(parts)})


def _coverage(review: Review) -> dict[str, object]:
    plan = review.plan
    planned = {task.file_path for task in plan.tasks}
    return {
        "review": review,
        "files": len(planned) + len(plan.skipped),
        "reviewed": len(planned - {task.file_path for task in plan.unfinished}),
        "gaps": _gaps(plan),
    }


def _gaps(plan: Plan) -> list[tuple[str, list[str]]]:
    """Return the files that were not reviewed, by reason: first those that should have been."""
    gaps: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for task in plan.unfinished:
        gaps[task.note][task.file_path] = None
    for file in plan.skipped:
        gaps[f"Skipped: {file.reason}."][file.file_path] = None
    return [(why, list(files)) for why, files in gaps.items()]
