"""Check anyone's patch: the same policy and proof, with no model."""

from dataclasses import replace
from pathlib import Path

from patchwarden.errors import InvalidInput, Outcome
from patchwarden.flows.outbox import outbox
from patchwarden.flows.project import Project, open_project
from patchwarden.flows.session import Options, Session, conduct
from patchwarden.flows.workshop import apply_policy, derive_candidate, open_workshop
from patchwarden.intake.patch_file import apply_patch, read_patch
from patchwarden.records.finding import Refusal
from patchwarden.records.result import Result


def check_patch(options: Options, patch: Path) -> Result:
    """Check a patch file against `options.commit`."""

    def flow(session: Session) -> Outcome:
        project = open_project(session)
        content = read_patch(patch, project.settings.limits)
        return _judge(session, project, apply_patch(project.repository, project.base.tree, content))

    return conduct("check", options, flow, outbox)


def check_head(options: Options, head: str) -> Result:
    """Check what a commit changes since it left `options.commit`."""

    def flow(session: Session) -> Outcome:
        project = open_project(session)
        repository = project.repository
        commit = repository.resolve(head)
        if (fork := repository.merge_base(project.base.commit, commit)) is None:
            raise InvalidInput(
                f"{head} and {options.commit} have no commit in common here.",
                "If the clone is shallow, fetch more of their history.",
            )
        # Policy stays that of the base's tip: a branch cannot choose an older, laxer one.
        base = project.base.model_copy(update={"commit": fork, "tree": repository.tree_of(fork)})
        session.base = base
        return _judge(session, replace(project, base=base), repository.tree_of(commit))

    return conduct("check", options, flow, outbox)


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
