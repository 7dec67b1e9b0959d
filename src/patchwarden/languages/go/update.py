"""Downloading the modules that a patch's go.mod asks for."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from patchwarden.languages.go.modules import modules
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.update import (
    CONFLICT,
    NotInstallable,
    Reading,
    Update,
    Updater,
    Want,
    quoted,
)

_MODULE = r"[a-z0-9][\w.~/-]* v\d[\w.+-]*"
_KNOWN = re.compile(rf"(require|exclude) {_MODULE}|go \d[\w.]*|retract [\w.+, \[\]-]+", re.A)
_TOOLCHAIN = re.compile(r"toolchain go\d[\w.]*", re.A)
_SUM = re.compile(rf"{_MODULE}(/go\.mod)? h1:[\w+/=]+", re.A)
# Without `direct`, Go asks no host that a module's path names.
_PROXIES = "$(go env GOPROXY | sed -E 's/(^|[,|])direct.*//' | grep . || echo off)"


def _inputs(project: ProjectFolder) -> set[str]:
    folders = set(modules(project))
    for folder in tuple(folders):
        text = project.text(posixpath.normpath(f"{folder}/go.mod"))
        folders.update(f"{folder}/{local}" for local in re.findall(r"=>\s*(\.\S*)", text))
    names = [f"{folder}/{name}" for folder in folders for name in ("go.mod", "go.sum")]
    return {posixpath.normpath(project.from_top(n)) for n in (*names, "go.work", "go.work.sum")}


def _read(path: str, old: str, new: str) -> Reading:
    if posixpath.basename(path) not in ("go.mod", "go.sum", "go.work", "go.work.sum"):
        raise NotInstallable("it is no manifest of a Go module")
    if path.endswith(".sum"):
        for line in set(new.split("\n")) - {"", *old.split("\n")}:
            if not _SUM.fullmatch(line):
                raise NotInstallable(f"{quoted(line)} is not a checksum")
        return Reading((Want("", f"the checksums in {path}"),))
    before, after = set(_directives(old)), set(_directives(new))
    # `go mod tidy` adds this preference by itself. The image's own Go is used whatever it says.
    preferred = set(filter(_TOOLCHAIN.fullmatch, before ^ after))
    left_out = tuple(sorted(preferred & after))
    before, after = before - preferred, after - preferred
    for line in sorted(before ^ after):
        if not _KNOWN.fullmatch(line):
            raise NotInstallable(f"it changes {quoted(line)}, and only versions may change")
    kept = {line.split()[1] for line in after if _KNOWN.fullmatch(line)}
    gone = {line.split()[1] for line in before if line.startswith("require ")} - kept
    texts = [line.removeprefix("require ") for line in sorted(after - before)]
    texts += [f"the removal of {name}" for name in sorted(gone)]
    wants = tuple(Want("", text) for text in texts or sorted(before - after))
    shown = re.sub(r"(?m)^[ \t]*toolchain\b.*\n?", "", new).encode() if left_out else None
    return Reading(wants, left_out=left_out, content=shown)


def _directives(text: str) -> Iterator[str]:
    """Yield each line with the verb of its block."""
    verb = ""
    for line in text.split("\n"):
        line = re.sub(r"[ \t]+", " ", re.sub(r"(^|[ \t])//.*", "", line)).strip(" ")
        if not verb and (opened := re.fullmatch(r"([a-z]+) ?\(", line)):
            verb = f"{opened[1]} "
        elif verb and line == ")":
            verb = ""
        elif line:
            yield verb + line


def _update(recipe: Recipe, used: str, project: ProjectFolder, wants: Sequence[Want]) -> Update:
    if not recipe.setup:
        raise NotInstallable("the modules are vendored, and so not installed from a proxy")
    # They are compiled with the tests, where there is no network.
    download = f'GOPROXY="{_PROXIES}" go mod download'
    local = {"GOTOOLCHAIN": "local"}
    return Update(commands=(download,), env=local, test_env=local)


UPDATER = Updater(
    _inputs,
    _read,
    _update,
    failures={
        r"requires go >=": "it needs a newer Go than the base's image has",
        r"checksum mismatch": "a checksum in go.sum does not match its module",
        r"unknown revision|invalid version|404 Not Found|410 Gone|updates to go.mod": CONFLICT,
    },
)
