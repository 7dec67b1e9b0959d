"""The commands behind task runners, and behind the wrappers that run a Python tool."""

import ast
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from patchwarden.languages.linters import Call
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.manifests import PythonManifests, strings
from patchwarden.languages.python.sources import declared, sources
from patchwarden.languages.python.syntax import try_parse
from patchwarden.languages.python.tox import Tox, filled
from patchwarden.languages.tables import table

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
        return list(_tox(project, call))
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
    tox = Tox(PythonManifests(project))
    for name in filter(_CHECKING.search, tox.named):
        yield Call(("tox", "-e", name), project.root, project.from_top(tox.file))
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
    program = call.words[0] if name == call.program else name
    call = replace(call, words=(program, *call.words[1:]), packages=packages)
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
    return "\n".join(prefix * (line in scripts and line != name) + filled(line) for line in lines)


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


def _tox(project: ProjectFolder, call: Call) -> Iterator[Call]:
    tox = Tox(PythonManifests(project))
    named = ",".join(call.values("-e")) or dict(call.env).get("TOXENV", "")
    for name in named.split(",") if named else tox.usual:
        found = tox.environment(name)
        needed = (*found.requirements, *_named(project, found.lists))
        inner = replace(call, packages=needed, env=(*call.env, *found.env))
        yield from inner.script(found.script, f"tox {name}")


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
