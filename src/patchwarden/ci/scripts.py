"""Unfolding a command into those behind it: make targets, shell scripts, a language's tasks."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from patchwarden.languages.linters import Call, Linting
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.shell import unquoted

_DEEPEST = 12
_RULE = re.compile(r"^([\w./ -]+):(?!=)([^\n#;]*).*\n((?:\t.*\n|[ \t]*(?:#.*)?\n)*)", re.M)
_VARIABLE = re.compile(r"^(?:export +)?(\w+)[ \t]*[:?]*=[ \t]*(.*)", re.M)
_REFERENCE = re.compile(r"\$[({]?(\w+)[)}]?")
_CHECKING = re.compile(r"lint|format|fmt|style|typ(e|ing)|mypy|flake8|vet")


def unfolded(
    top: ProjectFolder, linting: Linting, calls: Iterable[Call], depth: int = 0
) -> Iterator[Call]:
    """Yield the commands that these come to run."""
    for call in calls if depth < _DEEPEST else ():
        if not call.words:
            continue
        inner = behind(top, linting, call)
        yield from [call] if inner is None else unfolded(top, linting, inner, depth + 1)


def behind(top: ProjectFolder, linting: Linting | None, call: Call) -> Sequence[Call] | None:
    """Return the commands that one runs directly, or None if it is no script, task or wrapper."""
    project = top.at(call.folder) if call.folder else top
    found = linting.unfold(project, call) if linting and linting.unfold else None
    return _behind(project, call) if found is None else found


def make_targets(project: ProjectFolder) -> Iterator[Call]:
    """Yield a call for each target that is named like a check."""
    for target in filter(_CHECKING.search, _rules(project)):
        yield Call(("make", target), project.root, project.from_top("Makefile"))


def _behind(project: ProjectFolder, call: Call) -> Sequence[Call] | None:
    if call.program == "make":
        if folders := call.values("-C"):
            call = call.at(folders[0])
            project = project.at(call.folder)
        rules = _rules(project)
        targets = [word for word in call.arguments if word in rules]
        return [each for name in targets for each in call.script(rules[name], f"make {name}")]
    script = call.after_options(1) if call.program in ("sh", "bash") else call
    if script is not call and (inline := call.values("-c")):
        return list(call.script(inline[0]))
    path = posixpath.normpath(unquoted("".join(script.words[:1])))
    if "/" not in call.words[0] and script is call:
        return None
    text = project.text(path)
    if path.endswith(".sh") or re.match(r"#!.*sh\b", text):
        return list(replace(call, hook=None).script(_filled(text, text), path))
    return None


def _rules(project: ProjectFolder) -> dict[str, str]:
    """Return each target of the Makefile as a script, its prerequisites first."""
    text = project.text("Makefile").replace("\\\n", " ") + "\n"
    return {
        target: _filled(f"make {needs}\n" + re.sub(r"(?m)^\t(-.*|@)", "", recipe), text)
        for targets, needs, recipe in _RULE.findall(text)
        for target in targets.split()
    }


def _filled(script: str, file: str) -> str:
    """Put in the variables that a file sets. One that it computes stays unknown."""
    known = {name: unquoted(value.strip()) for name, value in _VARIABLE.findall(file)}
    known = {name: value for name, value in known.items() if "$" not in value} | {"MAKE": "make"}
    return _REFERENCE.sub(lambda found: known.get(found[1], found[0]), script)
