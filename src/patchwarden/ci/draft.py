"""Guesses at the settings that a project's tests need: services, variables and a migration."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from patchwarden.ci.compose import Compose, family
from patchwarden.ci.expressions import UNKNOWN
from patchwarden.ci.jobs import Container
from patchwarden.ci.recipe import best_row, widening
from patchwarden.ci.runs import Command, JobRun, jobs_that_test
from patchwarden.ci.services import USUAL_PORTS, Found, reachable, services_of
from patchwarden.ci.variables import resolved, safe
from patchwarden.host.secrets import Secrets
from patchwarden.languages.linters import Call
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe

_MOST = 3
_MIGRATES = re.compile(
    r"(\S+ )*?(\S*[:/])?(\w+[-_:])?(migrate|migrations?|migrateup)(:\w+|\.\w+)?( |$)"
    r"|(\S+ )*?(alembic|db|aerich) (\S+ )*?upgrade\b|(goose|dbmate) (.* )?up\b|prisma db push"
    r"|drizzle-kit push|liquibase .*update|sqlx (database|db) setup|diesel setup"
    r"|(psql|createdb|mysql) "
)
_OTHER_WORK = re.compile(
    r"(echo|printf|which|curl|wget|mv|cp|chmod|tar|git|docker\S*|pip3?|apt\S*|brew) "
    r"|.* (install|add|--check|--dry-run|--version|down|downgrade|rollback|generate|status)( |$)"
)


@dataclass(frozen=True)
class Draft:
    """Settings that are worth a try."""

    source: str
    services: tuple[Found, ...]
    env: Mapping[str, str]
    migrations: tuple[str, ...] = ()
    """Commands to try in turn. Each is meant to do it all."""
    args: tuple[str, ...] = ()

    def without(self, name: str) -> "Draft":
        """Return the draft less one of its services."""
        return replace(self, services=tuple(e for e in self.services if e.service.name != name))


def drafts(top: ProjectFolder, recipe: Recipe) -> list[Draft]:
    """Return a few that differ in their services, the likeliest first."""
    found: dict[frozenset[str], Draft] = {}
    jobs = jobs_that_test(top, recipe)
    for rows in jobs:
        while rows:
            run = best_row(rows, recipe.toolchain)
            draft = _draft(top, recipe, run)
            if draft.services or draft.migrations:
                found.setdefault(_kinds(run.services), draft)
            rows = [row for row in rows if _kinds(row.services) != _kinds(run.services)]
    if not jobs and (for_developers := _from_compose(top, recipe)).services:
        return [for_developers]
    return list(found.values())[:_MOST]


def _kinds(containers: Sequence[Container]) -> frozenset[str]:
    return frozenset(family(each.image) for each in containers)


def _draft(top: ProjectFolder, recipe: Recipe, run: JobRun) -> Draft:
    services = services_of(run.services)
    env = _variables(run.env, services, recipe)
    steps = [each for command in run.commands for each in _migrating(command, run.tests)]
    leaves = [e.call for step in steps for e in step.walk() if _migrates(e)]
    forms = ([_unwrapped(step) for step in steps], leaves)
    scripts = (_script(calls, run, services, recipe) for calls in forms)
    args = tuple(word for word in widening(top, recipe, run).args if word not in recipe.args)
    return Draft(run.source, services, env, tuple(dict.fromkeys(filter(None, scripts))), args)


def _variables(env: Mapping[str, str], services: Sequence[Found], recipe: Recipe) -> dict[str, str]:
    hosts = [each.service.name for each in services]
    found = safe({k: reachable(k, value, services) for k, value in env.items()}, hosts)
    return {name: value for name, value in found.items() if name not in recipe.env}


def _from_compose(top: ProjectFolder, recipe: Recipe) -> Draft:
    """Where no workflow tells, take the databases that the project's developers start."""
    compose = Compose(top, Call(("docker", "compose"), recipe.root, ""))
    if (env := compose.variables_for(recipe.root)) is None:
        return Draft("", (), {})
    services = services_of([e for e in compose.started() if family(e.image) in USUAL_PORTS])
    source = services[0].source if services else ""
    return Draft(source, services, _variables(env, services, recipe))


def _migrates(command: Command) -> bool:
    line = " ".join((command.call.program, *command.call.arguments))
    is_leaf = not command.inner and "docker" not in command.call.program
    return is_leaf and bool(_MIGRATES.match(line)) and not _OTHER_WORK.match(line)


def _migrating(command: Command, tests: Sequence[Call]) -> Iterator[Command]:
    """Yield the outermost commands that migrate and run no tests: a script may also seed."""
    within = list(command.walk())
    if any(each.call in tests for each in within):
        for each in command.inner or ():
            yield from _migrating(each, tests)
    elif any(map(_migrates, within)):
        yield command


def _unwrapped(command: Command) -> Call:
    """Drop `uv run`, `compose exec` and the like, which no test container has."""
    while command.inner and len(command.inner) == 1:
        inner = command.inner[0]
        if inner.call.tasks != command.call.tasks or command.call.program.startswith("python"):
            break
        command = inner
    return command.call


def _script(calls: Sequence[Call], run: JobRun, services: Sequence[Found], recipe: Recipe) -> str:
    lines, hosts = [], [each.service.name for each in services]
    for call in calls:
        own = {k: v for k, v in resolved(call.env).items() if run.env.get(k) != v}
        own = safe({k: reachable(k, v, services) for k, v in own.items()}, hosts, for_tests=False)
        given = [f"{name}={shlex.quote(value)}" for name, value in own.items()]
        line = " ".join((*given, *(reachable("", word, services) for word in call.words)))
        folder = shlex.quote(posixpath.relpath(f"/{call.folder}", f"/{recipe.root}"))
        lines.append(line if folder == "." else f"(cd {folder} && {line})")
    script = " && ".join(dict.fromkeys(lines))
    return script if UNKNOWN not in script and Secrets().redact(script) == script else ""
