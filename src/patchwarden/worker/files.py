"""What the file tools act on.

The SDK's own backend rewrites line ends, cannot open a name like `[...slug]` or a file that is not
UTF-8, and overlooks dot-folders. A refusal here is raised, and reaches the model as a tool error.
"""

import codecs
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

from deepagents.backends.protocol import (
    BackendProtocol,
    EditResult,
    FileData,
    FileDownloadResponse,
    FileInfo,
    GlobResult,
    GrepMatch,
    GrepResult,
    LsResult,
    ReadResult,
    WriteResult,
)
from wcmatch import glob as wildcards

_LARGEST_FILE = 10 * 1024 * 1024
_LONGEST_MATCH = 500
_DEEPEST_PATH = 100
_GLOB_FLAGS = wildcards.BRACE | wildcards.GLOBSTAR | wildcards.DOTGLOB | wildcards.MATCHBASE


_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Document:
    """A text file that a model sees as plain Unicode with LF line ends, whatever its bytes are."""

    text: str = ""
    """With the file's own line ends."""
    mark: bytes = b""
    encoding: str = "utf-8"

    @classmethod
    def decode(cls, content: bytes) -> Self | None:
        """Return None for a binary file."""
        mark, encoding = next((m for m in _MARKS if content.startswith(m[0])), (b"", "utf-8"))
        try:
            document = cls(content[len(mark) :].decode(encoding), mark, encoding)
        except UnicodeDecodeError:
            # Latin-1 gives every byte back unchanged, whatever the true encoding is.
            document = cls(content.decode("latin-1"), b"", "latin-1")
        return None if "\0" in document.text else document

    def encode(self) -> bytes:
        try:
            return self.mark + self.text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise ValueError(
                f"the file's encoding cannot hold {error.object[error.start]!a}; use an escape"
            ) from error

    @property
    def plain(self) -> str:
        return _LINE_END.sub("\n", self.text)

    def rewritten(self, content: str) -> Self:
        """Replace all the text. Content with carriage returns of its own is taken as it is."""
        if self.mark:
            content = content.removeprefix("\ufeff")
        if "\r" not in content and 2 * self.text.count("\r\n") > self.text.count("\n"):
            content = content.replace("\n", "\r\n")
        return replace(self, text=content)

    def edited(self, old: str, new: str) -> tuple[Self, int]:
        """Replace every `old`, and count them. What both share keeps its bytes."""
        old, new = _LINE_END.sub("\n", old), _LINE_END.sub("\n", new)
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        parts = (old[:head], old[head : len(old) - tail], old[len(old) - tail :])
        middle = new[head : len(new) - tail]

        def substitute(match: re.Match[str]) -> str:
            near = _LINE_END.search(self.text, match.end(1)) or _LINE_END.search(self.text)
            return match[1] + middle.replace("\n", near[0] if near else "\n") + match[3]

        text, count = re.subn("".join(map(_with_any_line_end, parts)), substitute, self.text)
        return replace(self, text=text), count


