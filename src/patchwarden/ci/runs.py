"""Finding the jobs that run a project's tests, and what each does on the way there."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from patchwarden.ci.compose import in_compose, started_by
from patchwarden.ci.jobs import Container, Job, Step, read_jobs
from patchwarden.ci.scripts import behind
from patchwarden.ci.variables import dotenv, resolved
from patchwarden.errors import PreparationError
from patchwarden.languages.base import Language
from patchwarden.languages.ci_terms import CiTerms
from patchwarden.languages.linters import Call
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.table import language_named

_DEEPEST = 10
_MOST_CALLS = 1000
_USUAL = re.compile(r"([-_]?(run|unit|tests?|build|and|ci|linux|ubuntu|unix|pytest|tox))+", re.I)
_SPECIAL = re.compile(
    r"e2e|end-to-end|integration|acceptance|smoke|nightly|canary|latest|minim|lowest|oldest|msrv"
    r"|bench|fuzz|miri|sanitiz|wasm|cross|docs?\b|release|publish|deploy|downstream|example|pypy",
    re.I,
)
_UNUSUAL_VERSION = re.compile(r"nightly|beta|pypy|graal|-dev|tip|-?rc|\dt$|-ea")
_SERVER_ACTION = re.compile(r"(?<![a-z])(postgres|mysql|mariadb|redis|valkey|mongo)", re.I)
_NO_PASSWORD = {
    "postgres": {"POSTGRES_HOST_AUTH_METHOD": "trust"},
    "mysql": {"MYSQL_ALLOW_EMPTY_PASSWORD": "yes"},
    "mariadb": {"MARIADB_ALLOW_EMPTY_ROOT_PASSWORD": "yes"},
}


@dataclass(frozen=True)
class Command:
    """A command of a job, with all that it comes to run."""

    call: Call
    inner: tuple["Command", ...] | None
    """None unless it is a script, a task or a wrapper."""

    def walk(self) -> Iterator["Command"]:
        yield self
        for each in self.inner or ():
            yield from each.walk()


@dataclass(frozen=True)
class JobRun:
    """One row of a job that runs the project's tests."""

    job: Job
    series: str
    """Of the language, such as "3.12". It is empty for a moving target, such as "stable"."""
    commands: tuple[Command, ...]
    """Up to the last that runs tests."""
    tests: tuple[Call, ...]
    services: tuple[Container, ...]

    @property
    def source(self) -> str:
        return f"{self.job.path}, job {self.job.name}" if self.job.name else self.job.path

    @property
    def calls(self) -> list[Call]:
        return [each.call for command in self.commands for each in command.walk()]

    @property
    def env(self) -> dict[str, str]:
        """The variables on which all its test commands agree."""
        first, *others = (resolved(call.env) for call in self.tests)
        return {k: v for k, v in first.items() if all(other.get(k) == v for other in others)}


def jobs_that_test(top: ProjectFolder, recipe: Recipe) -> list[list[JobRun]]:
    """Return the rows of each such job. The most ordinary job comes first."""
    language = language_named(recipe.ecosystem)
    if not (terms := language.ci):
        return []
    reader = _Reader(top, recipe, language, terms)
    found: dict[str, list[JobRun]] = {}
    runs = list(filter(None, map(reader.run_of, read_jobs(top))))
    for run in runs or filter(None, map(reader.run_of, _implied(top.at(recipe.root), terms))):
        found.setdefault(run.source, []).append(run)
    return sorted(found.values(), key=_oddness)


def _implied(project: ProjectFolder, terms: CiTerms) -> Iterator[Job]:
    """Where no workflow runs the tests, a task runner's settings say how some other CI does."""
    for file, command in terms.task_runners:
        if file in project.files:
            step = Step(command, "", "", {}, project.root, {})
            yield Job(project.from_top(file), "", (), (step,))


def _oddness(rows: Sequence[JobRun]) -> tuple[object, ...]:
    job = rows[0].job
    file = posixpath.basename(job.path)
    special = (bool(_SPECIAL.search(job.name)), bool(_SPECIAL.search(file)))
    usual = _USUAL.fullmatch(job.name)
    return sum(special), not usual, all(row.services for row in rows), -len(rows), len(job.name)


