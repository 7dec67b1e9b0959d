"""From two commits to a review that only comments. Nothing is run, so no container is needed."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from patchwarden.agent.prompts import scale_for
from patchwarden.agent.providers import context_tokens
from patchwarden.conventions.files import Files
from patchwarden.conventions.guidance import guidance
from patchwarden.errors import PatchwardenError
from patchwarden.project import Project, check_size, open_project
from patchwarden.records.base import R, indented
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Base
from patchwarden.records.result import Result, RunReport
from patchwarden.records.review import Plan, PlannedTask, Review, TaskResult
from patchwarden.review.changes import PullRequestDiff, merge_base
from patchwarden.review.findings import FindingChecker, PlanCounts, counts_of, findings_of, merged
from patchwarden.review.payload import review_payload
from patchwarden.review.plan import ReviewPlanner, refined
from patchwarden.review.reviewer import Reviewer, Unanswered
from patchwarden.review.schedule import (
    BUDGET_SPENT,
    FINISHED,
    Done,
    ReviewProgress,
    Schedule,
    recall,
)
from patchwarden.review.skips import withheld
from patchwarden.review.suggestions import SuggestionChecker
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.runs.store import redacted

PLAN = "plan.json"
PAYLOAD = "outbox/review.json"


def review(
    options: Options,
    head: str,
    *,
    plan_only: bool = False,
    delivered: Collection[str] = (),
    notes: Collection[Finding] = (),
) -> Result:
    """Review `head` against `options.commit`, leaving out the tasks with a key in `delivered`."""
    ended: Review | None = None

    def flow(run: RunContext) -> Conclusion:
        nonlocal ended
        run.note(notes)
        planned = _Run.planned(run, open_project(run), head)
        if plan_only:
            return Conclusion("done")
        ended, stop = planned.carry_out({key: TaskResult(key=key) for key in delivered})
        if stop and not isinstance(stop, BUDGET_SPENT):
            raise stop
        return Conclusion("done")

    def outbox(report: RunReport) -> dict[str, bytes]:
        return {PAYLOAD: indented(review_payload(ended, report))} if ended else {}

    return start_run(
        "review", options, flow, outbox, lambda log: dict(log.last("plan", PlanCounts) or {})
    )


@dataclass(frozen=True)
class _Run:
    run: RunContext
    project: Project
    comparison: PullRequestDiff
    hidden: tuple[str, ...]
    plan: Plan

    @classmethod
    def planned(cls, run: RunContext, project: Project, head_name: str) -> "_Run":
        repository, base = project.repository, project.base
        head = repository.resolve(head_name)
        fork = merge_base(repository, base.commit, head, os.environ)
        comparison = PullRequestDiff(repository, repository.tree_of(fork), repository.tree_of(head))
        check_size(repository, comparison.new_tree, project.settings)
        hidden = withheld(comparison, base.tree, base.hidden)
        tasks, skipped = ReviewPlanner(comparison, base.tree, project.settings, hidden).plan()
        plan = Plan(base=base.commit, merge_base=fork, head=head, tasks=tasks, skipped=skipped)
        planned = cls(run, project, comparison, tuple(hidden), plan)
        planned._save(plan)
        return planned

    def carry_out(self, delivered: Done) -> tuple[Review, PatchwardenError | None]:
        """Return what was found, and what stopped the work, if anything did."""
        run, reviewer = self.run, self._reviewer()
        earlier = {**recall(run.log.folder.parent), **delivered}
        advice = self._advice(reviewer, earlier)
        tasks = refined(self.plan.tasks, advice.wishes) if advice else self.plan.tasks
        progress = ReviewProgress(
            self.plan.model_copy(update={"tasks": tasks}), reviewer.key, earlier
        )
        self._save(progress.plan)
        numbers = {task.id: number for number, task in enumerate(tasks, 1)}
        stop = Schedule(
            work=lambda task: reviewer.review(task, numbers[task.id]),
            spawn=run.spawn,
            parallel=self.project.settings.review.parallel,
            on_end=partial(self._keep, progress),
            cancel=run.scope.deadline.cancel,
        ).run(progress.plan.unfinished)
        if stop:
            progress.stop(stop)
            self._save(progress.plan)
        return self._conclude(progress, advice), stop

    def _reviewer(self) -> Reviewer:
        from patchwarden.agent.agent import create_agent  # A plan alone needs no agent.

        project, base = self.project, self.project.base
        return Reviewer(
            comparison=self.comparison,
            ask=create_agent(self.run, project).ask,
            settings=project.settings.agent,
            secrets=self.run.scope.secrets,
            hidden=self.hidden,
            conventions=guidance(Files(project.repository, base.tree, base.hidden)),
            scale=scale_for(context_tokens(project.settings.agent)),
        )

    def _advice(self, reviewer: Reviewer, earlier: Done) -> TaskResult | None:
        tasks = self.plan.tasks
        if not (self.project.settings.review.refine and tasks):
            return None
        if known := earlier.get(reviewer.refinement_key(tasks)):
            return known
        self.run.scope.report("The model is refining the plan")
        try:
            advice = reviewer.refine(tasks)
        except (Unanswered, *BUDGET_SPENT) as error:
            message = f"The plan stays as the rules made it. {error.message}"
            self.run.note([Finding(rule=error.rule, severity="note", message=message)])
            return None
        self.run.log.append(FINISHED, advice)
        return advice

    def _keep(
        self, progress: ReviewProgress, task: PlannedTask, ending: TaskResult | PatchwardenError
    ) -> None:
        if is_done := isinstance(ending, TaskResult):
            self.run.log.append(FINISHED, ending)
        progress.end(task, ending)
        self._save(progress.plan)
        verb = "Reviewed" if is_done else "Could not review"
        self.run.scope.report(f"{verb} {task.file_path} for {task.review_type}")

    def _conclude(self, progress: ReviewProgress, advice: TaskResult | None) -> Review:
        plan, answered = progress.plan, progress.answered()
        unread = [file.file_path for file in plan.skipped]
        project, comparison = self.project, self.comparison
        head = Base(commit=plan.head, tree=comparison.new_tree, branch="", hidden=self.hidden)
        suggestions = SuggestionChecker(comparison, head, project.settings, self.run.scope.secrets)
        checker = FindingChecker(suggestions, unread)
        checked = [
            checker.check(claim, task, answer.key)
            for task, answer in answered
            for claim in answer.claims
        ]
        # The next job learns only that the plan was refined, not how. So that waits for the end.
        refinement = [advice.key] if advice and not plan.unfinished else []
        ended = self._redacted(
            Review(
                plan=plan,
                findings=merged(filter(None, checked)),
                discarded=checked.count(None),
                withheld=tuple(checker.withheld),
                done=(*refinement, *(answer.key for _, answer in answered)),
                max_findings=self.project.settings.review.max_findings,
            )
        )
        self.run.log.append("review", ended)
        self.run.note(findings_of(ended))
        return ended

    def _save(self, plan: Plan) -> None:
        self.run.log.append("plan", counts_of(plan), {PLAN: indented(self._redacted(plan))})

    def _redacted(self, record: R) -> R:
        plain = redacted(record.model_dump(mode="json"), self.run.scope.secrets)
        return record.model_validate(plain)
