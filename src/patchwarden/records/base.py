"""What all records share."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Frozen and closed. A field added after a release needs a default, so that old runs open."""

    # Schemas are built on first use, which keeps start-up short.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, use_attribute_docstrings=True
    )
