"""The suite runner that works in network-none containers, and how a flow gets one."""

import copy
import re
import shlex
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from patchwarden.config.settings import Settings
from patchwarden.errors import PreparationError
from patchwarden.host.repository import Repository
from patchwarden.host.scope import Scope
from patchwarden.languages import table
from patchwarden.languages.places import EXCHANGE, MARKS, PROBE, REPORT
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import (
    MESSAGE_CHARACTERS,
    SuiteCommand,
    Unfinished,
    from_its_error,
    gist,
)
from patchwarden.project import Project
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Base
from patchwarden.records.suite import (
    Command,
    CommandRun,
    Environment,
    LoadFailure,
    Selection,
    SuiteRun,
)
from patchwarden.runs.context import RunContext
from patchwarden.runs.store import is_due
from patchwarden.sandbox.container import Exhausted, ScriptResult, Stop, sandbox
from patchwarden.sandbox.edits import EditRunner
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.images import base_image
from patchwarden.sandbox.install import BUILT_FROM, warnings_of
from patchwarden.sandbox.prepare import digest, prepare
from patchwarden.sandbox.services import Services
from patchwarden.sandbox.suite_container import SuiteContainer, Unusable, confinement
from patchwarden.sandbox.suite_runner import EditCommand, EditResult, Extent, SuiteRunner
from patchwarden.sandbox.tools import image_with
from patchwarden.sandbox.trees import Archives, fingerprint

