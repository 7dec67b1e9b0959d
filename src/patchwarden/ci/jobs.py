"""The jobs that run on Linux for a change, one for each row of a matrix, with resolved steps."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from patchwarden.ci.expressions import UNKNOWN, Context, filled, holds, structure
from patchwarden.ci.workflows import items, read_workflows, read_yaml, runs_on_changes
from patchwarden.languages.places import TREE
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.tables import table

_MOST_ROWS = 256
_MOST_STEPS = 200
_DEEPEST = 3
_ELSEWHERE = re.compile(r"windows|macos|darwin", re.I)
_FOR_LATER_STEPS = re.compile(
    r"""^(\s*)echo\s+["']?(\w+)=(.*?)["']?\s*>>\s*"?\$\{?GITHUB_ENV\b""", re.M
)
_ON_LINUX: Context = {
    "runner": {"os": "Linux", "temp": "/tmp"},
    "github": {"workspace": TREE},
}


@dataclass(frozen=True)
class Step:
    """A script, or the use of another repository's action."""

    run: str
    action: str
    ref: str
    inputs: Mapping[str, str]
    folder: str
    env: Mapping[str, str]


@dataclass(frozen=True)
class Container:
    """A service as CI describes it, be that in a workflow, a compose file or a command."""

    name: str
    image: str
    source: str
    env: Mapping[str, str]
    ports: tuple[str, ...] = ()
    """Each as for `docker run --publish`."""
    health: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    options: str = ""
    """More of that command's options."""


@dataclass(frozen=True)
class Job:
    """Text that cannot be known holds `UNKNOWN`."""

    path: str
    name: str
    services: tuple[Container, ...]
    steps: tuple[Step, ...]


def read_jobs(top: ProjectFolder) -> list[Job]:
    """Return the jobs whose failure would fail a change."""
    workflows = {p: w for p, w in read_workflows(top).items() if w and runs_on_changes(w.get("on"))}
    called = {
        _local(table(job).get("uses"))
        for workflow in workflows.values()
        for job in table(workflow, "jobs").values()
    }
    return [job for path in workflows if path not in called for job in _jobs(top, path, {}, 0)]


def _local(uses: object) -> str:
    is_local = isinstance(uses, str) and uses.startswith(("./", "$/"))
    return posixpath.normpath(str(uses)[2:]) if is_local else ""


def _jobs(top: ProjectFolder, path: str, given: Mapping[str, str], depth: int) -> Iterator[Job]:
    workflow = read_yaml(top, path) or {}
    inputs = _defaults(table(workflow, "on", "workflow_call", "inputs")) | dict(given)
    outer = {**_ON_LINUX, "inputs": inputs}
    for name, value in table(workflow, "jobs").items():
        job = table(value)
        for row in _rows(table(job, "strategy").get("matrix", {}), outer):
            context = {**outer, "matrix": row}
            if _is_left_out(job, context):
                continue
            if "uses" in job:
                if (other := _local(job["uses"])) and depth < _DEEPEST:
                    yield from _jobs(top, other, _texts(job.get("with"), context), depth + 1)
            elif not any(map(_ELSEWHERE.search, _labels(job.get("runs-on"), context))):
                yield _job(top, path, name, workflow, context)


def _labels(runs_on: object, context: Context) -> list[str]:
    return [filled(label, context) for label in items(runs_on) or [runs_on]]


def _rows(written: object, context: Context) -> list[Any]:
    """Expand a matrix as GitHub does. What is computed elsewhere is one unknown value."""
    matrix = structure(written, context)
    if not isinstance(matrix, dict):
        return [UNKNOWN]
    lists = {
        key: [structure(each, context) for each in items(structure(values, context))]
        for key, values in matrix.items()
    }
    axes = {k: v or [UNKNOWN] for k, v in lists.items() if k not in ("include", "exclude")}
    every = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    rows = [
        row
        for row in (islice(every, 4 * _MOST_ROWS) if axes else ())
        if not any(_fits(row, table(unwanted)) for unwanted in lists.get("exclude", ()))
    ]
    added: list[dict[str, Any]] = []
    for more in map(table, lists.get("include", ())):
        fitting = [row for row in rows if _fits(row, {k: more[k] for k in more if k in axes})]
        added += [] if fitting else [more]
        for row in fitting:
            row.update(more)
    nothing: Any = UNKNOWN if matrix else {}
    return [*rows, *added][:_MOST_ROWS] or [nothing]


