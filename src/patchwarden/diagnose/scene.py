"""All that an investigation may look at, and what a worker really saw of it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from posixpath import normpath

from patchwarden.records.attempt import ToolCall
from patchwarden.records.incident import Evidence, Incident
from patchwarden.records.patch import Base

# Both SDKs state the lines that they show, which may be fewer than were asked for. Only notices
# come before that header, so a file cannot forge it.
_SHOWN = re.compile(r"^@@ lines (\d+)-(\d+)(.*)@@$", re.M)


@dataclass(frozen=True)
class Scene:
    incident: Incident
    base: Base
    files: Collection[str]
    """The paths that a worker can see of the tree."""
    read: Callable[[str], bytes | None]
    """Gives a regular file's bytes."""

    @cached_property
    def folder(self) -> str:
        """Where the evidence appears, so that it covers nothing of the repository's."""
        taken = {path.partition("/")[0].lower() for path in self.files}
        name = "evidence"
        while name in taken:
            name += "_"
        return name

    @property
    def exhibits(self) -> dict[str, str]:
        return {f"{item.id}.txt": item.text for item in self.incident.evidence}

    def path_of(self, item: Evidence) -> str:
        return f"{self.folder}/{item.id}.txt"

    def evidence(self, name: str) -> Evidence | None:
        """Return the item with this id, or at this path."""
        items = self.incident.evidence
        return next((item for item in items if name in (item.id, self.path_of(item))), None)


class Seen:
    """The lines that one worker's reads showed it."""

    def __init__(self, calls: Iterable[ToolCall]) -> None:
        self._spans: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._lengths: dict[str, int] = {}
        for call in calls:
            header = _SHOWN.search(call.result)
            if call.name == "read_file" and not call.failed and header:
                path = normpath(f"/{call.arguments.get('file_path')}").lstrip("/")
                if "mid-line" not in header[3]:
                    self._spans[path].append((int(header[1]), int(header[2])))
                if length := re.match(r" of (\d+)", header[3]):
                    self._lengths[path] = int(length[1])

    def length(self, path: str) -> int | None:
        """Return how many lines a file has, if it was opened."""
        return self._lengths.get(path)

    def covers(self, path: str, first: int, last: int) -> bool:
        for start, end in sorted(self._spans[path]):
            if start <= first:
                first = max(first, end + 1)
        return first > last

    def covers_all(self, path: str) -> bool:
        return path in self._lengths and self.covers(path, 1, self._lengths[path])
