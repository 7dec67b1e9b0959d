"""Python's linters, formatters and type checkers, and installing the project's own versions."""

import hashlib
import re
import shlex

from packaging.utils import canonicalize_name

from patchwarden.languages.linters import Call, Linter, Linting, Tool
from patchwarden.languages.places import TOOLS
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.command import VENV
from patchwarden.languages.python.detect import PINS
from patchwarden.languages.python.manifests import PythonManifests, requirement
from patchwarden.languages.python.sources import RequirementSet, declared, sources
from patchwarden.languages.python.tasks import installs, tasks, unfold
from patchwarden.languages.recipe import Recipe

_CODE = (".py", ".pyi")
_RUFF_VALUES = "--config --exclude --extend-exclude --output-format --output-file -o --cache-dir"
_RUFF_SETTINGS = "ruff.toml .ruff.toml"
_RUFF_ACTION = "(astral-sh|chartboost)/ruff-action"


def _in_ini(section: str) -> str:
    return " ".join(f"{file}:[{section}]" for file in ("setup.cfg", "tox.ini"))


_LINTERS = (
    Linter(
        name="ruff",
        command="ruff check",
        suffixes=_CODE,
        check="--force-exclude --no-fix --output-format=pylint",
        fix="--force-exclude --fix --no-unsafe-fixes",
        modes="""--force-exclude --fix --no-fix --fix-only --unsafe-fixes --show-fixes --diff
            --output-format --output-file -o --statistics""",
        with_value=_RUFF_VALUES,
        hooks="ruff ruff-check",
        action=_RUFF_ACTION,
        settings=f"{_RUFF_SETTINGS} pyproject.toml:[tool.ruff",
    ),
    Linter(
        name="isort",
        command="isort",
        suffixes=_CODE,
        check="--check-only",
        fix="--quiet",
        modes="--check --check-only -c --diff --df --color -v --verbose",
        with_value="--settings-path --settings-file --sp --skip -s --extend-skip --src -p",
        read=None,
        skips_named_files=False,
        hooks="isort",
        action="isort/isort-action",
        settings=f".isort.cfg pyproject.toml:[tool.isort] {_in_ini('isort')}",
    ),
    Linter(
        name="flake8",
        command="flake8",
        suffixes=(".py",),
        check="--format=default",
        modes="--format --output-file --show-source -q --quiet",
        with_value="--config --append-config --exclude --extend-exclude --format --output-file",
        skips_named_files=False,
        hooks="flake8",
        settings=f".flake8 {_in_ini('flake8')}",
    ),
    Linter(
        name="ruff-format",
        command="ruff format",
        suffixes=_CODE,
        check="--force-exclude --check",
        fix="--force-exclude",
        modes="--force-exclude --check --diff --output-format --exit-non-zero-on-format -q --quiet",
        with_value=_RUFF_VALUES,
        read=None,
        hooks="ruff-format",
        action=_RUFF_ACTION,
        settings="pyproject.toml:[tool.ruff.format] ruff.toml:[format] .ruff.toml:[format]",
    ),
    Linter(
        name="black",
        command="black",
        suffixes=_CODE,
        check="--check",
        fix="--quiet",
        modes="--check --diff --color -q --quiet -v --verbose",
        with_value="--config --exclude --extend-exclude --force-exclude --include",
        read=None,
        skips_named_files=False,
        hooks="black black-jupyter",
        action="psf/black",
        settings="pyproject.toml:[tool.black]",
    ),
    Linter(
        name="mypy",
        command="mypy",
        suffixes=_CODE,
        check="--no-pretty --no-color-output",
        modes="--pretty --install-types --non-interactive",
        whole=True,
        unresolved=r"\[import[\w-]*\]",
        hooks="mypy",
        hook_defaults=("--ignore-missing-imports", "--scripts-are-modules"),
        settings=f"mypy.ini .mypy.ini pyproject.toml:[tool.mypy] {_in_ini('mypy')}",
    ),
    Linter(
        name="pyright",
        command="pyright",
        suffixes=_CODE,
        modes="--outputjson",
        whole=True,
        unresolved="reportMissing(Imports|ModuleSource)",
        hooks="pyright",
        action="jakebailey/pyright-action",
        settings="pyrightconfig.json pyproject.toml:[tool.pyright]",
    ),
)
_COMPANIONS = {
    "flake8": r"flake8-.*|.*-flake8|pep8-naming|pycodestyle|pyflakes",
    "mypy": r"types-.*|.*-stubs",
    "pyright": r"types-.*|.*-stubs",
}


def _tool(project: ProjectFolder, recipe: Recipe, linter: Linter, call: Call) -> Tool:
    name, manifests = linter.command.split()[0], PythonManifests(project)
    isolated = bool(call.hook and call.hook.isolated)
    wanted = declared([RequirementSet("", call.packages)], project)
    if name not in wanted and not isolated:
        lists = [declared([each], project) for each in sources(manifests)]
        wanted = min((each for each in lists if name in each), key=len, default={}) | wanted
    wanted.pop(manifests.name, None)
    version = call.version or str(manifests.tool(name).get("required-version", ""))
    program = _versioned(name, version) if version else wanted.get(name, name)
    others = {key: text for key, text in wanted.items() if key != name}
    needed = [text for key, text in others.items() if re.fullmatch(_COMPANIONS.get(name, ""), key)]
    # Its package would otherwise download Node.js on first use, when there is no network.
    needed += ["pyright[nodejs]"] * (name == "pyright")
    attempts = [[program, *others.values(), *needed]] * (linter.whole or isolated)
    attempts += [[program, *needed]]
    if not (isolated or call.version):
        attempts = [[*each, *pins] for pins in (("-c", PINS), ()) for each in attempts]
    venv, first = VENV, ":"
    # A type checker must see the project's dependencies. Any other tool keeps out of their way.
    if isolated or not linter.whole:
        venv = f"{TOOLS}/checks/{hashlib.sha256(repr(attempts).encode()).hexdigest()[:12]}"
        first = f"uv venv --quiet --allow-existing --python {VENV}/bin/python {venv}"
    tries = (f"uv pip install --python {venv} {shlex.join(each)}" for each in attempts)
    install = f"{first} && ({' || '.join(dict.fromkeys(tries))}) && {venv}/bin/{name} --version"
    installer = (command for command in recipe.bootstrap[:1] if VENV not in command)
    return Tool((*installer, install), f"{venv}/bin")


def _versioned(name: str, version: str) -> str:
    # A bare year is black's way to name a series.
    exact = f"=={version}.*" if version.isdigit() else f"=={version}"
    parsed = requirement(name + (exact if version[:1].isdigit() else version))
    return str(parsed) if parsed and canonicalize_name(parsed.name) == name else name


LINTING = Linting(_LINTERS, _tool, unfold, tasks, installs)