_OUTPUT_BYTES = 8000
_IDLE_SECONDS = 300
_TOOL_SECONDS = 300
_SIGNALLED = range(129, 160)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class ContainerRunner:
    """The `SuiteRunner` of a prepared environment."""

    def __init__(
        self,
        scope: Scope,
        engine: Engine,
        repository: Repository,
        base: Base,
        recipe: Recipe,
        environment: Environment,
        settings: Settings,
    ) -> None:
        self.environment = environment
        self._scope = scope.branch()
        self._engine = engine
        self._repository = repository
        self._base = base
        self._recipe = recipe
        self._limits = settings.limits
        self._language = table.language_named(recipe.ecosystem)
        self._files: tuple[str, ...] = ()
        self._archives = Archives(scope, repository, base)
        self._services = Services(engine, recipe.services, recipe, environment.image)
        self._idle_seconds = _IDLE_SECONDS + sum(s.start_seconds for s in recipe.services)

    def test(self, tree: str, selections: Sequence[Selection]) -> Sequence[SuiteRun]:
        if not selections:
            return []
        project = ProjectFolder(self._repository, self._base, self._recipe.root, tree)
        runs: list[SuiteRun] = []
        with self._workplace(tree, len(selections)) as place:
            for selection in selections:
                asked = selection.model_copy(update={"files": selection.files or self._files})
                suite = self._language.suite_command(self._recipe, project, asked)
                try:
                    run = self._test(place, suite, selection.marks)
                except Unusable as error:
                    run = self._unusable(error)
                    rest = len(selections) - len(runs) if run.ending == "finished" else 1
                    return [*runs, *[run] * rest]
                if place.failed_step and not selection.files:
                    run = self._after_failed_step(tree, run, place.failed_step)
                runs.append(run)
                if run.ending != "finished":
                    break
        return runs

    def execute(self, tree: str, commands: Sequence[Command]) -> Sequence[CommandRun]:
        runs: list[CommandRun] = []
        # A command that meets a limit may have spoilt its container, so the rest get a new one.
        while rest := commands[len(runs) :]:
            with self._workplace(tree, len(rest)) as place:
                for command in rest:
                    runs.append(_execute(place, command))
                    if runs[-1].ending != "finished":
                        break
        return runs

    def within(self, extent: Extent) -> "ContainerRunner":
        if extent == Extent():
            return self
        other, key = copy.copy(self), digest(self.environment.key, extent)
        other.environment = self.environment.model_copy(update={"key": key})
        other._recipe = self._recipe.model_copy(update={"chosen": extent.members})
        other._files = extent.files
        return other

    def run_edit(self, edit: EditCommand) -> EditResult:
        with self._workplace(edit.tree, 1) as place:
            return EditRunner(place, self._repository, self._recipe, self._limits, edit).run()

    def install_tools(self, commands: Sequence[str]) -> str:
        top, image = ProjectFolder(self._repository, self._base, ""), self.environment.image
        seconds = self._patience(self._limits.prepare_seconds)
        return image_with(self._scope, self._engine, top, self._recipe, image, commands, seconds)

    def for_checks(self, image: str = "") -> "ContainerRunner":
        other, image = copy.copy(self), image or self.environment.image
        other.environment = self.environment.model_copy(update={"image": image})
        other._services = Services(self._engine, (), self._recipe, image)
        other._recipe = self._recipe.model_copy(update={"migrate": None})
        seconds = self._patience(self._limits.test_seconds)
        other._limits = self._limits.model_copy(update={"test_seconds": seconds})
        return other

    def _patience(self, seconds: float) -> float:
        """A linter that hangs must not use up the time that the proof needs."""
        return min(seconds, _TOOL_SECONDS, max(self._scope.deadline.remaining() / 8, 1))

    def branch(self) -> "ContainerRunner":
        other = copy.copy(self)
        other._scope = self._scope.branch()
        return other

    def cancel(self) -> None:
        self._scope.deadline.cancel()

    @contextmanager
    def _workplace(self, tree: str, runs: int) -> Iterator[SuiteContainer]:
        scope, limits = self._scope, self._limits
        scope.deadline.check()
        layers = self._archives.layers(tree)
        size = sum(tar.stat().st_size if isinstance(tar, Path) else len(tar) for tar in layers)
        if size >> 20 >= limits.memory_mb:
            raise PreparationError(
                f"The tree takes {size >> 20} MB, and a container holds it in memory.",
                "Raise limits.memory_mb.",
            )
        rules = confinement(limits, self._services.names, self._idle_seconds)
        with (
            self._services.turn(scope),
            sandbox(scope, self._engine, "run", self.environment.image, rules) as box,
            self._services.beside(scope, box, (runs + 1) * limits.test_seconds + _IDLE_SECONDS),
        ):
            yield SuiteContainer(box, self._recipe, limits, layers, self._build_for(tree))

    def _build_for(self, tree: str) -> str | None:
        """Return the build command, unless the image already holds what it would make."""
        recipe = self._recipe
        if recipe.build and recipe.build_inputs:
            image = self._engine.image(self.environment.image)
            built_from = image and (image.config.get("Labels") or {}).get(BUILT_FROM)
            if built_from == fingerprint(self._repository, tree, recipe.build_inputs):
                return None
        return recipe.build_command

    def _test(self, place: SuiteContainer, suite: SuiteCommand, slots: int) -> SuiteRun:
        files = {**suite.files, MARKS: b"0" * slots} if slots else suite.files
        outcome = place.run(f"exec 2>&1\n{suite.command}", self._recipe.root, files)
        try:
            run = self._stopped(outcome.stop) if outcome.stop else self._read(place, suite, outcome)
            if slots and run.ending == "finished":
                marks = enumerate(place.box.read(MARKS, slots) or b"")
                run = run.model_copy(update={"marks": tuple(n for n, b in marks if b == ord("1"))})
        except Exhausted as error:
            run = self._stopped(error.stop)
        except Unfinished as error:
            run = SuiteRun(ending="unfinished", detail=str(error)[:MESSAGE_CHARACTERS])
        return run.model_copy(update={"output": self._end_of(outcome), "seconds": outcome.seconds})

    def _read(self, place: SuiteContainer, suite: SuiteCommand, outcome: ScriptResult) -> SuiteRun:
        code, limit = outcome.exit_code or 0, self._limits.report_kb << 10
        if code in _SIGNALLED:
            raise Unfinished(f"The runner crashed (signal {code - 128}).")
        report = place.box.read(REPORT, limit + 1)
        if report is None:
            raise Unfinished(f"The runner exited with {code} and left no report.")
        if len(report) > limit:
            detail = f"The report is larger than {self._limits.report_kb} KB (limits.report_kb)."
            return SuiteRun(ending="output_limit", detail=detail)
        try:
            return suite.read(report, code)
        except (ValueError, RecursionError) as error:
            raise Unfinished("The runner's report is malformed.") from error

    def _after_failed_step(self, tree: str, run: SuiteRun, step: Unusable) -> SuiteRun:
        """Blame the step if the whole suite is gone. The base alone may just have no tests."""
        if run.ending != "finished" or run.cases or run.load_failures:
            return run
        failed = self._unusable(step)
        said = failed.load_failures[0].message
        return run.model_copy(update={"detail": said}) if tree == self._base.tree else failed

    def _stopped(self, stop: Stop) -> SuiteRun:
        limits = self._limits
        what = {
            "timed_out": f"ran for more than {limits.test_seconds:g} seconds (limits.test_seconds)",
            "out_of_memory": f"used more than {limits.memory_mb} MB (limits.memory_mb)",
            "output_limit": f"printed more than {limits.output_kb} KB (limits.output_kb)",
        }[stop]
        return SuiteRun(ending=stop, detail=f"The tests {what}.")

    def _unusable(self, error: Unusable) -> SuiteRun:
        output = self._end_of(error.outcome)
        if error.outcome.stop:
            return self._stopped(error.outcome.stop).model_copy(update={"output": output})
        if not error.building:
            detail = "The container could not be put in order for the run."
            return SuiteRun(ending="unfinished", detail=detail, output=output)
        # A compiler says where before it says what. A migration's frames are a library's.
        said = gist(output) if error.building == "build" else from_its_error(gist(output))
        message = f"The {error.building} failed: {said}"
        failure = LoadFailure(file=self._recipe.root or ".", message=message)
        return SuiteRun(ending="finished", load_failures=(failure,), output=output)

    def _end_of(self, outcome: ScriptResult) -> str:
        return _COLOUR.sub("", outcome.stdout[-_OUTPUT_BYTES:].decode(errors="replace"))


