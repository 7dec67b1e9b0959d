"""Running what a model made against a case's hidden tests, or against its true fix."""

from collections.abc import Mapping, Sequence

from patchwarden.errors import UnusablePatch
from patchwarden.evals.scores import UnsoundCase, resolves
from patchwarden.host.repository import FILE, Entry
from patchwarden.languages.roles import base_with, derive, part_of
from patchwarden.project import Project, open_project
from patchwarden.records.patch import RedTest, Role
from patchwarden.records.suite import Selection, SuiteRun
from patchwarden.runs.context import RunContext


def is_resolved(run: RunContext, patch: bytes, hidden: Mapping[str, str]) -> bool:
    """Say whether the hidden tests, which fail on the base, pass with a patch."""
    project = open_project(run)
    repository, base = project.repository, project.base.tree
    tests = {path: Entry(FILE, repository.store(text.encode())) for path, text in hidden.items()}
    run.scope.report("Running the hidden tests")
    trees = (repository.edit(tree, tests) for tree in (base, repository.apply(base, patch)))
    return resolves(*_test(run, project, [*tests], *trees))


def passes_after(run: RunContext, true_fix: bytes, tests: bytes, shown: Sequence[RedTest]) -> bool:
    """Say whether the tests that showed the bug on the base all pass with the true fix."""
    project = open_project(run)
    repository, base, layout = project.repository, project.base, project.settings.layout
    try:
        fixed = derive(repository, base, repository.apply(base.tree, true_fix), layout)
    except UnusablePatch as error:
        raise UnsoundCase(f"fix.patch is unusable. {error.message}", "Mend the case.") from error
    exam = derive(repository, base, repository.apply(base.tree, tests), layout)
    changes = (*part_of(repository, fixed, "source", "docs"), *part_of(repository, exam, "test"))
    run.scope.report("Running the reproduction on the true fix")
    files = [change.path for change in exam.changes]
    (after,) = _test(run, project, files, base_with(repository, base.tree, changes))
    # A file that did not load on the base stands for all of its tests.
    passed = after.ids("passed") | (
        {case.file for case in after.cases} - {c.file for c in after.cases if c.status == "failed"}
    )
    return after.ending == "finished" and all(test.id in passed for test in shown)


def _test(run: RunContext, project: Project, files: Sequence[str], *trees: str) -> list[SuiteRun]:
    from patchwarden.verifier.testbeds import Testbeds

    changes: list[tuple[str, Role]] = [(path, "test") for path in files]
    runner = Testbeds(run, project).with_suite(changes, lambda suite: suite.runner)
    return [runner.test(tree, [Selection(files=(*files,))])[0] for tree in trees]
