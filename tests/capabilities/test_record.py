import json

import jsonschema
import pytest
from pydantic import ValidationError

from patchwarden.capabilities.registry import read_registry
from patchwarden.records.base import canonical
from patchwarden.records.capability import Capability
from patchwarden.records.registry import entry_path
from tests.support.approvals import EXAMPLES, capability, promotion, record, revoked
from tests.support.repos import ROOT, base_of

FIFTEEN = (
    *("id", "title", "summary", "parameters", "allowed_targets", "prerequisites"),
    *("required_evidence", "max_blast_radius", "approval_policy", "idempotency"),
    *("timeout_seconds", "verification_steps", "rollback_steps", "source_evidence", "confidence"),
)


def test_the_schema_is_closed_and_takes_the_examples():
    schema = json.loads((ROOT / "schemas/capability.schema.json").read_text())
    assert {*FIFTEEN, "command"} <= set(schema["required"])
    assert all(
        part["additionalProperties"] is False for part in (schema, *schema["$defs"].values())
    )
    for name in ("format", "regenerate"):
        jsonschema.validate(json.loads((EXAMPLES / f"{name}.json").read_text()), schema)


@pytest.mark.parametrize(
    "command",
    [
        "make generate",
        [],
        ["make generate"],
        ["sh", "-c", "make"],
        ["/usr/bin/BASH", "x.sh"],
        ["env", "sh", "-c", "make"],
        ["python3.11", "-c", "print('{target}')"],
        ["python", "-Ic", "pass"],
        ["python", "-cprint({target})"],
        ["python", "-W", "ignore", "-c", "{target}"],
        ["python", "-m", "{target}"],
        ["node", "--eval=1"],
        ["{target}"],
        ["make", "{undeclared}"],
    ],
)
def test_a_command_is_a_list_with_no_shell_and_no_inline_code(command):
    for field in ({"command": command}, {"verification_steps": [command]}):
        with pytest.raises(ValidationError):
            capability(**field)


@pytest.mark.parametrize(
    "command",
    [
        ["python", "-m", "black", "-c", "{target}"],
        ["node", "tools/build.js", "-p", "{target}"],
        ["./tools/generate.sh", "{}", "a; b"],
    ],
)
def test_a_programs_own_options_are_its_business(command):
    assert capability(command=command).command == tuple(command)


@pytest.mark.parametrize(
    "change",
    [
        {"shell": True},
        {"id": "../escape"},
        {"max_blast_radius": "one file, at most"},
        {"max_blast_radius": {"paths": [], "files": 1, "lines": 1}},
        {"allowed_targets": ["broken\\"]},
        {"rollback_steps": ["git checkout ."]},
        {"verification_steps": []},
        {"timeout_seconds": 0},
        {"parameters": {"unused": {"type": "word", "max_length": 5}}},
        {"parameters": {"target": {"type": "word", "max_length": 5}}},
        {"command": ["make", "{n}"], "parameters": {"n": {"type": "integer"}}},
        {"command": ["make", "{n}"], "parameters": {"n": {"type": "string"}}},
    ],
)
def test_every_limit_is_structured(change):
    with pytest.raises(ValidationError):
        Capability.model_validate(record(**change))


def edited(old, new):
    text = canonical(promotion()).decode()
    assert old in text
    return text.replace(old, new)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("stamp", json.dumps(record())),
        ("stamp", edited('"lines": 2', '"lines": 2000')),
        ("stamp", edited('"version": 1', '"version": 2')),
        ("stamp", edited('"failed": 0', '"failed": 1')),
        ("stamp", edited('"verdict": "approve"', '"verdict": "reject"')),
        ("other", canonical(promotion())),
        ("stamp", "[]"),
        ("stamp", b"\xff{"),
    ],
)
def test_what_was_not_promoted_as_it_stands_is_not_in_the_registry(repository_of, name, content):
    repository = repository_of({entry_path(name): content})
    registry = read_registry(repository, base_of(repository).tree)
    assert not registry.entries
    assert [(found.rule, found.path) for found in registry.findings] == [
        ("capability-ignored", entry_path(name))
    ]


def test_the_registry_is_the_commits_and_not_the_checkouts(repository_of):
    repository = repository_of({entry_path("stamp"): canonical(revoked(promotion()))})
    (repository.checkout / entry_path("stamp")).write_bytes(canonical(promotion()))
    registry = read_registry(repository, base_of(repository).tree)
    assert (list(registry.entries), registry.active) == (["stamp"], ())