def _execute(place: SuiteContainer, command: Command) -> CommandRun:
    stdin = f"{EXCHANGE}/input"
    files = {f"{PROBE}/{name}": text.encode() for name, text in command.files.items()}
    line = f"exec <{stdin}\nrm {stdin}\nexec {shlex.join(command.argv)}"
    try:
        outcome = place.run(line, "", {**files, stdin: command.stdin.encode()})
    except Unusable as error:
        said = error.outcome.stdout[-_OUTPUT_BYTES:].decode(errors="replace")
        ending = error.outcome.stop or "unfinished"
        return CommandRun(ending=ending, exit_code=None, stdout="", stderr=said)
    return CommandRun(
        ending=outcome.stop or "finished",
        exit_code=outcome.exit_code,
        stdout=outcome.stdout.decode(errors="replace"),
        stderr=outcome.stderr.decode(errors="replace"),
    )


def open_runner(run: RunContext, project: Project, recipe: Recipe) -> Future[SuiteRunner]:
    """Fail now without an engine or a base image; then prepare the project's image on the side."""
    scope, settings, repository, base = (
        run.scope,
        project.settings,
        project.repository,
        project.base,
    )
    engine = Engine.connect()
    base_image(engine, recipe, pull=True, deadline=scope.deadline)

    def prepared() -> SuiteRunner:
        environment = prepare(scope, engine, repository, base, recipe, settings)
        run.note(
            Finding(rule="environment", severity="warning", message=message)
            for message in warnings_of(engine, environment.image)
        )
        if is_due(scope.cache, "purge-images"):
            run.spawn(lambda: engine.purge_images(settings.limits.retention_days))
        return ContainerRunner(scope, engine, repository, base, recipe, environment, settings)

    return run.spawn(prepared)
