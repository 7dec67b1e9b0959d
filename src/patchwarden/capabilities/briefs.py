"""What models are told about capabilities."""

import json
from collections.abc import Sequence
from pathlib import Path

from patchwarden.agent.templates import prompts_in
from patchwarden.records.registry import Promotion

_FOLDER = Path(__file__).with_name("prompts")
_TOLD = {
    *("id", "title", "summary", "command", "parameters", "allowed_targets"),
    *("required_evidence", "causal_paths", "max_blast_radius"),
}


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
    return prompts_in(_FOLDER, scale).get_template(template).render(**values)
