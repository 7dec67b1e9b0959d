"""The Action's inputs and the runner's variables. An empty one is unset."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from patchwarden.errors import InvalidInput
from patchwarden.kinds import CHECK_KINDS

_OVERRIDES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "model": ("agent", str),
    "base-url": ("agent", str),
    "worker": ("agent", str),
    "max-attempts": ("limits", int),
    "max-turns": ("limits", int),
    "max-cost": ("limits", float),
    "budget-seconds": ("limits", float),
}
"""The inputs that stand for a setting of the same name: its table, and how it is read."""


@dataclass(frozen=True)
class Inputs:
    """All that the step was given, parsed once."""

    event_name: str
    event_path: Path
    workspace: Path
    repository: str
    commit: str
    run_id: int | None
    run_attempt: str
    temp: Path | None
    stage: str
    """"gate", "work" or "deliver", or empty for all three in one job; or "warm"."""
    cache: str
    """"true" or "auto" if GitHub's cache is to be used, and else empty."""
    to_github: bool
    label: str
    kind: str
    """For a pull request, and for an issue whose label or dispatch names none. May be empty."""
    issues: str
    model: str
    config: Path | None
    probes: Path | None
    runs: Path | None
    overrides: Mapping[str, Mapping[str, Any]]
    ticket: str
    record: Path | None
    record_digest: str
    token: str = field(repr=False)
    api_key: str = field(repr=False)


def read_inputs(environ: Mapping[str, str]) -> Inputs:
    """Parse the step's variables, or raise `InvalidInput`."""

    def given(name: str) -> str:
        return environ.get(f"PATCHWARDEN_{name.upper().replace('-', '_')}", "").strip()

    def path(name: str) -> Path | None:
        return workspace / given(name) if given(name) else None

    def choice(name: str, *choices: str) -> str:
        if given(name).lower() not in ("", *choices):
            raise InvalidInput(
                f"The input {name} is {given(name)!r}.", f"Use one of: {', '.join(choices)}."
            )
        return given(name).lower()

    for name in ("GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH"):
        if not environ.get(name):
            raise InvalidInput(f"{name} is not set.", "Outside a workflow, use `patchwarden run`.")
    workspace = Path(environ.get("GITHUB_WORKSPACE", "")).absolute()
    run_id, temp = environ.get("GITHUB_RUN_ID", ""), environ.get("RUNNER_TEMP")
    cache = choice("use-cache", "auto", "true", "false") or "auto"
    keeps_its_own = environ.get("RUNNER_ENVIRONMENT") == "self-hosted"
    return Inputs(
        event_name=environ["GITHUB_EVENT_NAME"],
        event_path=Path(environ["GITHUB_EVENT_PATH"]),
        workspace=workspace,
        repository=environ.get("GITHUB_REPOSITORY", ""),
        commit=environ.get("GITHUB_SHA", ""),
        run_id=int(run_id) if run_id.isdecimal() else None,
        run_attempt=environ.get("GITHUB_RUN_ATTEMPT", ""),
        temp=Path(temp) if temp else None,
        stage=choice("stage", "gate", "work", "deliver", "warm"),
        cache="" if cache == "false" or (cache == "auto" and keeps_its_own) else cache,
        to_github=choice("delivery", "file", "github") == "github",
        label=given("label") or "patchwarden",
        kind=choice("kind", *CHECK_KINDS),
        issues=given("issues"),
        model=given("model"),
        config=path("config"),
        probes=path("probes"),
        runs=path("runs"),
        overrides=_overrides(given),
        ticket=given("ticket"),
        record=path("record"),
        record_digest=given("record-digest"),
        token=given("github-token") or environ.get("GITHUB_TOKEN", "").strip(),
        api_key=given("api-key"),
    )


def _overrides(given: Callable[[str], str]) -> dict[str, dict[str, Any]]:
    overrides: dict[str, dict[str, Any]] = {}
    for name, (table, read) in _OVERRIDES.items():
        if not (text := given(name)):
            continue
        try:
            value = read(text)
        except ValueError:
            value = math.nan
        if read is not str and not 0 < value < math.inf:
            kind = "whole number" if read is int else "number"
            raise InvalidInput(f"The input {name} is {text!r}.", f"Give a {kind} above zero.")
        overrides.setdefault(table, {})[name.replace("-", "_")] = value
    return overrides
