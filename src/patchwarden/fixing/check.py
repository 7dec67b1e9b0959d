"""Check anyone's patch: the same policy and proof, with no model."""

from collections.abc import Callable
from pathlib import Path

from patchwarden.errors import InvalidInput
from patchwarden.issues.patch_file import apply_patch, read_patch
from patchwarden.project import open_project, rebased, uncommitted_work
from patchwarden.publish.payloads import outbox
from patchwarden.records.finding import Finding, Refusal
from patchwarden.records.result import Result
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.goals import BugFix, Goal
from patchwarden.verifier.verifier import Verifier


def check(options: Options, patch: Path | None, head: str | None) -> Result:
    """Check a patch file or a commit, whichever is given."""
    if patch and not head:
        return check_patch(options, patch)
    if head and not patch:
        return check_head(options, head)

    def ask(run: RunContext) -> Conclusion:
        raise InvalidInput("What is to be checked?", "Give either --patch, or --base and --head.")

    return start_run("check", options, ask)


def check_patch(options: Options, patch: Path) -> Result:
    """Check a patch file against `options.commit`."""

    def flow(run: RunContext) -> Conclusion:
        project = open_project(run, with_patch=True)
        repository, base = project.repository, project.base
        tree = base.tree
        try:
            tree = apply_patch(repository, tree, read_patch(patch, project.settings.limits))
        finally:
            # Uncommitted work may also be why the patch is empty, or does not apply.
            if options.commit == "HEAD":
                seen = repository.differences(base.tree, tree)
                run.note(uncommitted_work(repository, base, project.settings.layout, seen))
        return verify_tree(Verifier(project, run), tree, BugFix)

    return start_run("check", options, flow, outbox)


def check_head(options: Options, head: str) -> Result:
    """Check what a commit changes since it left `options.commit`."""

    def flow(run: RunContext) -> Conclusion:
        project = open_project(run, with_patch=True)
        repository = project.repository
        commit = repository.resolve(head)
        if (fork := repository.merge_base(project.base.commit, commit)) is None:
            raise InvalidInput(
                f"{head} and {options.commit} have no commit in common here.",
                "If the clone is shallow, fetch more of their history.",
            )
        if repository.tree_of(fork) != project.base.tree:
            run.note([_merge_not_tested(options.commit, fork)])
        layout = project.settings.layout
        run.note(uncommitted_work(repository, project.base, layout, commit=commit))
        # Policy stays that of the base's tip: a branch cannot choose an older, laxer one.
        verifier = Verifier(rebased(run, project, fork), run)
        return verify_tree(verifier, repository.tree_of(commit), BugFix)

    return start_run("check", options, flow, outbox)


def _merge_not_tested(base: str, fork: str) -> Finding:
    return Finding(
        rule="moved-base",
        severity="note",
        message=f"{base} has moved on since {fork[:12]}, where the change left it. The change was "
        "tested there, and its merge was not tested.",
        remedy=f"To test the merge, rebase on {base} or merge it in, and check again.",
    )


def verify_tree(verifier: Verifier, tree: str, goal: Callable[[], Goal]) -> Conclusion:
    """Admit and prove someone's finished patch. The goal may need an engine, so it comes late."""
    allowed = verifier.admit(tree)
    verdict = allowed if isinstance(allowed, Refusal) else verifier.prove(allowed, goal())
    if isinstance(verdict, Refusal):
        return Conclusion("rejected", verdict.findings, rejected_tree=tree)
    return Conclusion("verified", verified=verdict)
