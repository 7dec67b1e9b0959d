"""How CI runs Python's tests, and what more it installs for them."""

import re
import shlex
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from patchwarden.languages.ci_terms import CiTerms, Widening
from patchwarden.languages.linters import Call
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.detect import PINS
from patchwarden.languages.python.manifests import PythonManifests, requirement
from patchwarden.languages.python.sources import (
    RequirementSet,
    declared,
    for_tests,
    included,
    sources,
)
from patchwarden.languages.python.tasks import installs
from patchwarden.languages.recipe import Recipe

_MOST = 30
_SECONDS = 180
_MISSED = "patchwarden: CI also installs $each, which could not be had."
_INSTALLED = "/tmp/patchwarden-installed.txt"
_INSTALLER = re.compile(r"pip3?|uv|poetry|pdm")
_OTHER_INDEX = re.compile(r"(?<!\S)(-i|-f|--[\w-]*(index|find-links))|(PIP|UV)_\w*(INDEX|LINKS)")
_FOR_OTHER_WORK = {"dev", "doc", "docs", "lint", "linting", "typing", "types", "build", "release"}
# They install, launch, lint or measure, or else change how pytest behaves.
_TOOLS = re.compile(
    r"pip|pipx|pipenv|pip-tools|setuptools.*|wheel|build|twine|virtualenv|uv|poetry.*|pdm.*|hatch.*"
    r"|flit.*|tox.*|nox.*|pytest.*|nose.*|cover.*|codecov.*|pre-commit.*|ruff|black|isort|flake8.*"
    r"|pylint.*|mypy|pyright|types-.*|sphinx.*|mkdocs.*"
)
_NO_TEST = r"(?!.*-[es] ?(lint|style|format|fmt|typ|mypy|flake|pep8|ruff|docs?|build|pre-commit))"


def _widen(
    project: ProjectFolder, recipe: Recipe, calls: Sequence[Call], tests: Sequence[Call]
) -> Widening:
    manifests = PythonManifests(project)
    lists = sources(manifests)
    asked = [each for call in calls for each in _asked(call, lists, project)]
    asked += [RequirementSet("", call.packages) for call in tests]
    said = [" ".join(call.words) for call in calls if _INSTALLER.fullmatch(call.program)]
    said += [name for call in calls for name, _ in call.env]
    said += [line for each in asked for line in each.lines]
    # A name that CI finds in another index may be a stranger's package in ours.
    if any(map(_OTHER_INDEX.search, (*said, *map(project.text, included(asked, project))))):
        return Widening()
    known = {
        *declared(for_tests(lists, project), project),
        *map(canonicalize_name, _from_elsewhere(manifests)),
        *(canonicalize_name(member.name) for member in recipe.members),
        manifests.name,
    }
    wanted = {
        name: str(each)
        for name, each in _requirements(asked, lists, manifests).items()
        if name not in known and not each.url and not _TOOLS.fullmatch(name)
    }
    if not wanted or len(wanted) > _MOST:
        return Widening()
    install = f"uv pip install --only-binary=:all: -c {PINS} -c {_INSTALLED}"
    each = f'{install} "$@" || for each; do {install} "$each" || echo "{_MISSED}"; done'
    return Widening(
        packages=tuple(wanted),
        install=f"uv pip freeze --exclude-editable | grep == >{_INSTALLED}; "
        f"timeout {_SECONDS} sh -c {shlex.quote(each)} - {shlex.join(wanted.values())} || true",
    )


def _from_elsewhere(manifests: PythonManifests) -> list[str]:
    """Return the names that the project does not take from the usual index."""
    in_poetry = manifests.tool("poetry", "dependencies").items()
    return [
        *manifests.tool("uv", "sources"),
        *PythonManifests(manifests.project.at("")).tool("uv", "sources"),
        *(n for n, v in in_poetry if isinstance(v, dict) and v.keys() & {"path", "git", "source"}),
    ]


def _asked(
    call: Call, lists: Sequence[RequirementSet], project: ProjectFolder
) -> Iterator[RequirementSet]:
    """Yield the lists of requirements that a command installs."""
    if not _INSTALLER.fullmatch(call.program) or "tool" in call.arguments[:1]:
        return
    if call.folder == project.root:
        lines = (line for line in installs(call) if "$" not in line and not line.endswith(".whl"))
        yield RequirementSet("", tuple(lines))
    named = call.values("--extra", "--extras", "-E", "--group", "-G")
    named += call.values("--with") if call.program == "poetry" else []
    named += [n for word in call.arguments for n in re.findall(r"^(?:-e ?)?\./?\[(.*)\]", word)]
    names = re.split(r"[\s,]+", " ".join(named))
    for each in lists:
        every = each.extras == (each.name,) and "--all-extras" in call.words
        if (every or each.name in names) and not each.words & _FOR_OTHER_WORK:
            yield each


def _requirements(
    asked: Sequence[RequirementSet], lists: Sequence[RequirementSet], manifests: PythonManifests
) -> dict[str, Requirement]:
    """An extra such as `all` often names other extras of the project itself."""
    lines = (line for each in asked for line in (*each.lines, *each.declares))
    own = [r for r in map(requirement, lines) if r and canonicalize_name(r.name) == manifests.name]
    more = [each for each in lists if any(each.name in r.extras for r in own)]
    more = [each for each in more if not each.words & _FOR_OTHER_WORK]
    found = declared([*asked, *more], manifests.project)
    return {name: Requirement(text) for name, text in found.items()}


CI = CiTerms(
    tests=r"(coverage run (\S+ )*|python[\d.]* (-\S+ )*)?(\S*/)?(py\.?test|unittest|nosetests|nose2"
    r"|(django|django-admin|manage\.py|setup\.py|hatch) test|run_?tests\.py)"
    rf"|(tox|nox){_NO_TEST}",
    actions=r".*/setup-(python|uv|pdm|miniconda)",
    version_inputs=("python-version",),
    variables=r"(PYTHON|PYTEST|PIP|UV|POETRY|PDM|HATCH|TOX|NOX|CONDA|SETUPTOOLS|PY_)\w*"
    r"|VIRTUAL_?ENV\w*",
    widen=_widen,
    task_runners=(("tox.ini", "tox"), ("tox.toml", "tox")),
)
