"""What gitignore patterns, and a tree's .gitattributes and .gitignore files, say of a path."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from patchwarden.host.git import git, start_git


def matches(patterns: tuple[str, ...], path: str) -> bool:
    """Say whether gitignore patterns select a path."""
    return _compiled(patterns).match_file(path)


def overruled(default: bool, patterns: tuple[str, ...], path: str) -> bool:
    """Return True for a path that the patterns select, False for one that `!` takes back."""
    said = _compiled(patterns).check_file(path).include
    return default if said is None else said


def attributes(files: Mapping[str, bytes], paths: Sequence[str]) -> dict[str, dict[str, str]]:
    """Return each path's attributes. A value is "set", "unset" or the text that was given."""
    found: dict[str, dict[str, str]] = {}
    with _checkout_of(files) as folder:
        answer = git(folder, "check-attr", "--all", "-z", "--stdin", stdin=_joined(paths))
    fields = answer.decode(errors="replace").split("\0")[:-1]
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        found.setdefault(path, {})[name] = value
    return found


def ignored(files: Mapping[str, bytes], paths: Sequence[str]) -> set[str]:
    """Return those of the paths that these .gitignore files exclude."""
    # It exits with 1 when no path is ignored, and knows no literal pathspecs.
    arguments = ("check-ignore", "--no-index", "-z", "--stdin")
    with (
        _checkout_of(files) as folder,
        start_git(folder, *arguments, env={"GIT_LITERAL_PATHSPECS": "0"}) as process,
    ):
        answer, _ = process.communicate(_joined([f"./{path}" for path in paths]))
    return {path.removeprefix("./") for path in answer.decode(errors="replace").split("\0")[:-1]}


@cache
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)


@contextmanager
def _checkout_of(files: Mapping[str, bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="patchwarden-") as name:
        folder = Path(name)
        git(folder, "init", "--quiet", "--template=")
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        yield folder


def _joined(paths: Sequence[str]) -> bytes:
    return "".join(f"{path}\0" for path in paths).encode()
