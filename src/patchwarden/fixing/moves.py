"""Deleting and renaming, which no worker can do. Policy and the proof judge what comes of it."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from patchwarden.agent.workspace import is_plain, visible_files
from patchwarden.errors import UnusablePatch
from patchwarden.fixing.answer import Request, path_in
from patchwarden.host.repository import Entry, Repository
from patchwarden.languages.project import is_hidden
from patchwarden.records.patch import Base

_ARROW = re.compile(r"\s*(?:-+>|=>|→)\s*")
_MOST = 200


class BadRequest(UnusablePatch):
    """What a model's answer asks for cannot be done."""

    rule = "bad-request"


def apply_moves(repository: Repository, base: Base, tree: str, requests: Iterable[Request]) -> str:
    """Return the tree with each deletion and renaming done in turn, or raise `BadRequest`."""
    moves = [request for request in requests if request.verb in ("delete", "rename")]
    if len(moves) > _MOST:
        raise BadRequest(f"The answer deletes or renames more than {_MOST} times.", "Do less.")
    for move in moves:
        if move.verb == "delete":
            gone = _files_at(repository, base, tree, path_in(move.value))
            tree = repository.edit(tree, dict.fromkeys(gone))
        else:
            tree = _rename(repository, base, tree, move.value)
    return tree


def _rename(repository: Repository, base: Base, tree: str, value: str) -> str:
    if len(sides := _ARROW.split(value)) != 2:
        raise BadRequest(
            f"{value[:200]!r} does not name an old path and a new one.",
            "Write `RENAME FILE: old/path -> new/path`, one to a line.",
        )
    old, new = map(path_in, sides)
    files = _files_at(repository, base, tree, old)
    tree = repository.edit(tree, dict.fromkeys(files))
    moved = {new + path.removeprefix(old): entry for path, entry in files.items()}
    # One answer for every obstacle, so that it tells nothing of a hidden one.
    if not _is_free(repository, tree, new) or any(is_hidden(base, path) for path in moved):
        raise BadRequest(
            f"{old[:200]!r} cannot be renamed to {new[:200]!r}: that path is taken or not allowed.",
            "Give the whole new path, inside the repository. Do not write the new file yourself: "
            "edit the old one, and your edits move with it.",
        )
    return repository.edit(tree, moved)


def _files_at(repository: Repository, base: Base, tree: str, place: str) -> dict[str, Entry]:
    """Return a file, or those of a folder. What is hidden does not exist here."""
    files = visible_files(repository, tree, base.hidden)
    found = {path: entry for path, entry in files.items() if f"{path}/".startswith(f"{place}/")}
    if not found:
        raise BadRequest(
            f"There is no file or folder {place[:200]!r} to delete or rename.",
            "Give one path from the top of the repository, with no wildcard and no remark.",
        )
    return found


def _is_free(repository: Repository, tree: str, place: str) -> bool:
    """Git would silently drop a file or a folder that stands in the way."""
    files = repository.files(tree)
    return (
        is_plain(place)
        and place.isprintable()
        and not any(f"{path}/".startswith(f"{place}/") for path in files)
        and not any(str(folder) in files for folder in PurePosixPath(place).parents)
    )
