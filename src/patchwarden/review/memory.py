"""Finding the answers that earlier runs paid for, also runs that were killed."""

from contextlib import suppress
from pathlib import Path

from patchwarden.errors import PatchwardenError
from patchwarden.records.review import TaskResult
from patchwarden.runs.chain import RECORDS, read_chain
from patchwarden.runs.store import list_runs

FINISHED = "finished"
"""The kind of record that holds one answer."""


def recall(runs: Path) -> dict[str, TaskResult]:
    """Return answers by key. A run that does not verify gives none, so its work is done again."""
    found: dict[str, TaskResult] = {}
    for folder in list_runs(runs):
        with suppress(OSError, PatchwardenError):
            if any((folder / RECORDS).glob(f"*-{FINISHED}-*.json")):
                found |= {each.key: each for each in read_chain(folder).all(FINISHED, TaskResult)}
    return found
