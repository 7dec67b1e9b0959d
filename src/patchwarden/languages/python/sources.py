"""Every place where a project may declare dependencies, and those that its tests need."""

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.manifests import (
    PythonManifests,
    poetry_requirements,
    requirement,
    strings,
)
from patchwarden.languages.python.syntax import try_parse
from patchwarden.languages.python.workspace import UvWorkspace, editable
from patchwarden.languages.tables import table

_REQUIREMENTS_FILE = re.compile(
    r"((tests?|ci|\.ci|\.github)/)?[\w.-]*(requirements|reqs)[\w.-]*\.(txt|in|pip)"
    r"|(requirements|requirements\.d|reqs)/[\w.-]+\.(txt|in|pip)"
)
_FILLER = {"requirements", "reqs", "txt", "in", "pip", "d", "py", "python", "deps", "lock", ""}
_RUNTIME = {"base", "common", "main", "prod", "production", "runtime", "default"}
_TEST = {"test", "tests", "testing", "unit", "unittest", "unittests", "pytest"}
_DEVELOPMENT = {"dev", "devel", "develop", "development", "ci", "local"}
_INCLUDE = re.compile(r"(-r|-c|--requirement|--constraint)[\s=]*(\S+)")


class RequirementSet(NamedTuple):
    """One list of dependencies."""

    name: str
    """What the project calls it: "test", "docs", "requirements-dev.txt"."""
    lines: tuple[str, ...] = ()
    """As in a requirements file."""
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    declares: tuple[str, ...] = ()
    """The requirements behind `extras` and `groups`."""

    @property
    def words(self) -> set[str]:
        return set(re.split(r"[^a-z0-9]+", self.name.lower())) - _FILLER


def sources(manifests: PythonManifests) -> list[RequirementSet]:
    """Find every list of requirements that the project, or its workspace, declares."""
    workspace = UvWorkspace.around(manifests.project)
    return [*_own(manifests), *(_shared(manifests, workspace) if workspace else ())]


def _shared(manifests: PythonManifests, workspace: UvWorkspace) -> Iterator[RequirementSet]:
    """A member's tools are often listed at the top, and the top's tests may use any member."""
    project = manifests.project
    is_top = project.root == workspace.top.project.root
    relatives = list(workspace.members.values()) if is_top else [workspace.top]
    wanted = relatives if is_top else workspace.imported_by(project)
    lines = dict.fromkeys(editable(each, project) for each in wanted if each.is_package)
    yield RequirementSet("main", tuple(lines))
    for other in relatives:
        # These come from no index, and only their own project knows from where.
        own = {*workspace.by_name, *map(canonicalize_name, other.tool("uv", "sources"))}
        for source in (*_extras(other), *_groups(other), *_tool_groups(other)):
            listed = declared([source], other.project)
            yield RequirementSet(source.name, tuple(listed[n] for n in listed if n not in own))


def _own(manifests: PythonManifests) -> list[RequirementSet]:
    finders = (_files, _extras, _groups, _tool_groups, _hatch, _tox)
    found = (source for finder in finders for source in finder(manifests))
    return [source for source in found if source.lines or source.extras or source.groups]


def for_tests(found: list[RequirementSet], project: ProjectFolder) -> list[RequirementSet]:
    """Choose what the program needs, and the tests' lists; failing those, the developers'."""
    runtime = [source for source in found if source.words <= _RUNTIME]
    tests = [s for s in found if s.words & _TEST and s.words <= _TEST | _DEVELOPMENT]
    development = [s for s in found if s.words & _DEVELOPMENT and s.words <= _DEVELOPMENT]
    if "pytest" in declared(tests, project):
        return runtime + tests
    with_pytest = [source for source in development if "pytest" in declared([source], project)]
    return runtime + tests + (with_pytest or ([] if tests else development))


def declared(found: list[RequirementSet], project: ProjectFolder) -> dict[str, str]:
    """Return the requirements of these lists by name, following included files."""
    lines = [line for source in found for line in (*source.lines, *source.declares)]
    lines += [line for path in included(found, project) for line in strings(project.text(path))]
    parsed = filter(None, map(requirement, lines))
    return {canonicalize_name(item.name): str(item) for item in parsed}


def included(found: list[RequirementSet], project: ProjectFolder) -> list[str]:
    """Return the requirement files that these lists read, at any depth."""
    files: list[str] = []
    waiting = [("", line) for source in found for line in source.lines]
    while waiting:
        folder, line = waiting.pop()
        if match := _INCLUDE.match(line):
            path = posixpath.normpath(posixpath.join(folder, match[2]))
            if path not in files:
                files.append(path)
                waiting += [(posixpath.dirname(path), text) for text in strings(project.text(path))]
    return files


