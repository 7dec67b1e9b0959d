"""A repository's GitHub workflows, as they are written."""

import re
from functools import lru_cache
from typing import Any

import yaml

from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.tables import table

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_EVENTS = {"pull_request", "pull_request_target", "push", "merge_group", "workflow_call"}
_MOST_CHARACTERS = 200_000

Workflows = dict[str, dict[str, Any] | None]


def read_yaml(top: ProjectFolder, path: str) -> dict[str, Any] | None:
    """Return a file's mapping, with every scalar as text, or None if it is not valid."""
    return _parsed(top.text(path)[:_MOST_CHARACTERS])


@lru_cache(maxsize=256)
def _parsed(text: str) -> dict[str, Any] | None:
    """Each project reads the same files, and none changes what it is given."""
    try:
        return table(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return None


def read_workflows(top: ProjectFolder) -> Workflows:
    """Return the repository's workflows by path."""
    return {path: read_yaml(top, path) for path in filter(_WORKFLOW.fullmatch, top.files)}


def items(value: object) -> list[Any]:
    """Return a list as it is, and anything else as an empty one."""
    return value if isinstance(value, list) else []


def merged(value: object) -> dict[str, Any]:
    """Return a mapping with what its `<<` brings in, which a loader of plain text leaves."""
    own = table(value)
    found: dict[str, Any] = {}
    for other in reversed(items(own.get("<<")) or [own["<<"]] if "<<" in own else []):
        found |= merged(other)
    return found | {key: each for key, each in own.items() if key != "<<"}


def runs_on_changes(on: object) -> bool:
    """Say whether these events start a workflow for a change, and not only for a release."""
    names = {str(name) for name in on} if isinstance(on, list | dict) else {str(on)}
    push = table(on, "push")
    is_release = "tags" in push and "branches" not in push
    return bool(names & _EVENTS - ({"push"} if is_release else set()))
