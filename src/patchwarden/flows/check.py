"""Check anyone's patch: the same policy and proof, with no model."""

from dataclasses import replace
from pathlib import Path

from patchwarden.errors import InvalidInput, Outcome
from patchwarden.flows.outbox import outbox
from patchwarden.flows.project import Project, open_project
from patchwarden.flows.session import Options, Session, conduct
from patchwarden.flows.uncommitted import uncommitted_work
from patchwarden.flows.workshop import apply_policy, derive_candidate, open_workshop
from patchwarden.intake.patch_file import apply_patch, read_patch
from patchwarden.records.finding import Finding, Refusal
from patchwarden.records.result import Result


def check(options: Options, patch: Path | None, head: str | None) -> Result:
    """Check a patch file or a commit, whichever is given."""
    if patch and not head:
        return check_patch(options, patch)
    if head and not patch:
        return check_head(options, head)

    def ask(session: Session) -> Outcome:
        raise InvalidInput("What is to be checked?", "Give either --patch, or --base and --head.")

    return conduct("check", options, ask)


def check_patch(options: Options, patch: Path) -> Result:
    """Check a patch file against `options.commit`."""

    def flow(session: Session) -> Outcome:
        project = open_project(session, with_patch=True)
        repository, base = project.repository, project.base
        tree = base.tree
        try:
            tree = apply_patch(repository, tree, read_patch(patch, project.settings.limits))
        finally:
            # Uncommitted work may also be why the patch is empty, or does not apply.
            if options.commit == "HEAD":
                seen = repository.differences(base.tree, tree)
                session.findings += uncommitted_work(
                    repository, base, project.settings.layout, seen
                )
        return _judge(session, project, tree)

    return conduct("check", options, flow, outbox)


def check_head(options: Options, head: str) -> Result:
    """Check what a commit changes since it left `options.commit`."""

    def flow(session: Session) -> Outcome:
        project = open_project(session, with_patch=True)
        repository = project.repository
        commit = repository.resolve(head)
        if (fork := repository.merge_base(project.base.commit, commit)) is None:
            raise InvalidInput(
                f"{head} and {options.commit} have no commit in common here.",
                "If the clone is shallow, fetch more of their history.",
            )
        if repository.tree_of(fork) != project.base.tree:
            session.findings.append(_merge_not_tested(options.commit, fork))
        layout = project.settings.layout
        session.findings += uncommitted_work(repository, project.base, layout, commit=commit)
        # Policy stays that of the base's tip: a branch cannot choose an older, laxer one.
        base = project.base.model_copy(update={"commit": fork, "tree": repository.tree_of(fork)})
        session.base = base
        return _judge(session, replace(project, base=base), repository.tree_of(commit))

    return conduct("check", options, flow, outbox)


def _merge_not_tested(base: str, fork: str) -> Finding:
    return Finding(
        rule="moved-base",
        severity="note",
        message=f"{base} has moved on since {fork[:12]}, where the change left it. The change was "
        "tested there, and its merge was not tested.",
        remedy=f"To test the merge, rebase on {base} or merge it in, and check again.",
    )


def _judge(session: Session, project: Project, tree: str) -> Outcome:
    session.tree = tree
    allowed = apply_policy(session, project, derive_candidate(session, project, tree))
    if isinstance(allowed, Refusal):
        session.findings += allowed.findings
        return "rejected"
    verdict = open_workshop(session, project).prove(allowed)
    if isinstance(verdict, Refusal):
        session.findings += verdict.findings
        return "rejected"
    session.verified = verdict
    return "verified"