def _files(manifests: PythonManifests) -> Iterator[RequirementSet]:
    files = manifests.project.files
    for path in files:
        compiled = path.endswith(".in") and f"{path[:-3]}.txt" in files
        if _REQUIREMENTS_FILE.fullmatch(path) and not compiled:
            yield RequirementSet(path, (f"-r {path}",))


def _extras(manifests: PythonManifests) -> Iterator[RequirementSet]:
    if not manifests.is_package and "project" not in manifests.pyproject:
        return
    keywords = _setup_keywords(manifests.setup_py)
    extras = {
        **table(keywords, "extras_require"),
        **table(manifests.setup_cfg, "options.extras_require"),
        **manifests.tool("poetry", "extras"),
        **manifests.tool("flit", "metadata", "requires-extra"),
        **manifests.tool("setuptools", "dynamic", "optional-dependencies"),
        **table(manifests.pyproject, "project", "optional-dependencies"),
    }
    for name, listed in extras.items():
        if re.fullmatch(r"[\w.-]+", name):
            yield RequirementSet(name, extras=(name,), declares=tuple(strings(listed)))
    listed = keywords.get("tests_require") or table(manifests.setup_cfg, "options").get(
        "tests_require"
    )
    yield RequirementSet("tests", tuple(strings(listed)))


def _setup_keywords(source: str) -> dict[str, Any]:
    """Read the arguments in setup.py, as far as they are written out."""
    nodes = list(ast.walk(tree)) if (tree := try_parse(source)) else []
    names = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }

    def value(node: ast.expr | None, depth: int = 0) -> Any:
        match node:
            case ast.Name(id=name) if depth < 5:
                return value(names.get(name), depth + 1)
            case ast.Dict(keys=keys, values=values):
                return {
                    str(value(k, depth)): value(v, depth) for k, v in zip(keys, values, strict=True)
                }
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [value(item, depth) for item in items]
        return node.value if isinstance(node, ast.Constant) else None

    return {n.arg: value(n.value) for n in nodes if isinstance(n, ast.keyword) and n.arg}


def _groups(manifests: PythonManifests) -> Iterator[RequirementSet]:
    groups = table(manifests.pyproject, "dependency-groups")
    for name, listed in groups.items():
        yield RequirementSet(name, groups=(name,), declares=tuple(strings(listed)))


def _tool_groups(manifests: PythonManifests) -> Iterator[RequirementSet]:
    for name, listed in manifests.tool("pdm", "dev-dependencies").items():
        lines = (re.sub(r"\S*\s*@?\s*file:///\$\{PROJECT_ROOT\}", " .", s) for s in strings(listed))
        yield RequirementSet(name, tuple(re.sub(r"^ \.", "-e .", line) for line in lines))
    for tool in ("uv", "rye"):
        yield RequirementSet("dev", tuple(strings(manifests.tool(tool).get("dev-dependencies"))))
    pipfile = manifests.project.toml("Pipfile")
    tables = [
        ("main", manifests.tool("poetry", "dependencies")),
        ("dev", manifests.tool("poetry", "dev-dependencies")),
        *((n, table(g, "dependencies")) for n, g in manifests.tool("poetry", "group").items()),
        ("main", table(pipfile, "packages")),
        ("dev", table(pipfile, "dev-packages")),
    ]
    for name, dependencies in tables:
        yield RequirementSet(name, tuple(poetry_requirements(dependencies)))


def _hatch(manifests: PythonManifests) -> Iterator[RequirementSet]:
    environments = manifests.tool("hatch", "envs") | table(
        manifests.project.toml("hatch.toml"), "envs"
    )
    for name, settings in environments.items():
        env = table(settings)
        lines = strings(env.get("dependencies")) + strings(env.get("extra-dependencies"))
        yield RequirementSet(
            {"default": "dev", "hatch-test": "test"}.get(name, name),
            tuple(line for line in lines if "{" not in line),
            tuple(strings(env.get("features"))),
            tuple(strings(env.get("dependency-groups"))),
        )


def _tox(manifests: PythonManifests) -> Iterator[RequirementSet]:
    tox = manifests.tool("tox") or manifests.project.toml("tox.toml")
    legacy = manifests.parse_ini(str(tox.get("legacy_tox_ini", "")))
    env = (
        table(manifests.tox_ini, "testenv")
        or table(manifests.setup_cfg, "testenv")
        or table(legacy, "testenv")
        or table(tox, "env_run_base")
    )

    def plain(key: str) -> list[str]:
        """Leave out what applies to some factors only, or needs tox to expand it."""
        lines = (re.sub(r"\{tox_?(inidir|root)\}", ".", line) for line in strings(env.get(key)))
        return [line for line in lines if not re.match(r"[\w!,.{} -]+:(\s|$)|.*\{", line)]

    def names(key: str) -> tuple[str, ...]:
        return tuple(re.findall(r"[\w.-]+", " ".join(s.partition("#")[0] for s in plain(key))))

    yield RequirementSet("test", tuple(plain("deps")), names("extras"), names("dependency_groups"))
