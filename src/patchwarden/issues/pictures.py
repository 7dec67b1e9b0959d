"""Adding pictures to an incident's evidence."""

import base64
from collections.abc import Iterable

from patchwarden.config.settings import Settings
from patchwarden.issues.formats.picture import Picture
from patchwarden.records.base import digest_of
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Evidence, Incident

_MOST_PICTURES = 5
_TOTAL_BYTES = 10_000_000
"""They are sent again with each request, and Gemini takes 20 MB in one."""


def with_pictures(
    incident: Incident, pictures: Iterable[tuple[str, Picture]], settings: Settings
) -> Incident:
    """Number the pictures, each given with its name, after the evidence that is there."""
    evidence, findings = list(incident.evidence), list(incident.findings)
    kept: dict[str, int] = {}
    for name, picture in pictures:
        digest, size = digest_of(picture.content), len(picture.content)
        if digest in kept:
            continue
        if settings.agent.pictures is False:
            findings.append(_left_out(name, "agent.pictures is false"))
        elif len(kept) == _MOST_PICTURES or sum(kept.values()) + size > _TOTAL_BYTES:
            most = f"{_MOST_PICTURES} pictures at most, of {_TOTAL_BYTES / 1e6:g} MB in all"
            findings.append(_left_out(name, f"it gets {most}"))
        else:
            kept[digest] = size
            data = base64.b64encode(picture.content).decode()
            item = Evidence(
                id=f"E{len(evidence) + 1}",
                category="picture",
                source=name,
                digest=digest,
                text="(a picture)",
                picture=f"data:{picture.media_type};base64,{data}",
            )
            evidence.append(item)
    return incident.model_copy(update={"evidence": tuple(evidence), "findings": tuple(findings)})


def _left_out(name: str, why: str) -> Finding:
    return Finding(
        rule="picture-unseen",
        severity="note",
        message=f"The model was not shown {name}: {why}.",
        remedy="Say in the issue what it shows.",
    )