class WorkspaceBackend(BackendProtocol):
    """One folder, shown as `/`, out of which no path leads."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._questioned: set[str] = set()

    def ls(self, path: str) -> LsResult:
        with self._at(path) as folder:
            children = sorted(folder.iterdir())
        return LsResult(entries=[self._info(child) for child in children])

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> ReadResult:
        with self._at(file_path) as file:
            # The SDK would also end a line at a form feed or U+2028, unlike grep and Git.
            lines = _load(file).plain.removesuffix("\n").split("\n")
        if (start := max(offset, 0)) >= len(lines):
            return ReadResult(error=f"Line offset {start} exceeds file length ({len(lines)} lines)")
        end = min(start + max(limit, 1), len(lines))
        return ReadResult(
            file_data=FileData(content="\n".join(lines[start:end]), encoding="utf-8"),
            start_line=start + 1,
            end_line=end,
            total_lines=len(lines),
            next_offset=end if end < len(lines) else None,
        )

    def write(self, file_path: str, content: str) -> WriteResult:
        with self._at(file_path) as file:
            # A model that stutters can nest folders deeper than anything can remove.
            if len(file.parts) > _DEEPEST_PATH:
                raise ValueError("the path is too deep")
            # A file that lands under the wrong root could not be deleted again.
            if file_path not in self._questioned and (hint := self._other_root(file_path)):
                self._questioned.add(file_path)
                raise ValueError(f"not written{hint} If you do want the new folder, write it again")
            old = Document.decode(file.read_bytes()) if file.is_file() else None
            encoded = (old or Document()).rewritten(content).encode()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(encoded)
        return WriteResult(path=file_path)

    def edit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> EditResult:
        with self._at(file_path) as file:
            if not old_string:
                raise ValueError("old_string is empty")
            document, count = _load(file).edited(old_string, new_string)
            if not count:
                raise ValueError("old_string was not found; read the file and copy it exactly")
            if count > 1 and not replace_all:
                raise ValueError(f"old_string occurs {count} times; add context or set replace_all")
            file.write_bytes(document.encode())
        return EditResult(path=file_path, occurrences=count)

    def glob(self, pattern: str, path: str | None = None) -> GlobResult:
        return GlobResult(matches=[self._info(file) for file in self._find(path, pattern)])

    def grep(
        self,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        *,
        max_count: int | None = None,
    ) -> GrepResult:
        found = (match for file in self._find(path, glob) for match in self._search(file, pattern))
        matches = list(islice(found, max_count))
        return GrepResult(matches=matches, truncated=next(found, None) is not None)

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        """Summarisation reads its earlier notes this way, to add to them."""
        return [self._download(path) for path in paths]

    def _download(self, path: str) -> FileDownloadResponse:
        with suppress(ValueError), self._at(path) as file:
            return FileDownloadResponse(path=path, content=file.read_bytes())
        return FileDownloadResponse(path=path, error="file_not_found")

    @contextmanager
    def _at(self, path: str) -> Iterator[Path]:
        """Find a path inside the root, and word any failure without the host's own paths."""
        try:
            real = Path(os.path.realpath(self._root / path.lstrip("/")))
            # At a loop of links realpath gives up, and may leave other links unresolved.
            if not real.is_relative_to(self._root) or os.path.realpath(real) != str(real):
                raise ValueError("it leads outside the repository")
            yield real
        except OSError as error:
            hint = self._other_root(path) if isinstance(error, FileNotFoundError) else ""
            raise ValueError(f"{path}: {error.strerror}{hint}") from error
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def _other_root(self, path: str) -> str:
        """Return a hint if a path begins as on another machine, as in a stack trace."""
        parts = [part for part in path.split("/") if part]
        top = {child.name: child for child in os.scandir(self._root)}
        if parts and parts[0] in top:
            return ""
        for start, part in enumerate(parts[:-1]):
            if part in top and top[part].is_dir(follow_symlinks=False):
                return f". The repository is at /: did you mean /{'/'.join(parts[start:])}?"
        return ""

    def _find(self, path: str | None, pattern: str | None) -> Iterator[Path]:
        """Yield the regular files at or below a path. Links are not followed."""
        matcher = wildcards.compile(
            (pattern or "*").removeprefix("./").lstrip("/"), flags=_GLOB_FLAGS
        )
        with self._at(path or "/") as top:
            if stat.S_ISREG(top.stat().st_mode):
                yield top
            for folder, folders, names in os.walk(top):
                folders.sort()
                prefix = f"{folder}/"[len(str(top)) + 1 :]
                files = (Path(folder, n) for n in sorted(names) if matcher.match(prefix + n))
                yield from (file for file in files if not file.is_symlink())

    def _search(self, file: Path, pattern: str) -> Iterator[GrepMatch]:
        with suppress(OSError, ValueError):
            document = _load(file)
            lines = document.plain.split("\n") if pattern in document.text else []
            for number, line in enumerate(lines, 1):
                if (column := line.find(pattern)) >= 0:
                    start = max(0, column - _LONGEST_MATCH // 2)
                    text = line[start : start + _LONGEST_MATCH]
                    yield GrepMatch(path=self._name(file), line=number, text=text)

    def _info(self, file: Path) -> FileInfo:
        is_dir = not file.is_symlink() and file.is_dir()
        return FileInfo(path=self._name(file) + "/" * is_dir, is_dir=is_dir)

    def _name(self, file: Path) -> str:
        return os.fsencode(f"/{file.relative_to(self._root)}").decode(errors="replace")


def _load(file: Path) -> Document:
    if file.stat().st_size > _LARGEST_FILE:
        raise ValueError("the file is too large")
    if (document := Document.decode(file.read_bytes())) is None:
        raise ValueError("not a text file")
    return document


def _shared(one: str, other: str) -> int:
    """Count the characters with which both begin."""
    shortest = min(len(one), len(other))
    return next((index for index in range(shortest) if one[index] != other[index]), shortest)


def _with_any_line_end(text: str) -> str:
    return "(" + r"(?:\r\n|\r(?!\n)|(?<!\r)\n)".join(map(re.escape, text.split("\n"))) + ")"
