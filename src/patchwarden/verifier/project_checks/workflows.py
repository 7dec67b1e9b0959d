"""The commands that a project's workflows run on a pull request or a push."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import yaml

from patchwarden.languages.linters import Call, Linting
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.manifests import table

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_EVENTS = {"pull_request", "pull_request_target", "push", "merge_group", "workflow_call"}
_PRE_COMMIT = re.compile(r"pre-commit/action|.*/prek-action|tox-dev/action-pre-commit-uv")
_MOST_CHARACTERS = 200_000

Workflows = dict[str, dict[str, Any] | None]


def read_yaml(top: ProjectFolder, path: str) -> dict[str, Any] | None:
    """Return a file's mapping, with every scalar as text, or None if it is not valid."""
    try:
        return table(yaml.load(top.text(path)[:_MOST_CHARACTERS], yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return None


def read_workflows(top: ProjectFolder) -> Workflows:
    """Return the repository's workflows by path."""
    return {path: read_yaml(top, path) for path in filter(_WORKFLOW.fullmatch, top.files)}


def items(value: object) -> list[Any]:
    """Return a list as it is, and anything else as an empty one."""
    return value if isinstance(value, list) else []


def workflow_calls(workflows: Workflows, linting: Linting) -> Iterator[Call]:
    """Yield the commands of each step whose failure would fail its job."""
    for path, workflow in workflows.items():
        if not workflow or not _runs_on_changes(workflow.get("on")):
            continue
        for job in map(table, table(workflow, "jobs").values()):
            defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
            packages: list[str] = []
            for step in map(table, items(job.get("steps"))):
                if any(str(e.get("continue-on-error")).lower() == "true" for e in (job, step)):
                    continue
                for call in _step(path, defaults | step, linting):
                    packages += linting.installs(call) if linting.installs else ()
                    yield replace(call, packages=tuple(packages))


def _runs_on_changes(on: object) -> bool:
    names = {str(name) for name in on} if isinstance(on, list | dict) else {str(on)}
    push = table(on, "push")
    is_release = "tags" in push and "branches" not in push
    return bool(names & _EVENTS - ({"push"} if is_release else set()))


def _step(path: str, step: dict[str, Any], linting: Linting) -> Iterator[Call]:
    if "run" in step:
        folder = _plain(step.get("working-directory", ""))
        return Call((), "", path).at("" if "$" in folder else folder).script(_plain(step["run"]))
    action = str(step.get("uses", "")).partition("@")[0]
    if _PRE_COMMIT.fullmatch(action):
        return iter(())  # Its hooks are read whether or not a workflow runs them.
    linter = next((e for e in linting.linters if e.action and re.fullmatch(e.action, action)), None)
    if not linter:
        return iter([Call((shlex.quote(action),), "", path)] if action else [])
    given = {name: _plain(value) for name, value in table(step, "with").items()}
    keys = ("args", "options", "configuration", "extra-args", "src")
    arguments = " ".join(given[key].replace("\n", " ") for key in keys if key in given)
    version = given.get("version", "").replace(" ", "").removeprefix("v")
    call = Call((), "", path, version if re.match(r"[\d<>=~]", version) else "")
    return call.script(f"{linter.command.split()[0]} {arguments}")


def _plain(value: object) -> str:
    """An expression becomes a variable, whose value is just as unknown."""
    return re.sub(r"\$\{\{.*?\}\}", "$UNKNOWN", value if isinstance(value, str) else "")
