"""A package.json: its workspaces, and the plain commands behind its scripts."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import yaml

from patchwarden.errors import PreparationError
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.shell import ASSIGNMENT, ShellWords, simple_commands, unquoted

MANIFEST = "package.json"
_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_MANAGERS = ("npm", "pnpm", "yarn")
_SEQUENCERS = ("run-s", "run-p", "npm-run-all", "concurrently")
_WRAPPERS = ("c8", "nyc", "istanbul", "cross-env", "env", "npx", "exec", "time")
_WRAPPER_OPTIONS = re.compile(
    r"-[rxno]|--(reporter|exclude|include|lines|branches|functions|statements|extension|config"
    r"|reports?-dir|temp-dir(ectory)?|src|report|dir)"
)
_ACROSS_WORKSPACES = re.compile(r"-r|-ws?|-F|--(recursive|workspaces?|filter)(=.*)?|workspaces?")


class Package:
    """A folder, which need not have a package.json. A field of the wrong type counts as absent."""

    def __init__(self, project: ProjectFolder) -> None:
        self.project = project

    @cached_property
    def data(self) -> dict[str, Any]:
        try:
            found = json.loads(self.project.text(MANIFEST).removeprefix("\ufeff") or "{}")
        except (ValueError, RecursionError) as error:
            raise self._invalid(MANIFEST, error) from error
        return found if isinstance(found, dict) else {}

    def strings(self, field: str) -> dict[str, str]:
        found = self.data.get(field)
        items = found.items() if isinstance(found, dict) else ()
        return {name: value for name, value in items if isinstance(value, str)}

    def dev_engines(self, kind: str) -> dict[str, str]:
        """Return the range of each tool under `devEngines`, which holds one or a list of them."""
        table = self.data.get("devEngines")
        found = table.get(kind) if isinstance(table, dict) else None
        tools = [t for t in (found if isinstance(found, list) else [found]) if isinstance(t, dict)]
        return {str(tool.get("name")): str(tool.get("version") or "") for tool in tools}

    @property
    def name(self) -> str:
        return str(self.data.get("name", ""))

    @property
    def scripts(self) -> dict[str, str]:
        return self.strings("scripts")

    @property
    def dependencies(self) -> dict[str, str]:
        return {name: spec for field in _DEPENDENCIES for name, spec in self.strings(field).items()}

    @cached_property
    def members(self) -> list["Package"]:
        """The packages of its workspaces."""
        # The jobs that deliver load every language, but detect nothing and lack this library.
        from wcmatch import glob

        patterns = [pattern.replace("./", "", 1).rstrip("/") for pattern in self._workspaces()]
        flags = glob.GLOBSTAR | glob.BRACE | glob.NEGATE
        folders = [
            folder
            for folder, name in map(posixpath.split, self.project.files)
            if name == MANIFEST and folder and "node_modules" not in folder.split("/")
        ]
        chosen = glob.globfilter(folders, patterns, flags=flags) if patterns else []
        return [Package(self.project.at(self.project.from_top(folder))) for folder in chosen]

    @cached_property
    def top(self) -> "Package":
        """The package where the installation happens: itself, unless it is in a workspace."""
        folder = self.project.root
        while folder:
            folder = posixpath.dirname(folder)
            above = Package(self.project.at(folder))
            if any(member.project.root == self.project.root for member in above.members):
                return above
        return self

    def folder_from(self, other: "Package") -> str:
        return posixpath.relpath(f"/{self.project.root}", f"/{other.project.root}")

    def _workspaces(self) -> list[str]:
        try:
            found = yaml.safe_load(self.project.text("pnpm-workspace.yaml"))
        except (yaml.YAMLError, RecursionError) as error:
            raise self._invalid("pnpm-workspace.yaml", error) from error
        found = found or self.data.get("workspaces")
        patterns = found.get("packages") if isinstance(found, dict) else found
        return [str(pattern) for pattern in patterns] if isinstance(patterns, list) else []

    def _invalid(self, name: str, error: Exception) -> PreparationError:
        message = f"{self.project.from_top(name)} cannot be read: {error}."
        return PreparationError(message, "Mend it, and commit.")


@dataclass(frozen=True)
class Step:
    """One simple command that a script comes to run. Its words keep their quotes, for `sh`."""

    words: ShellWords
    env: ShellWords = ()
    """Assignments."""
    folder: str = "."
    """From the package's folder."""
    scripts: ShellWords = ()
    """The names of the scripts that led to it."""

    @property
    def program(self) -> str:
        return program_of(self.words[0])

    @property
    def spans_workspaces(self) -> bool:
        return self.program in ("turbo", "lerna", "nx") or (
            self.program in _MANAGERS and any(map(_ACROSS_WORKSPACES.fullmatch, self.words))
        )

    def within(self, folder: str) -> "Step":
        return replace(self, folder=posixpath.normpath(posixpath.join(folder, self.folder)))

    def shell(self) -> str:
        """Return a command for `sh` that finds programs as a package manager would."""
        line = " ".join((*self.env, *self.words))
        return f'(cd {shlex.quote(self.folder)} && PATH="$PWD/node_modules/.bin:$PATH" && {line})'


