"""The settings and rules in force, and where each value came from."""

import os
from contextlib import suppress

from pydantic import JsonValue

from patchwarden.config.load import load_configuration
from patchwarden.errors import PatchwardenError
from patchwarden.host.files import checkout_top
from patchwarden.host.secrets import Secrets
from patchwarden.project import read_project, unrecorded_scope
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding
from patchwarden.runs.context import Options
from patchwarden.runs.store import redacted
from patchwarden.sandbox.plan import plan_projects
from patchwarden.verifier.project_checks.check import FoundCheck
from patchwarden.verifier.project_checks.find import find_checks
from patchwarden.verifier.rules.table import RULES


class Setting(Record):
    """A value, and the file, pack or option that gave it."""

    value: JsonValue
    source: str


class Policy(Record):
    """The `details` of `patchwarden dump-policy`."""

    settings: dict[str, Setting]
    packs: dict[str, str]
    rules: dict[str, str]
    checks: tuple[FoundCheck, ...]
    fingerprint: str


def describe_policy(options: Options) -> tuple[Policy, tuple[Finding, ...]]:
    """Return what is in force, without secrets, and the notes from loading it."""
    checks: tuple[FoundCheck, ...] = ()
    if options.repo.parts or checkout_top(options.repo):
        with unrecorded_scope() as scope:
            project = read_project(scope, options)
            # The settings of a project that cannot be tested yet are worth seeing too.
            with suppress(PatchwardenError):
                plan = plan_projects(project.repository, project.base, project.settings)
                found = (check for recipe in plan.recipes for check in find_checks(project, recipe))
                checks = tuple(dict.fromkeys(map(FoundCheck.of, found)))
        configuration, notes = project.configuration, project.notes
    else:
        # With no repository named or at hand, the defaults are still worth seeing.
        configuration, notes = load_configuration(None, config=options.config), ()
    secrets = Secrets.from_environ(os.environ)
    values: dict[str, JsonValue] = {}
    for table, content in configuration.public().items():
        if isinstance(content, dict):
            values |= {f"{table}.{key}": value for key, value in content.items()}
        else:
            values[table] = content

    def source(key: str) -> str:
        found = [s for k, s in configuration.sources.items() if k == key or k.startswith(f"{key}.")]
        return ", ".join(dict.fromkeys(found)) or "default"

    policy = Policy(
        settings={
            k: Setting(value=redacted(v, secrets), source=source(k)) for k, v in values.items()
        },
        packs=dict(configuration.packs),
        rules={rule.name: rule.summary for rule in RULES},
        checks=tuple(FoundCheck.model_validate(redacted(c.model_dump(), secrets)) for c in checks),
        fingerprint=configuration.fingerprint,
    )
    return policy, notes
