"""Prove a finished patch: anyone's, or again that of a recorded run."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from patchwarden.conventions.find import record_conventions
from patchwarden.errors import BrokenRecord, InvalidInput
from patchwarden.fixing.against_issue import AgainstIssue
from patchwarden.fixing.stored_exam import examine_again
from patchwarden.fixing.uncommitted import worktree_tree
from patchwarden.issues.load import Intake
from patchwarden.issues.patch_file import apply_patch, read_patch
from patchwarden.project import Project, open_project, rebased, uncommitted_work
from patchwarden.publish.payloads import outbox
from patchwarden.records.finding import Finding, Refusal
from patchwarden.records.result import Result, RunReport
from patchwarden.runs.chain import StoredRun
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.goals import Goal, goal_for
from patchwarden.verifier.verifier import Verifier

# The tables and limits that have no part in a proof. Any other counts.
_IDLE = (
    *("extends", "agent", "evidence", "github", "approval", "review", "retention_days"),
    *("pull_request", "max_attempts", "max_turns", "budget_seconds", "max_cost", "max_tokens"),
)


def check(
    options: Options,
    patch: Path | None,
    head: str | None,
    worktree: bool = False,
    intake: Intake | None = None,
) -> Result:
    """Check a patch file, a commit or the uncommitted work, and hold it against any issue."""
    given = bool(patch) + bool(head) + worktree

    def ask(run: RunContext) -> Conclusion:
        raise InvalidInput(
            "--patch, --head and --worktree exclude each other."
            if given
            else "What is to be checked?",
            "Give either --patch, or --base and --head, or --worktree.",
        )

    if given != 1:
        return start_run("check", options, ask)

    def flow(run: RunContext) -> Conclusion:
        project = _open(run)
        issue = AgainstIssue.open(run, project, intake, ask_model=True) if intake else None
        if issue:
            issue.require_tests()
        if patch:
            return _check(run, project, _patched(run, project, patch), issue)
        if head:
            return _check_head(run, project, head, issue)
        # The uncommitted work, with any commits that HEAD has made since `options.commit`.
        project = _where_it_left(run, project, "HEAD")
        return _check(run, project, worktree_tree(run, project), issue)

    return start_run("check", options, flow, outbox)


def check_head(
    options: Options,
    head: str,
    intake: Intake | None = None,
    *,
    ask_model: bool = True,
    notes: Iterable[Finding] = (),
) -> Result:
    """Check a commit for an event. With no tests for the issue and no model, a note says so."""

    def flow(run: RunContext) -> Conclusion:
        run.note(notes)
        project = _open(run)
        issue = AgainstIssue.open(run, project, intake, ask_model) if intake else None
        return _check_head(run, project, head, issue)

    return start_run("check", options, flow, outbox)


def _patched(run: RunContext, project: Project, patch: Path) -> str:
    repository, base = project.repository, project.base
    tree = base.tree
    try:
        tree = apply_patch(repository, tree, read_patch(patch, project.settings.limits))
    finally:
        # Uncommitted work may also be why the patch is empty, or does not apply.
        if run.options.commit == "HEAD":
            seen = repository.differences(base.tree, tree)
            run.note(uncommitted_work(repository, base, project.settings.layout, seen))
    return tree


def _check_head(
    run: RunContext, project: Project, head: str, issue: AgainstIssue | None
) -> Conclusion:
    """Check what a commit changes since it left `options.commit`."""
    repository = project.repository
    commit = repository.resolve(head)
    run.note(uncommitted_work(repository, project.base, project.settings.layout, commit=commit))
    return _check(run, _where_it_left(run, project, head), repository.tree_of(commit), issue)


def _check(run: RunContext, project: Project, tree: str, issue: AgainstIssue | None) -> Conclusion:
    verifier = Verifier(project, run)
    conclusion = _verify_tree(verifier, tree, goal_for(run.options.kind))
    if issue and conclusion.verified:
        return issue.judge(verifier, conclusion.verified)
    return conclusion


def _where_it_left(run: RunContext, project: Project, head: str) -> Project:
    """Policy stays that of the base's tip: a branch cannot choose an older, laxer one."""
    repository, base = project.repository, run.options.commit
    if (fork := repository.merge_base(project.base.commit, repository.resolve(head))) is None:
        raise InvalidInput(
            f"{head} and {base} have no commit in common here.",
            "If the clone is shallow, fetch more of their history.",
        )
    if repository.tree_of(fork) != project.base.tree:
        run.note([_merge_not_tested(base, fork)])
    return rebased(run, project, fork)