def _fits(value: object, pattern: object, depth: int = 0) -> bool:
    if isinstance(pattern, dict) and depth < _DEEPEST:
        return all(_fits(table(value).get(key), pattern[key], depth + 1) for key in pattern)
    return isinstance(pattern, str) and value == pattern


def _is_left_out(job_or_step: Mapping[str, Any], context: Context) -> bool:
    may_fail = holds(job_or_step.get("continue-on-error"), context)
    return bool(may_fail) or holds(job_or_step.get("if"), context) is False


def _defaults(inputs: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: filled(table(each).get("default", ""), _ON_LINUX) for name, each in inputs.items()
    }


def _texts(mapping: object, context: Context) -> dict[str, str]:
    values = table(structure(mapping, context))
    return {name: filled(value, context) for name, value in values.items()}


def _job(top: ProjectFolder, path: str, name: str, workflow: Any, context: Context) -> Job:
    job = table(workflow, "jobs", name)
    env = _texts(workflow.get("env"), context)
    context = {**context, "env": env}
    services = tuple(_services(path, table(job, "services"), context))
    # No port is published here, so each is reached under its own number.
    ports = {
        each.name: {"ports": {n: n for port in each.ports for n in re.findall(r"\d+", port)[-1:]}}
        for each in services
    }
    context = {**context, "job": {"services": ports}}
    env |= _texts(table(job, "container", "env") | table(job, "env"), context)
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    steps = _steps(top, [defaults | table(s) for s in items(job.get("steps"))], context, env, {}, 0)
    return Job(path, name, services, tuple(islice(steps, _MOST_STEPS)))


def _services(path: str, services: Mapping[str, Any], context: Context) -> Iterator[Container]:
    for name, value in services.items():
        service = table(value) or {"image": value}
        # An empty image is how a row of a matrix does without a service.
        if image := filled(service.get("image", ""), context):
            ports = tuple(filled(port, context) for port in items(service.get("ports")))
            env, options = _texts(service.get("env"), context), service.get("options", "")
            yield Container(name, image, path, env, ports, options=filled(options, context))


def _steps(
    top: ProjectFolder,
    written: list[Any],
    outer: Context,
    shared: dict[str, str],
    inherited: Mapping[str, str],
    depth: int,
) -> Iterator[Step]:
    """`shared` holds the job's variables, to which a step may add."""
    for step in map(table, written):
        context = {**outer, "env": {**shared, **inherited}}
        own = {**inherited, **_texts(step.get("env"), context)}
        context["env"] = env = shared | own
        if _is_left_out(step, context):
            continue
        inputs = _texts(step.get("with"), context)
        if folder := _local(step.get("uses")):
            paths = (posixpath.normpath(f"{folder}/action.{end}") for end in ("yml", "yaml"))
            action = next(filter(None, (read_yaml(top, path) for path in paths)), {})
            within = {**outer, "inputs": _defaults(table(action, "inputs")) | inputs}
            inner = items(table(action, "runs").get("steps")) if depth < _DEEPEST else []
            yield from _steps(top, inner, within, shared, own, depth + 1)
            continue
        run = filled(step.get("run", ""), context)
        name, _, ref = filled(step.get("uses", ""), context).partition("@")
        folder = filled(step.get("working-directory", ""), context)
        yield Step(run, name, ref, inputs, folder.removeprefix(TREE).lstrip("/"), env)
        certain = holds(step.get("if", "true"), context)
        for indent, variable, value in _FOR_LATER_STEPS.findall(run):
            # An indented line is under a condition.
            shared[variable] = value if certain and not indent.strip("\n") else UNKNOWN
