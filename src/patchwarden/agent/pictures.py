"""The pictures of a run's evidence. Each worker gets them, until they turn out to be of no use."""

from collections.abc import Iterable

from patchwarden.protocol import Picture
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Evidence

UNSEEN = "\nThe pictures in the evidence cannot be shown to you. Do not guess what they hold.\n"


class PicturesUnseen(Exception):
    """The model takes no pictures, or not these. Nothing was paid for yet."""

    def __init__(self, why: str, remedy: str) -> None:
        self.why, self.remedy = why, remedy


class Pictures:
    """Shared by workers that may run at the same time."""

    def __init__(self, evidence: Iterable[Evidence]) -> None:
        self._items = [item for item in evidence if item.picture]
        self.notes: tuple[Finding, ...] = ()

    @property
    def shown(self) -> tuple[Picture, ...]:
        items = () if self.notes else self._items
        return tuple(Picture(caption=f"This picture is {e.id}:", url=e.picture) for e in items)

    def withdraw(self, unseen: PicturesUnseen) -> None:
        names = ", ".join(item.source for item in self._items)
        message = f"The model was not shown {names}: {unseen.why}"
        remedy = f"Say in the issue what they show. {unseen.remedy}".strip()
        self.notes = (
            Finding(rule="picture-unseen", severity="note", message=message, remedy=remedy),
        )
