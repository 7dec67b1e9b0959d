"""The promoted capabilities of one commit, and their offer to a model. The checkout is not read."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from patchwarden.agent.prompts import prompts_in
from patchwarden.config.load import validate
from patchwarden.errors import InvalidInput
from patchwarden.host.repository import Repository
from patchwarden.host.text import decode
from patchwarden.records.finding import Finding
from patchwarden.records.registry import REGISTRY, Promotion, entry_path

_LARGEST_ENTRY = 256 * 1024


_FOLDER = Path(__file__).with_name("prompts")
_TOLD = {
    *("id", "title", "summary", "command", "parameters", "allowed_targets"),
    *("required_evidence", "causal_paths", "max_blast_radius"),
}


@dataclass(frozen=True)
class Registry:
    """All that a call may name."""

    entries: Mapping[str, Promotion] = field(default_factory=dict)
    """By id, the revoked ones too."""
    findings: tuple[Finding, ...] = ()
    """A warning for each file that is no promotion, and so can never be called."""

    @property
    def active(self) -> tuple[Promotion, ...]:
        return tuple(entry for entry in self.entries.values() if entry.revocation is None)


def read_registry(repository: Repository, tree: str) -> Registry:
    """Read a tree's entries. A broken one gives a warning, and stops nothing."""
    entries, findings = {}, []
    for path in repository.files(tree):
        if path.startswith(f"{REGISTRY}/") and path.endswith(".json"):
            try:
                entry = _read_entry(repository, tree, path)
                entries[entry.capability.id] = entry
            except InvalidInput as error:
                findings.append(_ignored(path, error.message))
    return Registry(entries, tuple(findings))


def parse_json(content: bytes, source: str) -> dict[str, object]:
    """Return the object that `content` holds, or raise `InvalidInput`."""
    try:
        data = json.loads(decode(content, source))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{source} is not valid JSON: {error}.", "Mend it there.") from error
    if not isinstance(data, dict):
        raise InvalidInput(f"{source} is not a JSON object.", "Mend it there.")
    return data


def _read_entry(repository: Repository, tree: str, path: str) -> Promotion:
    small = repository.files(tree)[path].size <= _LARGEST_ENTRY
    if not small or (content := repository.read(tree, path)) is None:
        raise InvalidInput(f"{path} is a link, or is too large.")
    data = parse_json(content, path)
    if "capability" not in data:
        raise InvalidInput(f"{path} was never promoted.")
    entry = validate(Promotion, data, path)
    if path != entry_path(entry.capability.id):
        raise InvalidInput(f"{path} is not named for its id, {entry.capability.id}.")
    return entry


def _ignored(path: str, why: str) -> Finding:
    return Finding(
        rule="capability-ignored",
        severity="warning",
        message=why,
        path=path,
        remedy="It cannot be called. Put it through `patchwarden capability`, or remove it.",
    )


def offer(entries: Sequence[Promotion]) -> str:
    """Return the end of the diagnoser's prompt. It is trusted: a person reviewed each record."""
    records = [
        json.dumps(
            {"version": entry.version, "digest": entry.digest}
            | entry.capability.model_dump(mode="json", include=_TOLD)
        )
        for entry in entries
    ]
    return render("offer.md", records=records) if records else ""


def render(template: str, scale: float = 1, **values: object) -> str:
    """Fill in one of the prompts about capabilities."""
    return prompts_in(_FOLDER, scale).get_template(template).render(**values)
