"""One tree in one container, put back as it was before each run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from patchwarden.config.settings import Limits
from patchwarden.languages.places import (
    CONTENTS,
    EXCHANGE,
    GENERATED,
    HOME,
    KEPT,
    PROBE,
    TREE,
    USER_ID,
    script,
)
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import STEP_FAILED
from patchwarden.sandbox.confinement import Confinement
from patchwarden.sandbox.container import Exhausted, Sandbox, ScriptResult
from patchwarden.sandbox.git_folder import REFRESH

_HOST_NAME = "patchwarden"
_BUILT = f"{KEPT}/built.tar"
_EMPTIED = (TREE, HOME, EXCHANGE, PROBE, "/tmp", "/var/tmp")
_FOLDERS = " ".join((*_EMPTIED, "/dev/shm"))

# Not every `find` has -delete.
_REMOVE = f"find {_FOLDERS} -mindepth 1 -maxdepth 1 -exec rm -rf {{}} +"
_EMPTY = f"{_REMOVE} || {{ chmod -R u+rwx {_FOLDERS}; {_REMOVE}; }}"
RESTORE = f"[ ! -f {GENERATED} ] || tar -xof {GENERATED} -C /"
_KEEP = f'{CONTENTS}\ntar -cf {_BUILT} "$@"'


class Unusable(Exception):
    """The tree did not build, or a run left the container in a state that cannot be undone."""

    def __init__(self, outcome: ScriptResult, building: str) -> None:
        """`building` is the project's own step that failed, if it was one."""
        super().__init__()
        self.outcome = outcome
        self.building = building


def confinement(limits: Limits, aliases: tuple[str, ...], idle_seconds: float) -> Confinement:
    """Return the limits of a test container: no network, no root, and only memory to write to."""
    options = f"rw,exec,nosuid,nodev,uid={USER_ID},gid={USER_ID},size={limits.memory_mb}m"
    tmpfs = {
        folder: f"{options},mode={'1777' if folder.endswith('/tmp') else '755'}"
        for folder in (*_EMPTIED, KEPT)
    }
    return Confinement(
        user=f"{USER_ID}:{USER_ID}",
        memory_mb=limits.memory_mb,
        processes=limits.processes,
        tmpfs=tmpfs,
        hostname=_HOST_NAME,
        aliases=(*aliases, _HOST_NAME),
        idle_seconds=idle_seconds,
    )


class SuiteContainer:
    """Runs commands on a tree, which is unpacked, built and migrated at the first of them."""

    def __init__(
        self,
        box: Sandbox,
        recipe: Recipe,
        limits: Limits,
        layers: Sequence[Path],
        build: str | None,
    ) -> None:
        self.box = box
        self._recipe = recipe
        self._limits = limits
        self._layers = layers
        steps = {"build": build, "migration": recipe.migrate}
        self._build = {name: command for name, command in steps.items() if command}
        self._used = False
        self.failed_step: Unusable | None = None
        """The last failure that the build went on from."""

    def run(self, command: str, folder: str, files: Mapping[str, bytes]) -> ScriptResult:
        """Run a command in a fresh copy of the tree, or raise `Unusable`."""
        try:
            self._refresh()
            self.box.write(files)
            first = "" if self._build else REFRESH
            return self._run(first + script(command, folder, self._recipe.env, self._recipe.path))
        except Exhausted as error:
            return ScriptResult(error.stop, None)

    def _refresh(self) -> None:
        used, self._used = self._used, True
        if used and self._build:
            self._must(f"({_EMPTY}) && tar -xof {_BUILT} -C /")
            return
        self._must(f"({_EMPTY}) && ({RESTORE})" if used else RESTORE)
        for layer in self._layers:
            self.box.unpack(layer, TREE)
        recipe = self._recipe
        for name, command in self._build.items():
            done = self._must(REFRESH + script(command, recipe.root, recipe.env, recipe.path), name)
            said, failed, _ = done.stdout.rpartition(STEP_FAILED.encode())
            if failed:
                self.failed_step = Unusable(done._replace(stdout=said), name)
        if self._build:
            self._must(_KEEP)

    def _must(self, command: str, building: str = "") -> ScriptResult:
        outcome = self._run(f"exec 2>&1\n{command}")
        if not outcome.ok:
            raise Unusable(outcome, building)
        return outcome

    def _run(self, command: str) -> ScriptResult:
        return self.box.run(command, self._limits.test_seconds, self._limits.output_kb << 10)