def _merge_not_tested(base: str, fork: str) -> Finding:
    return Finding(
        rule="moved-base",
        severity="note",
        message=f"{base} has moved on since {fork[:12]}, where the change left it. The change was "
        "tested there, and its merge was not tested.",
        remedy=f"To test the merge, rebase on {base} or merge it in, and check again.",
    )


def _open(run: RunContext, with_patch: bool = True) -> Project:
    """Open the project, with the limits that suit the kind of work."""
    project = open_project(run, with_patch=with_patch)
    limits = goal_for(run.options.kind).leniency.limits(project.settings.limits)
    settings = project.settings.model_copy(update={"limits": limits})
    return replace(project, configuration=replace(project.configuration, settings=settings))


def _verify_tree(
    verifier: Verifier, tree: str, goal: Goal, complete: Callable[[Goal], Goal] = lambda goal: goal
) -> Conclusion:
    """Admit and prove a finished patch. To `complete` the goal may need an engine, so it waits."""
    allowed = verifier.admit(tree, goal.leniency)
    verdict = allowed if isinstance(allowed, Refusal) else verifier.prove(allowed, complete(goal))
    if isinstance(verdict, Refusal):
        return Conclusion("rejected", verdict.findings, rejected_tree=tree)
    assert verifier.run
    record_conventions(verifier.run, verifier.project, verdict.proof.kind)
    return Conclusion("verified", verified=verdict)


def replay(options: Options, stored: StoredRun, report: RunReport) -> Result:
    """Repeat a recorded proof from nothing but the patch.

    Settings come from the repository and the caller, never from the record: a downloaded record
    could otherwise choose the commands that run with a network.
    """
    recorded, incident = report.verified, report.incident
    assert recorded
    goal = goal_for(options.kind, incident)

    def flow(run: RunContext) -> Conclusion:
        project = _open(run, with_patch=False)
        repository, base = project.repository, project.base.tree
        run.note(_differences(stored, project))
        tree = repository.apply(base, stored.read("patch.diff"))
        if tree != recorded.allowed.candidate.tree:
            raise BrokenRecord("patch.diff does not give the recorded tree.", "Do not trust it.")
        verifier = Verifier(project, run, goal.base_may_be_broken, fresh_baseline=True)

        def as_recorded(goal: Goal) -> Goal:
            return goal.on_base(verifier.testbeds, incident, recorded.proof) if incident else goal

        conclusion = _verify_tree(verifier, tree, goal, as_recorded)
        if verified := conclusion.verified:
            verified = examine_again(run, verifier, stored, verified, incident or report.issue)
            return replace(conclusion, verified=verified)
        return conclusion

    return start_run("replay", options, flow)


def _differences(run: StoredRun, project: Project) -> list[Finding]:
    """Say so if the recorded run had probes or a configuration that this one lacks."""
    recorded = next((link.data for link in run.links if link.kind == "configuration"), {})
    settings, now = recorded.get("settings"), project.configuration.public()
    old = settings if isinstance(settings, dict) else {}
    tables = [table for table in old if table not in _IDLE and _differs(old[table], now.get(table))]
    if recorded.get("probes") != [probe.name for probe in project.configuration.probes]:
        tables.append("--probes")
    message = f"The recorded run was configured differently: {', '.join(tables)}."
    remedy = "Pass the same --config and --probes."
    return [Finding(rule="replay", severity="note", message=message, remedy=remedy)] * bool(tables)


def _differs(old: JsonValue, new: JsonValue) -> bool:
    # A setting that the recording release lacked is no difference.
    if isinstance(old, dict) and isinstance(new, dict):
        return any(old[key] != new.get(key) for key in old if key not in _IDLE)
    return old != new
