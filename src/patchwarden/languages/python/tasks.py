"""The commands behind task runners, and behind the wrappers that run a Python tool."""

import ast
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from patchwarden.languages.linters import Call
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.manifests import PythonManifests, strings, table
from patchwarden.languages.python.sources import declared, sources
from patchwarden.languages.python.syntax import try_parse

_RUNNERS = ("uv", "poetry", "pdm", "pipenv", "rye", "pipx", "hatch")
_WITH_VALUE = """--with --with-requirements --from --spec --group --only-group --no-group --extra
    --python -p --package --project --directory --env-file --resolution"""
_CHECKING = re.compile(
    r"lint|style|format|fmt|typ(e|ing)|mypy|pyright|flake|pep8|ruff|black|isort|qa"
)


def unfold(project: ProjectFolder, call: Call) -> Sequence[Call] | None:
    """Return what a wrapper or a task runner runs."""
    program, arguments = call.program, call.arguments
    if re.fullmatch(r"python[\d.]*|py", program):
        module = next((n for n, w in enumerate(arguments[:3]) if re.fullmatch(r"-\w*m", w)), None)
        return None if module is None else [replace(call, words=call.words[module + 2 :])]
    if program == "uvx" or (program in _RUNNERS and "run" in arguments[:2]):
        skip = 1 if program == "uvx" else arguments.index("run") + 2
        return _wrapped(project, call, call.after_options(skip, _WITH_VALUE))
    if program == "tox":
        names = [name for value in call.values("-e") for name in value.split(",")]
        return [each for name in names for each in _tox(project, call, name)]
    if program == "poe":
        name = "".join(arguments[:1])
        script = _poe(PythonManifests(project).tool("poe", "tasks").get(name), "cmd")
        return list(call.script(script, f"poe {name}"))
    if program == "nox":
        return [each for name in arguments for each in _nox(project, call, name)]
    if call.words == ("mypy",) and not call.hook and not _tells_mypy_where(project):
        return [replace(call, words=("mypy", "."))]
    # Before version 0.3, `check` could be left out.
    if program == "ruff" and not {"check", "format", "--version", "version"} & set(arguments):
        return [replace(call, words=("ruff", "check", *call.words[1:]))]
    return None


def tasks(project: ProjectFolder) -> Iterator[Call]:
    """Yield a call for each task of tox, nox or poe that is named like a check."""
    file, environments = _tox_environments(PythonManifests(project))
    for name in filter(_CHECKING.search, environments):
        yield Call(("tox", "-e", name), project.root, project.from_top(file))
    for name in filter(_CHECKING.search, _nox_sessions(project)):
        yield Call(("nox", "-s", name), project.root, project.from_top("noxfile.py"))
    for name in filter(_CHECKING.search, PythonManifests(project).tool("poe", "tasks")):
        yield Call(("poe", shlex.quote(name)), project.root, project.from_top("pyproject.toml"))


def installs(call: Call) -> Iterator[str]:
    """Yield what a command installs, as the lines of a requirements file."""
    words = [call.program, *call.arguments]
    if "install" in words[:5] and {"pip", "pip3", "pipx", "uv"} & set(words[:4]):
        yield from _lines(words[words.index("install") + 1 :])


def _tells_mypy_where(project: ProjectFolder) -> bool:
    files = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
    keys = r"(?m)^\[(tool\.)?mypy\].*\n(?:(?!\[).*\n)*?(files|packages|modules)\s*="
    return any(re.search(keys, project.text(file)) for file in files)


def _lines(words: Sequence[str]) -> Iterator[str]:
    for before, word in zip(("", *words), words, strict=False):
        if before in ("-r", "--requirement"):
            yield f"-r {word}"
        elif word[:1].isalpha() and before not in (*_WITH_VALUE.split(), "-c", "-e", "-i"):
            yield word


def _wrapped(project: ProjectFolder, wrapper: Call, call: Call) -> list[Call]:
    if not call.words:
        return []
    own = replace(wrapper, words=wrapper.words[: -len(call.words)])
    call = call.at("".join(own.values("--directory")[:1]))
    name, _, version = re.sub("==", "@", call.program).partition("@")
    packages = (
        *call.packages,
        *own.values("--with", "--from", "--spec"),
        *_named(project, own.values("--group", "--only-group", "--extra")),
    )
    call = replace(call, words=(name, *call.words[1:]), packages=packages)
    if script := _script(PythonManifests(project), wrapper.program, name):
        return list(call.script(script, f"{wrapper.program} {name}"))
    return [replace(call, version=version if version[:1].isdigit() else "")]