def steps(package: Package, script: str) -> list[Step]:
    """Unfold a script, with those that it calls, into its commands in order."""
    return list(_script(package, script, Step(())))


def called(package: Package, words: ShellWords) -> list[Step]:
    """The same for a command that may call a script, or only wrap another."""
    return list(_expand(package, _unwrapped(Step(words))))


def program_of(word: str) -> str:
    """Return `mocha` for `./node_modules/mocha/bin/_mocha`, and so on."""
    return re.sub(r"^_|\.[cm]?js$", "", posixpath.basename(unquoted(word)))


def _script(package: Package, name: str, caller: Step) -> Iterator[Step]:
    """The caller's words are more arguments for the script's last command."""
    if name not in package.scripts:
        return
    for part in (f"pre{name}", name):
        commands = [] if part in caller.scripts else simple_commands(package.scripts.get(part, ""))
        if commands and part == name:
            commands[-1] += caller.words
        context = replace(caller, scripts=(*caller.scripts, part))
        for words in commands:
            if words[0] == "cd" and words[1:]:
                context = replace(
                    context, folder=posixpath.join(context.folder, unquoted(words[1]))
                )
            elif words[0] == "export":
                context = replace(context, env=(*context.env, *words[1:]))
            else:
                yield from _expand(package, _unwrapped(replace(context, words=words)))


def _unwrapped(step: Step) -> Step:
    """Take off assignments, and the programs that only run another, such as coverage tools."""
    words, env = list(step.words), list(step.env)
    while words:
        if ASSIGNMENT.match(words[0]):
            env.append(words.pop(0))
        elif program_of(words[0]) in _WRAPPERS:
            words.pop(0)
            while words and (words[0].startswith("-") or words[0] == "cover"):
                del words[: 2 if _WRAPPER_OPTIONS.fullmatch(words[0]) else 1]
        elif words[0] in _MANAGERS and words[1:2] == ["exec"]:
            words[:2] = ["npx"]
        else:
            break
    return replace(step, words=tuple(words), env=tuple(env))


def _expand(package: Package, step: Step) -> Iterator[Step]:
    if not step.words:
        return
    rest = [word for word in step.words[1:] if word not in ("--", "-s", "--silent")]
    if step.program in _SEQUENCERS:
        for word in rest:
            pattern = re.sub(r"^(npm|pnpm|yarn)(:| run | )", "", unquoted(word))
            for name in package.scripts:
                if fnmatchcase(name, pattern):
                    yield from _script(package, name, replace(step, words=()))
    elif rest and _calls_script(step):
        name, *more = rest[1:] if rest[0] in ("run", "run-script", "--run") and rest[1:] else rest
        if unquoted(name) in package.scripts:
            yield from _script(package, unquoted(name), replace(step, words=tuple(more)))
        elif name in package.dependencies:
            yield from _expand(package, _unwrapped(replace(step, words=(name, *more))))
        else:
            yield step
    else:
        yield step


def _calls_script(step: Step) -> bool:
    if step.program == "node":
        return step.words[1] == "--run"
    return step.program in _MANAGERS and not step.spans_workspaces
