"""A run's stages, read off the times of its records."""

from collections.abc import Iterable
from datetime import datetime

from patchwarden.records.base import Record
from patchwarden.runs.chain import Link

# Each stage lasts from the latest record of one kind to the next record of one of the others.
_STAGES = {
    "prepare": ("configuration", ("environment",)),
    "baseline": ("environment", ("baseline",)),
    "worker": ("assignment", ("proposal",)),
    "examiner": ("configuration", ("examiner",)),
    "diagnosis": ("incident", ("diagnosis",)),
    "policy": ("candidate", ("policy", "refusal")),
    "proof": ("policy", ("proof", "refusal")),
}


class Stage(Record):
    name: str
    start: datetime
    end: datetime
    refused: bool

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()


def stages(links: Iterable[Link]) -> list[Stage]:
    """Return the stages that came to an end, in the order in which they began."""
    began: dict[str, datetime] = {}
    found = []
    for link in links:
        for name, (first, last) in _STAGES.items():
            if link.kind in last and name in began:
                refused = link.kind == "refusal"
                found.append(
                    Stage(name=name, start=began.pop(name), end=link.time, refused=refused)
                )
            if link.kind == first:
                began[name] = link.time
    return sorted(found, key=lambda stage: stage.start)
