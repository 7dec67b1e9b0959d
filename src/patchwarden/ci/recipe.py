"""Giving a recipe what is safe and certain in the job that runs the project's tests."""

import re
import shlex
from collections.abc import Iterator, Sequence

from patchwarden.ci.runs import JobRun, jobs_that_test
from patchwarden.ci.variables import interpolated, names_a_server, resolved, safe
from patchwarden.config.environment import EnvironmentSettings
from patchwarden.languages.ci_terms import Widening
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe, Toolchain, release
from patchwarden.languages.table import language_named

_PACKAGE = re.compile(r"[a-z0-9][a-z0-9.+-]*[a-z0-9+]")
_MOST_PACKAGES = 40
# Hosted runners have these, so no job installs them.
_CLIENTS = {
    **dict.fromkeys(("psql", "createdb", "pg_isready"), "postgresql-client"),
    "mysql": "default-mysql-client",
}
# CI names Ubuntu's packages, and the image may know only some. Only a download is cut short.
_APT = """export DEBIAN_FRONTEND=noninteractive
apt='apt-get install -qy --no-install-recommends --no-remove'
if ! dpkg -s {names} >/dev/null 2>&1 && timeout 60 apt-get -q update; then
    set --
    for each in {names}; do $apt -s "$each" >/dev/null && set -- "$@" "$each"; done
    timeout 180 $apt --download-only "$@" && $apt --no-download "$@"
    apt-get clean
fi
for each in {names}; do
    dpkg -s "$each" >/dev/null 2>&1 ||
        echo "patchwarden: CI also installs $each, which could not be had."
done"""


def with_ci(
    top: ProjectFolder, recipe: Recipe, wanted: EnvironmentSettings, has_services: bool = False
) -> Recipe:
    """Return the recipe with CI's additions and a note on them. `wanted` is not yet applied."""
    jobs = jobs_that_test(top, recipe) if wanted.read_ci else []
    if not jobs:
        return recipe
    rows = [row for row in jobs[0] if not row.services] or jobs[0]
    own_image = bool(wanted.image or wanted.dockerfile)
    toolchain = recipe.toolchain if own_image else _preferring(recipe.toolchain, rows)
    run = best_row(rows, toolchain)
    installs = wanted.setup is None
    system = list(dict.fromkeys(_system_packages(run)))[:_MOST_PACKAGES]
    system = system if installs and not own_image else []
    more = widening(top, recipe, run)
    packages = more.packages if installs else ()
    # What a job with services sets may hold only while they run, so `init` tries it first.
    args = () if run.services or wanted.args else more.args
    env = {} if run.services else _variables(rows, {*recipe.env, *wanted.env})
    changed = toolchain if toolchain != recipe.toolchain else None
    taken = {
        "the version": [f"{changed.language} {changed.versions[0]}"] if changed else [],
        "system packages": system,
        "packages": packages,
        "variables": list(env),
        "arguments": args,
    }
    told = "; ".join(f"{what} {', '.join(each)}" for what, each in taken.items() if each)
    notes = [f"Taken from {run.source}: {told}."] if told else []
    served = next((row for job in jobs for row in job if row.services), None)
    if served and not has_services:
        notes.append(
            f"CI runs the tests beside {', '.join(each.name for each in served.services)} "
            f"({served.source}), and this run does not. `patchwarden init` can set that up."
        )
    apt = [_APT.format(names=shlex.join(system))] if system else []
    if args:
        recipe = _compiled_with(top, recipe, wanted.model_copy(update={"args": args}))
    changes = {
        "toolchain": toolchain,
        "bootstrap": (*recipe.bootstrap, *apt),
        "finish": (*([more.install] if packages else ()), *recipe.finish),
        "args": (*recipe.args, *args),
        "env": env | recipe.env,
        "notes": (*recipe.notes, *notes),
    }
    return recipe.model_copy(update=changes)


def _compiled_with(top: ProjectFolder, recipe: Recipe, wanted: EnvironmentSettings) -> Recipe:
    """Arguments also decide what preparation compiles in advance."""
    again = language_named(recipe.ecosystem).detect(top.at(recipe.root), wanted) or recipe
    return recipe.model_copy(update={"command": again.command, "finish": again.finish})


def widening(top: ProjectFolder, recipe: Recipe, run: JobRun) -> Widening:
    """Return what the project's language finds in a job that makes more tests run."""
    terms = language_named(recipe.ecosystem).ci
    if not terms or not terms.widen:
        return Widening()
    return terms.widen(top.at(recipe.root), recipe, run.calls, run.tests)


def best_row(rows: Sequence[JobRun], toolchain: Toolchain | None) -> JobRun:
    """Return the row of a matrix that is nearest to the version which the tests will run on."""
    versions = toolchain.versions if toolchain else ()

    def distance(row: JobRun) -> int:
        series = row.series
        return versions.index(series) if series in versions else len(versions) * bool(series)

    return min(rows, key=distance)


def _preferring(toolchain: Toolchain | None, rows: Sequence[JobRun]) -> Toolchain | None:
    """Prefer a version that CI tests, unless the project asks for one or CI follows the newest."""
    if not toolchain or toolchain.preferred:
        return toolchain
    tested = {row.series for row in rows}
    if "" in tested or toolchain.versions[0] in tested:
        return toolchain
    others = sorted(filter(toolchain.allows, tested), key=release, reverse=True)
    best = next((v for v in (*toolchain.versions, *others) if v in tested), None)
    if not best:
        return toolchain
    versions = tuple(dict.fromkeys((best, *toolchain.versions)))
    return toolchain.model_copy(update={"versions": versions, "preferred": best})


def _system_packages(run: JobRun) -> Iterator[str]:
    for step in run.job.steps:
        if "apt" in re.split("[/-]", step.action):
            yield from filter(_PACKAGE.fullmatch, step.inputs.get("packages", "").split())
    for call in run.calls:
        words = interpolated(" ".join((call.program, *call.arguments)), resolved(call.env))
        if found := re.match(r"(?:-\w+ )*apt(?:-get)? (?:\S+ )*?install (.*)", words):
            names = re.sub(r"(?<!\S)-[to] \S+|=\S*", "", found[1]).split()
            yield from filter(_PACKAGE.fullmatch, names)
        elif call.program in _CLIENTS and run.services:
            yield _CLIENTS[call.program]


def _variables(rows: Sequence[JobRun], known: set[str]) -> dict[str, str]:
    """Return those that every row gives the same value, and that need no server."""
    first, *others = (row.env for row in rows)
    return {
        name: value
        for name, value in safe(first).items()
        if name not in known and not names_a_server(name, value)
        if all(other.get(name) == value for other in others)
    }
