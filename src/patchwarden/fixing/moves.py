"""Deleting, renaming and restoring, which no worker can do. Policy and the proof judge it all."""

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


def apply_moves(
    repository: Repository,
    base: Base,
    tree: str,
    requests: Iterable[Request],
    origin: str | None = None,
    done: Iterable[Request] = (),
) -> str:
    """Return the tree with each request done in turn, or raise `BadRequest`.

    A file is restored from `origin`, by default the base. Earlier attempts' moves are `done`.
    """
    moves = [request for request in requests if request.verb in ("delete", "rename", "restore")]
    if len(moves) > _MOST:
        raise BadRequest(f"The answer deletes or renames more than {_MOST} times.", "Do less.")
    earlier = {(move.verb, _places(move)) for move in done}
    for move in moves:
        places = _places(move)
        # A model that describes its whole change again may ask again, which is no fault.
        if (move.verb, places) in earlier and not _visible_at(repository, base, tree, places[0]):
            continue
        if move.verb == "delete":
            gone = _files_at(repository, base, tree, path_in(move.value))
            tree = repository.edit(tree, dict.fromkeys(gone))
        elif move.verb == "restore":
            tree = _restore(repository, base, tree, origin or base.tree, path_in(move.value))
        else:
            tree = _rename(repository, base, tree, move.value)
    return tree


def _places(move: Request) -> tuple[str, ...]:
    return tuple(map(path_in, _ARROW.split(move.value)))


def _restore(repository: Repository, base: Base, tree: str, origin: str, place: str) -> str:
    then = _visible_at(repository, base, origin, place)
    now = (_visible_at if then else _files_at)(repository, base, tree, place)
    return repository.edit(tree, {**dict.fromkeys(now), **then})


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


def _visible_at(repository: Repository, base: Base, tree: str, place: str) -> dict[str, Entry]:
    """Return a file, or those of a folder. What is hidden does not exist here."""
    files = visible_files(repository, tree, base.hidden)
    return {path: entry for path, entry in files.items() if f"{path}/".startswith(f"{place}/")}


def _files_at(repository: Repository, base: Base, tree: str, place: str) -> dict[str, Entry]:
    if not (found := _visible_at(repository, base, tree, place)):
        raise BadRequest(
            f"There is no file or folder {place[:200]!r} to delete, rename or restore.",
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
