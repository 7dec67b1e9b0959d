"""A new path must mean the same file to every system and every reader."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from patchwarden.verifier.rules.rule import Hit, Patch, rule

_GIT_LOOKALIKE = re.compile(r"\.git[. ]*|git~\d+")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_UNSAFE = re.compile(r'[\\<>:"|?*`]|\$\(')
_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 1024


@rule(
    "error",
    remedy="Give the file a plain name that differs from the others by more than case or accents.",
)
def odd_path(patch: Patch) -> Iterator[Hit]:
    """A new path has unsafe characters, imitates .git, or collides with another."""
    if not patch.new_paths:
        return
    known = _with_folders(patch.base_files)
    removed = {change.path for change in patch.changes if not change.new}
    spellings = defaultdict(set)
    for path in _with_folders({*patch.base_files, *patch.new_paths} - removed):
        spellings[_folded(path)].add(path)
    for path in patch.new_paths:
        for step in sorted(_with_folders([path]) - known):
            fault = _fault(step)
            if not fault and len(spellings[_folded(step)]) > 1:
                fault = "differs from another only in case or Unicode form"
            if fault:
                yield Hit(f"The path {fault}.", path)
                break


def _with_folders(paths: Iterable[str]) -> set[str]:
    # Deeper steps are not needed: the path is too long by then.
    split = (path.split("/", _MAX_PATH_BYTES) for path in paths)
    return {step for parts in split for step in accumulate(parts, lambda a, b: f"{a}/{b}")}


def _folded(path: str) -> str:
    return unicodedata.normalize("NFKC", path).casefold()


def _fault(path: str) -> str | None:
    name = path.rpartition("/")[2]
    if not name.isprintable():
        return "holds a control or invisible character"
    if _GIT_LOOKALIKE.fullmatch(_folded(name)):
        return "imitates Git's own folder"
    if _UNSAFE.search(name) or name.startswith(("-", " ")) or name.endswith((".", " ")):
        return "holds a character that shells or other systems treat specially"
    if _WINDOWS_DEVICE.fullmatch(name.lower()):
        return "names a device on Windows"
    if len(name.encode()) > _MAX_NAME_BYTES or len(path.encode()) > _MAX_PATH_BYTES:
        return "is too long"
    return None
