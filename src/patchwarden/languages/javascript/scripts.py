"""The plain commands behind a script in package.json. Words keep their quotes, for `sh`."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from patchwarden.languages.javascript.package import Package

Words = tuple[str, ...]

_WORD = r"""(?:\$\([^)]*\)|`[^`]*`|\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s;&|<>()'"\\`])+"""
_TOKEN = re.compile(rf"(?P<redirect>\d?[<>]+&?\s*{_WORD})|(?P<joint>&&|\|\||[;&|\n])|{_WORD}")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_MANAGERS = ("npm", "pnpm", "yarn")
_SEQUENCERS = ("run-s", "run-p", "npm-run-all", "concurrently")
_WRAPPERS = ("c8", "nyc", "istanbul", "cross-env", "env", "npx", "exec", "time")
_WRAPPER_OPTIONS = re.compile(
    r"-[rxno]|--(reporter|exclude|include|lines|branches|functions|statements|extension|config"
    r"|reports?-dir|temp-dir(ectory)?|src|report|dir)"
)
_ACROSS_WORKSPACES = re.compile(r"-r|-ws?|-F|--(recursive|workspaces?|filter)(=.*)?|workspaces?")


@dataclass(frozen=True)
class Step:
    """One simple command that a package's script comes to run."""

    words: Words
    env: Words = ()
    """Assignments."""
    folder: str = "."
    """From the package's folder."""
    scripts: Words = ()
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


def program_of(word: str) -> str:
    """Return `mocha` for `./node_modules/mocha/bin/_mocha`, and so on."""
    return re.sub(r"^_|\.[cm]?js$", "", posixpath.basename(unquoted(word)))


def unquoted(word: str) -> str:
    """Drop the shell's quotes around a word."""
    return word.strip("'\"")


def _script(package: Package, name: str, caller: Step) -> Iterator[Step]:
    """The caller's words are more arguments for the script's last command."""
    if name not in package.scripts:
        return
    for part in (f"pre{name}", name):
        commands = [] if part in caller.scripts else _commands(package.scripts.get(part, ""))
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


def _commands(script: str) -> list[Words]:
    """Split a script, leaving out redirections and whatever follows `|` or `||`."""
    commands: list[Words] = [()]
    wanted = True
    for token in _TOKEN.finditer(script):
        if token["joint"]:
            wanted = not token["joint"].startswith("|")
            commands.append(())
        elif wanted and not token["redirect"]:
            commands[-1] += (token[0],)
    return [words for words in commands if words]


def _unwrapped(step: Step) -> Step:
    """Take off assignments, and the programs that only run another, such as coverage tools."""
    words, env = list(step.words), list(step.env)
    while words:
        if _ASSIGNMENT.match(words[0]):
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
