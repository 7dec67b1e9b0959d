"""The commands that a project's workflows run on a pull request or a push."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from patchwarden.ci.workflows import Workflows, items, runs_on_changes
from patchwarden.languages.linters import Call, Linting
from patchwarden.languages.tables import table

_PRE_COMMIT = re.compile(r"pre-commit/action|.*/prek-action|tox-dev/action-pre-commit-uv")


def workflow_calls(workflows: Workflows, linting: Linting) -> Iterator[Call]:
    """Yield the commands of each step whose failure would fail its job."""
    for path, workflow in workflows.items():
        if not workflow or not runs_on_changes(workflow.get("on")):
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
