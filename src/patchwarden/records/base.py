"""What all records share, and the digests that name them in every release."""

import hashlib
import json
from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue

DIGEST_PATTERN = "^[0-9a-f]{64}$"


class Record(BaseModel):
    """Frozen and closed. A field added after a release needs a default, so that old runs open."""

    # Schemas are built on first use, which keeps start-up short.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, use_attribute_docstrings=True
    )


R = TypeVar("R", bound=Record)


def indented(record: Record) -> bytes:
    """Return a record whole, as the content of a file that people read."""
    return record.model_dump_json(indent=2).encode() + b"\n"


def canonical(record: Record) -> bytes:
    """Defaults are left out, so that a field added later changes no digest. Never change one."""
    data = record.model_dump(mode="json", exclude_defaults=True)
    return json.dumps(data, indent=2, sort_keys=True).encode() + b"\n"


def digest(record: Record) -> str:
    """Return the SHA-256 of a record's canonical form."""
    return digest_of(canonical(record))


def digest_of(content: bytes) -> str:
    """Return the SHA-256 of bytes, in hex."""
    return hashlib.sha256(content).hexdigest()


def map_text(value: JsonValue, change: Callable[[str], str]) -> JsonValue:
    """Return JSON data with a change made to each of its strings, keys included."""
    if isinstance(value, dict):
        return {change(key): map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