def _script(manifests: PythonManifests, runner: str, name: str) -> str:
    """Return the text of one of hatch's or PDM's scripts, which may name others."""
    environment, _, name = name.rpartition(":")
    hatch = manifests.tool("hatch", "envs") | table(manifests.project.toml("hatch.toml"), "envs")
    scripts = {
        "hatch": table(hatch, environment or "default", "scripts"),
        "pdm": manifests.tool("pdm", "scripts"),
    }.get(runner, {})
    found = scripts.get(name)
    lines = strings(next(iter(found.values()), "") if isinstance(found, dict) else found)
    prefix = f"{runner} run {environment}{':' * bool(environment)}"
    return "\n".join(prefix * (line in scripts and line != name) + _filled(line) for line in lines)


def _poe(task: object, kind: str) -> str:
    """Return a task as a script. In a sequence, plain text names another task."""
    if isinstance(task, list):
        return "\n".join(_poe(each, "ref") for each in task)
    if isinstance(task, dict):
        keys = ("cmd", "shell", "ref", "sequence")
        return "\n".join(_poe(task[key], key) for key in keys if key in task)
    return f"poe {task}" if kind == "ref" else str(task or "")


def _named(project: ProjectFolder, names: Sequence[str]) -> list[str]:
    """Return the requirements of these extras and groups."""
    chosen = [each for each in sources(PythonManifests(project)) if each.name in names]
    return list(declared(chosen, project).values())


def _tox_environments(manifests: PythonManifests) -> tuple[str, dict[str, dict[str, Any]]]:
    own_file = manifests.project.toml("tox.toml")
    toml = own_file or manifests.tool("tox")
    ini = manifests.tox_ini or manifests.parse_ini(str(toml.get("legacy_tox_ini", "")))
    base = table(ini, "testenv") or table(toml, "env_run_base")
    found = {name: base | table(toml, "env", name) for name in table(toml, "env")}
    for section, values in ini.items():
        if section.startswith("testenv:"):
            names = section.removeprefix("testenv:").strip("{}").split(",")
            found |= dict.fromkeys(map(str.strip, names), base | values)
    return "tox.ini" if manifests.tox_ini else "tox.toml" if own_file else "pyproject.toml", found


def _tox(project: ProjectFolder, call: Call, name: str) -> Iterator[Call]:
    settings = _tox_environments(PythonManifests(project))[1].get(name, {})
    lists = " ".join(strings(settings.get("extras")) + strings(settings.get("dependency_groups")))
    needed = (*map(_filled, strings(settings.get("deps"))), *_named(project, lists.split()))
    commands = settings.get("commands")
    if isinstance(commands, list):
        commands = "\n".join(shlex.join(_words(command)) for command in commands)
    # A command that begins with a dash may fail.
    lines = [line for line in _filled(str(commands or "")).splitlines() if line[:2] != "- "]
    return replace(call, packages=needed).script("\n".join(lines), f"tox {name}")


def _words(command: object) -> Iterator[str]:
    for word in command if isinstance(command, list) else ():
        yield from [_filled(word)] if isinstance(word, str) else strings(table(word).get("default"))


def _filled(text: str) -> str:
    """Fill in tox's and hatch's fields, as for a run with no arguments."""
    text = re.sub(r"\{(tox_?(inidir|root)|root)\}", ".", text)
    text = re.sub(r"\{env_?python\}", "python", text)
    return re.sub(r"\{(?:pos)?args(?::([^{}]*))?\}", lambda field: field[1] or "", text)


def _nox_sessions(project: ProjectFolder) -> dict[str, ast.FunctionDef]:
    tree = try_parse(project.text("noxfile.py"))
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef)) if tree else ()
    return {function.name: function for function in functions if function.decorator_list}


def _nox(project: ProjectFolder, call: Call, name: str) -> Iterator[Call]:
    session = _nox_sessions(project).get(name)
    said: dict[str, list[list[str]]] = {"install": [], "run": []}
    for node in ast.walk(session) if session else ():
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            words = [str(each.value) for each in node.args if isinstance(each, ast.Constant)]
            said.get(node.func.attr, []).append(words)
    needed = tuple(line for words in said["install"] for line in _lines(words))
    script = "\n".join(map(shlex.join, said["run"]))
    return replace(call, packages=needed).script(script, f"nox {name}")
