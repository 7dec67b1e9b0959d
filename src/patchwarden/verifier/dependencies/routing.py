"""Two environments behind one suite runner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from patchwarden.host.repository import Repository
from patchwarden.records.suite import Command, CommandRun, Environment, Selection, SuiteRun
from patchwarden.sandbox.suite_runner import EditCommand, EditResult, Extent, SuiteRunner


@dataclass(frozen=True)
class RoutingRunner:
    """Runs each tree on the dependencies that its own manifests name."""

    repository: Repository
    old: SuiteRunner
    new: SuiteRunner
    manifests: Mapping[str, str]
    """The blob of each of the patch's manifests and locks."""

    @property
    def environment(self) -> Environment:
        return self.new.environment

    def test(self, tree: str, selections: Sequence[Selection]) -> Sequence[SuiteRun]:
        return self._for(tree).test(tree, selections)

    def execute(self, tree: str, commands: Sequence[Command]) -> Sequence[CommandRun]:
        return self._for(tree).execute(tree, commands)

    def within(self, extent: Extent) -> "RoutingRunner":
        return replace(self, old=self.old.within(extent), new=self.new.within(extent))

    def run_edit(self, edit: EditCommand) -> EditResult:
        return self._for(edit.tree).run_edit(edit)

    def install_tools(self, commands: Sequence[str]) -> str:
        # The patch's packages must not run where there is a network.
        return self.old.install_tools(commands)

    def for_checks(self, image: str = "") -> "RoutingRunner":
        return replace(self, old=self.old.for_checks(image), new=self.new.for_checks(image))

    def branch(self) -> "RoutingRunner":
        return replace(self, old=self.old.branch(), new=self.new.branch())

    def cancel(self) -> None:
        self.old.cancel()
        self.new.cancel()

    def _for(self, tree: str) -> SuiteRunner:
        files = self.repository.files(tree)
        patched = all(p in files and files[p].blob == blob for p, blob in self.manifests.items())
        return self.new if patched else self.old
