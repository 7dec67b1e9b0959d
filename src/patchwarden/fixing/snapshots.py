"""Regenerating the snapshots of the tests that a model names, since it cannot run them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from patchwarden.agent.workspace import visible_files
from patchwarden.fixing.answer import bare, path_in
from patchwarden.fixing.moves import BadRequest
from patchwarden.host.repository import Entry
from patchwarden.languages.names import covers, split_name
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.roles import role_of
from patchwarden.languages.table import language_named
from patchwarden.project import Project
from patchwarden.records.suite import CaseResult, Selection
from patchwarden.sandbox.suite_runner import EditCommand, EditResult, Part
from patchwarden.verifier.verification import listed

_MOST_FILES = 20
_FORM = "Write `UPDATE SNAPSHOTS: path/of/test_file::name of the test`, one to a line."
_BY_HAND = "If the test should expect something else, edit that by hand. If not, mend the code."


@dataclass(frozen=True)
class Snapshots:
    """Runs named tests in their runner's updating mode, offline, and takes only test files."""

    project: Project
    part_for: Callable[[str], Part]
    """Gives the project that holds a file."""

    def regenerate(self, tree: str, names: Sequence[str]) -> str:
        """Return the tree with those tests' snapshots written anew, or raise `BadRequest`."""
        # File by file, since a runner's filter by name would hold for all of them.
        for file, tests in self._by_file(tree, names).items():
            tree = self._regenerate(tree, file, tests)
        return tree

    def _by_file(self, tree: str, names: Sequence[str]) -> dict[str, list[str]]:
        files = visible_files(self.project.repository, tree, self.project.base.hidden)
        found: dict[str, list[str]] = {}
        for name in map(bare, names):
            file, test = split_name(name)
            if (file := path_in(file)) not in files:
                raise BadRequest(f"{name[:200]!r} does not start with a file of tests.", _FORM)
            found.setdefault(file, []).append(test)
        if len(found) > _MOST_FILES:
            raise BadRequest(
                f"The answer asks for the snapshots of more than {_MOST_FILES} files.",
                "Name only the tests whose output the issue changes.",
            )
        return found

    def _regenerate(self, tree: str, file: str, tests: list[str]) -> str:
        cases = self._cases(tree, file, tests)
        ids = tuple(case.id for case in cases) if all(tests) else ()
        result = self._update(tree, Selection(files=(file,), ids=ids))
        written = self.project.repository.differences(tree, result.tree or tree)
        taken = {path: new for path, (_, new) in written.items() if self._takes(file, path, new)}
        failing = next((case for case in cases if case.status == "failed"), None)
        if failing and not taken:
            why = result.failure or "changed no test file."
            dropped = f" What it wrote to {listed(written)} was dropped." if written else ""
            raise BadRequest(
                f"The snapshots of {file} cannot be regenerated: the test runner {why}{dropped}\n"
                f"{failing.id} fails: {failing.message}",
                _BY_HAND,
            )
        return self.project.repository.edit(tree, taken)

    def _update(self, tree: str, selection: Selection) -> EditResult:
        project, (recipe, runner) = self.project, self.part_for(selection.files[0])
        write = language_named(recipe.ecosystem).snapshot_script
        folder = ProjectFolder(project.repository, project.base, recipe.root, tree)
        if not (script := write(recipe, folder, selection) if write else None):
            return EditResult(tree=None, failure="has no known way to write them.")
        seconds = project.settings.limits.test_seconds
        return runner.run_edit(EditCommand(tree=tree, argv=script, seconds=seconds))

    def _cases(self, tree: str, file: str, tests: list[str]) -> list[CaseResult]:
        """Run the file as it is, to learn the ids. An empty name stands for all its tests."""
        (run,) = self.part_for(file).runner.test(tree, [Selection(files=(file,))])
        if not run.cases or run.ending != "finished":
            why = run.detail or "".join(failure.message for failure in run.load_failures[:1])
            raise BadRequest(
                f"The snapshots of {file} cannot be regenerated, as its tests do not run. {why}",
                "Name a file that holds tests, and see that it loads with your change.",
            )
        chosen: dict[str, CaseResult] = {}
        for test in tests:
            if not (meant := {c.id: c for c in run.cases if not test or covers(test, c.id)}):
                known = listed((case.id for case in run.cases), 30)
                raise BadRequest(f"{file} has no test {test[:200]!r}. It has: {known}.", _FORM)
            chosen |= meant
        return list(chosen.values())

    def _takes(self, file: str, path: str, new: Entry | None) -> bool:
        # Runners also sweep away the stale snapshots of files that were not named.
        is_its_own = new is not None or PurePosixPath(file).stem in path
        return is_its_own and role_of(path, self.project.settings.layout) == "test"
