"""The one text of a record that a person approves, whose SHA-256 names it in every release."""

import json

from patchwarden.records.base import Record
from patchwarden.records.chain import digest_of

DIGEST_PATTERN = "^[0-9a-f]{64}$"


def canonical(record: Record) -> bytes:
    """Defaults are left out, so that a field added later changes no digest. Never change one."""
    data = record.model_dump(mode="json", exclude_defaults=True)
    return json.dumps(data, indent=2, sort_keys=True).encode() + b"\n"


def digest(record: Record) -> str:
    return digest_of(canonical(record))
