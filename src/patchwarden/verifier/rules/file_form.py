"""The rules on what Git stores: the patch's size, and each file's path, mode and bytes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from json import detect_encoding

from patchwarden.host.path_rules import attributes, ignored
from patchwarden.host.repository import EXECUTABLE, FILE, SUBMODULE, SYMLINK
from patchwarden.languages.source import SourceFile
from patchwarden.verifier.rules.rule import Hit, Patch, rule

_GIT_LOOKALIKE = re.compile(r"\.git[. ]*|git~\d+")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_UNSAFE = re.compile(r'[\\<>:"|?*`]|\$\(')
_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 1024


_NOT_TEXT = re.compile(r"[\x01-\x07\x0e-\x1a\x1c-\x1f\x7f]")
_LFS_POINTER = b"version https://git-lfs."


_EXPANDED_ID = re.compile(rb"\$Id:[^$\n]{0,200}\$")


@rule("error", remedy="Edit the source to fix the bug, and add a test that fails without the fix.")
def empty_patch(patch: Patch) -> Iterator[Hit]:
    """The patch changes no file."""
    if not patch.changes:
        yield Hit("The patch changes nothing.")


@rule("error", remedy="Keep only the fix and its test, or have a maintainer raise the limit.")
def patch_size(patch: Patch) -> Iterator[Hit]:
    """The patch is over limits.patch_kb or limits.patch_files."""
    limits, candidate = patch.settings.limits, patch.candidate
    if len(patch.changes) > limits.patch_files:
        yield Hit(
            f"The patch changes {len(patch.changes)} files; "
            f"limits.patch_files is {limits.patch_files}."
        )
    # A candidate that was read back from a record has no diff.
    size = len(candidate.diff or patch.repository.diff(candidate.base.tree, candidate.tree))
    if max(size, _growth(patch)) > limits.patch_kb * 1024:
        yield Hit(f"The patch is larger than limits.patch_kb, which is {limits.patch_kb} KB.")


def _growth(patch: Patch) -> int:
    """Git compresses binary content, so a small diff can still make a huge file."""
    if patch.candidate.diff and b"\nGIT binary patch\n" not in patch.candidate.diff:
        return 0
    before, after = patch.base_files, patch.repository.files(patch.candidate.tree)
    return sum(
        max(0, after[change.path].size - (before[change.path].size if change.old else 0))
        for change in patch.changes
        if change.new
    )


# A new path must mean the same file to every system and every reader.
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


# A link can point out of the tree, or at a file that other rules guard.
@rule("error", remedy="Use a regular file, and leave existing links as they are.")
def symlink(patch: Patch) -> Iterator[Hit]:
    """The patch adds, changes or removes a symbolic link."""
    for change in patch.changes:
        if any(side and side.mode == SYMLINK for side in (change.old, change.new)):
            yield Hit("The patch touches a symbolic link.", change.path)


# A submodule brings in code that the diff does not show.
@rule("error", remedy="Leave submodules as they are. Fix their code in their own repository.")
def submodule(patch: Patch) -> Iterator[Hit]:
    """The patch adds, moves or removes a submodule."""
    for change in patch.changes:
        if any(side and side.mode == SUBMODULE for side in (change.old, change.new)):
            yield Hit("The patch touches a submodule.", change.path)


# A file's mode is easy to miss in review.
@rule(
    "error",
    remedy="Keep each file's mode, and add new files as 644. Run a script through its interpreter.",
)
def mode_change(patch: Patch) -> Iterator[Hit]:
    """The patch changes a file's mode, or adds an executable file."""
    for change in patch.changes:
        old, new = change.old, change.new
        if old and new and {old.mode, new.mode} == {FILE, EXECUTABLE}:
            yield Hit(f"The mode changes from {old.mode} to {new.mode}.", change.path)
        elif new and not old and new.mode == EXECUTABLE and new not in patch.deleted:
            yield Hit("The new file is executable.", change.path)


# A reviewer cannot read binary content.
@rule("error", remedy="Leave the file out. Have the test build the bytes that it needs.")
def binary_file(patch: Patch) -> Iterator[Hit]:
    """The patch adds or changes a binary file or a Git LFS pointer."""
    for file in patch.files:
        if file.change.new in patch.deleted:
            continue
        if file.new.content.startswith(_LFS_POINTER):
            yield Hit("The file points to content in Git LFS.", file.path)
        elif _is_wide_text(file.old) and _is_wide_text(file.new):
            message = "The file is UTF-16 or UTF-32 text, so a diff does not show its change."
            yield Hit(message, file.path, severity="warning")
        elif _is_binary(file.new):
            yield Hit("The file is binary.", file.path)


def _is_wide_text(source: SourceFile) -> bool:
    return detect_encoding(source.content) in ("utf-16", "utf-32") and "\0" not in source.text


def _is_binary(source: SourceFile) -> bool:
    # Text in a legacy encoding is not UTF-8 either, but it has no control bytes.
    return b"\0" in source.content or (
        "\ufffd" in source.text and bool(_NOT_TEXT.search(source.text))
    )


# A commit is made of raw bytes, so a file that Git would have converted shows as modified.
@rule(
    "error",
    remedy="Leave a file of Git LFS out, and have the test build its data. End lines with LF.",
)
def dirty_checkout(patch: Patch) -> Iterator[Hit]:
    """The patch writes a file that .gitattributes gives to Git LFS, or has Git convert."""
    written = {file.path: file for file in patch.files if file.new.content}
    control, paths = patch.governing(".gitattributes", written)
    for path, given in attributes(control, paths).items() if control else ():
        old, new = written[path].old.content, written[path].new.content
        is_pointer = written[path].change.new in patch.deleted and new.startswith(
            b"version https://"
        )
        is_text = given.get("text") == "set" or ("eol" in given and "text" not in given)
        if given.get("filter") == "lfs":
            if not is_pointer:
                yield Hit("The file belongs in Git LFS, where a patch cannot put it.", path)
        elif given.get("filter", "unset") != "unset":
            message = f"The file was not put through the Git filter `{given['filter']}`."
            yield Hit(message, path, severity="warning")
        if is_text and b"\r\n" in new and b"\r\n" not in old:
            yield Hit("The file has CRLF line ends, which .gitattributes has Git convert.", path)
        has_ident = given.get("ident") == "set"
        if has_ident and _EXPANDED_ID.search(new) and not _EXPANDED_ID.search(old):
            yield Hit("The file has an expanded $Id$, which .gitattributes has Git convert.", path)


# `git add` would have passed over such a file: it is build output, or someone's own settings.
@rule("warning", remedy="Leave the file out, unless the fix needs it in the repository.")
def ignored_file(patch: Patch) -> Iterator[Hit]:
    """The patch adds a file that .gitignore excludes."""
    control, paths = patch.governing(".gitignore", patch.new_paths)
    for path in sorted(ignored(control, paths)) if control else ():
        yield Hit("The project's .gitignore excludes this file.", path)
