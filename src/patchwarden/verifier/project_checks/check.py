"""One check of the project's, ready to run on a patch's files."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from patchwarden.config.checks import FILES, CheckSettings
from patchwarden.host.path_rules import matches
from patchwarden.languages.linters import Call, Hook, Linter, Tool
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.shell import unquoted
from patchwarden.records.base import Record

_TYPES = {
    "python": ".py .pyi",
    "javascript": ".js .mjs .cjs",
    "markdown": ".md",
    "yaml": ".yml .yaml",
}
_NOT_BUILT = ("testdata/", "vendor/")


@dataclass(frozen=True)
class ProjectCheck:
    """Commands are for `sh`, in `folder`, and find their files in "$@"."""

    name: str
    source: str
    covers: Callable[[str], bool]
    """Whether it reads a file, given from the top of the repository."""
    shown: str = ""
    """Its command as the project writes it."""
    command: str = ""
    """Empty for one that we know of, but cannot run."""
    fix: str = ""
    folder: str = ""
    takes: Literal["touched", "all", "none"] = "none"
    """Which of the files that it covers are named to it."""
    linter: Linter | None = None
    tool: Tool = field(default_factory=Tool)
    obstacle: str = "Patchwarden does not run it here"
    """Why, if it has no command."""

    @property
    def whole(self) -> bool:
        return self.linter.whole if self.linter else self.takes == "none"

    def script(self, command: str, paths: Iterable[str]) -> str:
        """Return a script that runs one of its commands from the top of the tree."""
        files = (f"./{posixpath.relpath(f'/{path}', f'/{self.folder}')}" for path in paths)
        lines = [
            f"cd {shlex.quote(f'./{self.folder}')} || exit 126",
            f'export NO_COLOR=1 PATH={shlex.quote(self.tool.path or "/none")}:"$PATH"',
            f"set -- {shlex.join(files)}",
        ]
        return "\n".join([*lines, command])


class FoundCheck(Record):
    """A check, as `init`, `prepare` and `dump-policy` show it."""

    name: str
    command: str
    """Empty if Patchwarden cannot run it."""
    folder: str
    source: str
    obstacle: str
    """Why it cannot."""

    @classmethod
    def of(cls, check: ProjectCheck) -> "FoundCheck":
        return cls(
            name=check.name,
            command=check.shown,
            folder=check.folder,
            source=check.source,
            obstacle="" if check.command else check.obstacle,
        )

    def __str__(self) -> str:
        where = f" in {self.folder}" if self.folder else ""
        return f"{self.name}: {self.command or self.obstacle}{where}  # {self.source}"


def configured(given: CheckSettings, source: str) -> ProjectCheck:
    """Make a check of a `[[check]]`."""

    def line(words: Sequence[str]) -> str:
        return " ".join('"$@"' if word == FILES else shlex.quote(word) for word in words)

    return ProjectCheck(
        name=given.name,
        source=source,
        covers=lambda path: not given.files or matches(given.files, path),
        shown=shlex.join(given.command),
        command=line(given.command),
        fix=line(given.fix),
        takes="touched" if FILES in given.command else "none",
        tool=Tool(given.setup),
    )


def found(
    top: ProjectFolder, linter: Linter, call: Call, tool: Tool, excludes: bool
) -> ProjectCheck:
    """Make a check of the project's own call. `excludes`: its settings may leave files out."""
    options, targets = _arguments(top, linter, call)
    hook = call.hook if call.hook and call.hook.passes_files else None
    excludes = excludes or any(re.match("--(extend-)?(exclude|skip)", word) for word in options)
    as_written = not hook and (linter.whole or (excludes and not linter.skips_named_files))
    paths = targets or ["."] * (not linter.whole)
    files = " ".join(paths) if as_written else " ".join([*targets * bool(hook), '"$@"'])
    suffixes = _suffixes(linter, call)
    everywhere = hook or linter.whole or not targets

    def covers(path: str) -> bool:
        inside = posixpath.relpath(f"/{path}", f"/{call.folder}")
        return (
            path.endswith(suffixes)
            and not inside.startswith("../")
            and not matches(_NOT_BUILT, path)
            and passes(call.hook, path)
            and bool(everywhere or _among(targets, inside))
        )

    def line(mode: str) -> str:
        return " ".join(filter(None, (linter.command, *options, mode, files)))

    return ProjectCheck(
        name=linter.name,
        source=call.source,
        covers=covers,
        shown=" ".join((linter.command, *options, *targets)),
        command=line(linter.check),
        fix=line(linter.fix) if linter.fix else "",
        folder=call.folder,
        takes="none" if as_written else "all" if linter.whole else "touched",
        linter=linter,
        tool=tool,
    )


def passes(hook: Hook | None, path: str) -> bool:
    """Say whether pre-commit would give a file to a hook."""
    if not hook:
        return True
    types = [name for name in hook.types if name not in ("file", "text")]
    suffixes = tuple(each for name in types for each in _TYPES.get(name, f".{name}").split())
    return (
        all(pattern.search(path) for pattern in hook.include)
        and not any(pattern.search(path) for pattern in hook.exclude)
        and (not suffixes or path.endswith(suffixes))
    )


def _suffixes(linter: Linter, call: Call) -> tuple[str, ...]:
    named = [f".{each.lstrip('.')}" for value in call.values("--ext") for each in value.split(",")]
    return tuple(named) or linter.suffixes


def _arguments(top: ProjectFolder, linter: Linter, call: Call) -> tuple[list[str], list[str]]:
    """Tell the options from the paths. What is computed, or sets the mode, is left out."""
    words, modes = list(call.words[len(linter.command.split()) :]), linter.modes.split()
    options: list[str] = []
    targets: list[str] = []
    while words:
        word = words.pop(0)
        value = words[:1] if _has_value(linter, word, words) else []
        del words[: len(value)]
        if (
            word.partition("=")[0] in modes
            or (word == "--" and not linter.passes_on)
            or re.search("[$`]", word + "".join(value))
        ):
            continue
        if word.startswith("-") or linter.whole or not _is_path(top, call, unquoted(word)):
            options += [word, *value]
        else:
            targets.append(word)
    return options, targets


def _has_value(linter: Linter, word: str, rest: Sequence[str]) -> bool:
    following = "".join(rest[:1])
    return (
        word in linter.with_value.split()
        or (word.startswith("--") and "=" not in word and following.lstrip("\"'").startswith("$"))
        or (word.startswith("--") and following in ("true", "false"))
    )


def _is_path(top: ProjectFolder, call: Call, word: str) -> bool:
    path = posixpath.normpath(posixpath.join(call.folder, word))
    return (
        path == "."
        or bool(re.search(r"[*{]", word))
        or any(name == path or name.startswith(f"{path}/") for name in top.files)
    )


def _among(targets: Sequence[str], path: str) -> bool:
    # The jobs that deliver load this module, but find no checks and lack this library.
    from wcmatch import glob

    names = [re.sub(r"^(!?)\./", r"\1", unquoted(word)).rstrip("/") or "." for word in targets]
    patterns = ["**" if name == "." else name + below for name in names for below in ("", "/**")]
    flags = glob.GLOBSTAR | glob.BRACE | glob.NEGATE | glob.DOTGLOB | glob.EXTGLOB
    return glob.globmatch(path, patterns, flags=flags)