class _Reader:
    def __init__(
        self, top: ProjectFolder, recipe: Recipe, language: Language, terms: CiTerms
    ) -> None:
        self._top = top
        self._folders = {recipe.root, *(member.folder for member in recipe.members)}
        self._language = language
        self._terms = terms
        # The rows of a matrix mostly run the same commands.
        self._behind: dict[Call, Sequence[Call] | None] = {}
        self._room = 0

    def run_of(self, job: Job) -> JobRun | None:
        version = self._version(job)
        if _UNUSUAL_VERSION.search(version):
            return None
        self._room = _MOST_CALLS
        commands = list(self._commands(list(self._calls(job)), 0))
        tests = [list(self._tests(command)) for command in commands]
        if not any(tests):
            return None
        commands = commands[: max(n for n, found in enumerate(tests) if found) + 1]
        series, found = _series(version, self._terms.series), tuple(c for e in tests for c in e)
        run = JobRun(job, series, tuple(commands), found, ())
        started = [each for call in run.calls for each in started_by(self._top, call)]
        by_actions = [each for step in job.steps for each in _by_action(job, step)]
        services = {each.name: each for each in (*job.services, *by_actions, *started)}
        return replace(run, services=tuple(services.values()))

    def _calls(self, job: Job) -> Iterator[Call]:
        """A `.env` file that a command names counts for the rest of the job."""
        from_files: list[tuple[str, str]] = []
        for step in job.steps:
            start = Call((), "", job.path, env=tuple(step.env.items())).at(step.folder)
            for call in start.script(step.run) if "$" not in step.folder else ():
                named = call.arguments[:1] if call.program in ("source", ".", "cp", "cat") else []
                named += call.values("--env-file") if "docker" not in call.program else []
                for name in (name for name in named if ".env" in name):
                    from_files += dotenv(self._top.text(call.at(name).folder))
                yield replace(call, env=(*from_files, *call.env))

    def _commands(self, calls: Sequence[Call], depth: int) -> Iterator[Command]:
        for call in islice((call for call in calls if call.words), max(self._room, 0)):
            self._room -= 1
            inner = self._unfolded(call) if depth < _DEEPEST else None
            yield Command(call, None if inner is None else tuple(self._commands(inner, depth + 1)))

    def _unfolded(self, call: Call) -> Sequence[Call] | None:
        if (found := in_compose(self._top, call)) is not None:
            return found
        steering = tuple(pair for pair in call.env if re.fullmatch(self._terms.variables, pair[0]))
        bare = replace(call, env=steering)
        if bare not in self._behind:
            try:
                self._behind[bare] = behind(self._top, self._language.linting, bare)
            except PreparationError:  # Another project's manifest is broken.
                self._behind[bare] = None
        if (inner := self._behind[bare]) is None:
            return None
        return [replace(each, env=(*call.env, *each.env[len(steering) :])) for each in inner]

    def _tests(self, command: Command) -> Iterator[Call]:
        """Yield the innermost commands that run tests, since those know the most."""
        inner = [call for each in command.inner or () for call in self._tests(each)]
        if inner:
            yield from inner
        elif self._terms.runs_tests(command.call) and self._is_ours(command.call):
            yield command.call

    def _is_ours(self, call: Call) -> bool:
        """It runs in the project, or is pointed there from a folder above it."""
        paths = (call.at(word.rpartition("=")[2]).folder for word in call.arguments)
        if any(f"{p}/".startswith(f"{f}/") for p in paths for f in self._folders if f):
            return True
        folder, markers = call.folder, self._language.markers
        while folder not in self._folders:
            is_project = any(posixpath.join(folder, name) in self._top.files for name in markers)
            if is_project or not folder.strip("/") or folder.startswith(".."):
                return False
            folder = posixpath.dirname(folder)
        return True

    def _version(self, job: Job) -> str:
        for step in (s for s in job.steps if re.fullmatch(self._terms.actions, s.action)):
            for key in self._terms.version_inputs:
                if given := step.inputs.get(key, "").split():
                    return given[-1]
                text = self._top.text(posixpath.normpath(step.inputs.get(f"{key}-file", "")))
                if found := re.search(r"(?m)^(?:go |v)?(\d+(?:\.\d+)*)$", text):
                    return found[1]
            # Some actions have a branch for each version of the language.
            if re.fullmatch(r"stable|beta|nightly|1\.\d\d+(\.\d+)?", step.ref):
                return step.ref
        return ""


def _series(version: str, length: int) -> str:
    found = re.fullmatch(r"[v~]?(\d{1,4}(?:\.\d{1,4})*)(?:\.[x*])*", version)
    parts = found[1].split(".") if found else []
    return ".".join(parts[:length]) if len(parts) >= length else ""


def _by_action(job: Job, step: Step) -> Iterator[Container]:
    """Guess the public image that does what an action such as `setup-postgres` does."""
    if found := _SERVER_ACTION.search(step.action.partition("/")[2]):
        name = found[1].lower()
        versions = (value for key, value in step.inputs.items() if key.endswith("version"))
        env = dict(_NO_PASSWORD.get(name, {}))
        for key, value in step.inputs.items() if env else ():
            if part := re.search(r"(user)(name)?$|(db|database)$", key):
                database = "DB" if name == "postgres" else "DATABASE"
                env[f"{name.upper()}_{'USER' if part[1] else database}"] = value
        yield Container(name, f"{name}:{next(versions, '') or 'latest'}", job.path, env)
