"""The recipe for a Python project."""

import json
import posixpath
import re
import shlex
from importlib.resources import files

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.languages.places import TOOLS, TREE, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.command import DRIVER, VENV, request
from patchwarden.languages.python.installs import (
    LOCKS,
    find_lock,
    installs,
    locked_versions,
    pinned,
    pins,
)
from patchwarden.languages.python.manifests import NATIVE, PythonManifests, strings
from patchwarden.languages.python.sources import declared, for_tests, included, sources
from patchwarden.languages.python.versions import toolchain, version_from_git
from patchwarden.languages.python.workspace import UvWorkspace, needed_folders, on_the_path
from patchwarden.languages.recipe import Member, Recipe
from patchwarden.languages.tables import table

MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "tox.ini")
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_TOOL_FILES = ("pytest.ini", "pytest.toml", "tox.toml", "hatch.toml", "uv.toml")
_CONFIGURATION = (*MARKERS, *LOCKS, *_TOOL_FILES)
_TEST_FILE = re.compile(r"(^|/)(test[^/]*|[^/]*_tests?|(tests?|testing)/.*)\.py$")
_PYTEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_NATIVE_INPUTS = (
    *(f"*{suffix}" for suffix in (*NATIVE, ".h", ".hh", ".hpp", ".inc", ".pxd", ".pxi", ".S")),
    *("setup.py", "build.py", "*_build.py", "Cargo.toml", "CMakeLists.txt", "meson.build"),
)
UV = "/tmp/uv"
PINS = f"{TOOLS}/locked.txt"
_LOCKED = f"{TOOLS}/versions.txt"
_DRIFT = f"{TOOLS}/drift.py"
_SETTLE = f"{TOOLS}/settle.json"
_REBUILD = f"{TOOLS}/rebuild.json"


_DJANGO_PLUGIN = "pytest-django"

_DJANGO_VARIABLE = "DJANGO_SETTINGS_MODULE"
_DJANGO_NAMED = re.compile(
    rf"(?:{_DJANGO_VARIABLE}[\"']?\]?\s*[,=:]|--settings[ =])\s*[\"']?([A-Za-z_][\w.]*)"
)
_TOLD_TO_PYTEST = re.compile(rf"{_DJANGO_VARIABLE}|--ds\b|settings\.configure|django\.setup", re.I)
# Those that are meant for tests come first.
_DJANGO_LAUNCHERS = ("runtests.py", "run_tests.py", "tox.ini", "Makefile", "manage.py")
_PYTEST_SETUP = ("pytest.ini", "pytest.toml", "conftest.py")
_ELSEWHERE = re.compile(r"(examples?|demo|docs?|sample)\w*/")


def detect(project: ProjectFolder, settings: EnvironmentSettings) -> Recipe | None:
    """Plan for a folder that has test files or doctests, with or without a manifest."""
    if not any(_TEST_FILE.search(path) for path in project.files) and not _has_doctests(project):
        return None
    manifests = PythonManifests(project)
    found = sources(manifests)
    chosen = for_tests(found, project)
    lock = find_lock(project)
    constraints = [PINS] if lock else []
    keeps_versions = installs(manifests, chosen, constraints)
    commands = list(keeps_versions)
    locked = locked_versions(*lock) if lock else pinned(chosen, manifests)
    # Settling may replace a version too. What `environment.setup` installs is the user's choice.
    drift = [f"python -I {_DRIFT} {_LOCKED}"] if locked and settings.setup is None else []
    version = version_from_git(manifests)
    own_image = bool(settings.image or settings.dockerfile)
    requirements = declared(found, project)
    pattern = _unittest_pattern(project, "pytest" in requirements)
    # Tests that are written for pytest alone may have no use for Django's settings.
    for_django = _django_variables(manifests) if pattern or _DJANGO_PLUGIN in requirements else {}
    lines = [line for source in chosen for line in source.lines]
    lines += [line for path in included(chosen, project) for line in strings(project.text(path))]
    needs = (*needed_folders(manifests, lines), *on_the_path(manifests))
    recipe = Recipe(
        ecosystem="python",
        runner="pytest",
        command=shlex.join(["python", "-m", "pytest", *settings.args]),
        members=(Member(folder=project.root, needs=needs),) if needs else (),
        collects_nested=True,
        stands_alone=bool(project.files.keys() & {*LOCKS} or UvWorkspace.around(project)),
        toolchain=None if own_image else toolchain(manifests),
        bootstrap=_bootstrap(manifests, own_image, version),
        setup=tuple(commands[:1]),
        fallbacks={commands[0]: tuple(commands[1:])} if commands else {},
        unlocked=tuple(command for command in commands[1:] if not keeps_versions[command]),
        finish=(f"{DRIVER}.settle {_SETTLE}", *drift, f"{DRIVER}.rebuild keep {_REBUILD}"),
        manifests=(
            *_manifests(project, included(found, project)),
            *([lock[0].from_top(lock[1])] if lock else ()),
        ),
        env={"VIRTUAL_ENV": VENV, **for_django},
        setup_env=_setup_env(manifests, version),
        path=(f"{VENV}/bin", f"{UV}/bin"),
        options={"unittest_pattern": pattern} if pattern else {},
    )
    settle = request(recipe) | {
        "args": settings.args,
        "name": manifests.name,
        "constraints": constraints if settings.setup is None else [],
        "declared": requirements,
        "plugins": [_DJANGO_PLUGIN] if for_django else [],
    }
    written = {
        **_driver(),
        PINS: "".join(f"{pin}\n" for pin in pins(*lock)) if lock else "",
        _LOCKED: "\n".join(locked),
        _DRIFT: files(__package__).joinpath("drift.py").read_text(encoding="utf-8"),
        _SETTLE: json.dumps(settle, sort_keys=True),
        _REBUILD: json.dumps(_rebuild_plan(manifests, version)),
    }
    rebuild = {"build": f"{DRIVER}.rebuild again {_REBUILD}", "build_inputs": _NATIVE_INPUTS}
    return recipe.model_copy(update={"files": written, **(rebuild if manifests.is_native else {})})


def _has_doctests(project: ProjectFolder) -> bool:
    return any("--doctest-" in project.text(name) for name in (*MARKERS, *_TOOL_FILES))


def _unittest_pattern(project: ProjectFolder, declares_pytest: bool) -> str | None:
    """Return the names of the test files, if the project is not written for pytest."""
    texts = [project.text(name) for name in (*MARKERS, *_TOOL_FILES)]
    if any("python_files" in text for text in texts):
        return None
    uses_pytest = (
        declares_pytest
        or any("pytest" in text for text in texts)
        or any(posixpath.basename(path) in ("conftest.py", "pytest.ini") for path in project.files)
    )
    if uses_pytest and any(_PYTEST_FILE.search(path) for path in project.files):
        return None
    commands = "\n".join([*texts, project.text("Makefile")])
    given = re.search(r"unittest\b.*\s(?:-p|--pattern)[\s=]+\\?[\"']?([\w*?.-]+\.py)", commands)
    return given[1] if given else "test*.py"


def _bootstrap(manifests: PythonManifests, own_image: bool, version: str | None) -> tuple[str, ...]:
    uv = shlex.quote(f"uv{_uv_version(manifests)}")
    pip = "python3 -m pip --version >/dev/null || python3 -m ensurepip --user"
    commands = [
        f"({pip}) && python3 -m pip install --quiet --target {UV} {uv}",
        f"python3 -I {TOOLS}/driver/bootstrap.py {VENV}{' --inherit' if own_image else ''}",
    ]
    if version:
        git = f"git -C {TREE} -c user.name=patchwarden -c user.email=patchwarden@localhost"
        steps = ("init -q", "add -Af", "commit -qm base", f"tag -am base v{version}")
        commands.append(f"{' && '.join(f'{git} {step}' for step in steps)} || true")
    return tuple(commands)


def _uv_version(manifests: PythonManifests) -> str:
    settings = manifests.project.toml("uv.toml") or manifests.tool("uv")
    wanted = str(settings.get("required-version", ">=0.8,<1"))
    return f"=={wanted}" if wanted[:1].isdigit() else wanted


def _setup_env(manifests: PythonManifests, version: str | None) -> dict[str, str]:
    env = {
        "UV_COMPILE_BYTECODE": "1",
        "UV_LINK_MODE": "copy",
        "UV_PROJECT_ENVIRONMENT": VENV,
        "UV_PYTHON_DOWNLOADS": "never",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
    }
    if version and manifests.name:
        # For a project whose tags have a form of their own. Named, so that no dependency takes it.
        name = re.sub(r"\W", "_", manifests.name).upper()
        env[f"SETUPTOOLS_SCM_PRETEND_VERSION_FOR_{name}"] = version
    return env


def _manifests(project: ProjectFolder, requirement_files: list[str]) -> list[str]:
    """Include the build files of other folders, which the project may install too."""
    own = [project.from_top(name) for name in (*_CONFIGURATION, *requirement_files)]
    everything = project.at("").files
    others = [path for path in everything if posixpath.basename(path) in _BUILD_FILES]
    return [path for path in map(posixpath.normpath, own) if path in everything] + others


def _rebuild_plan(manifests: PythonManifests, version: str | None) -> dict[str, object]:
    system = table(manifests.pyproject, "build-system")
    requires = strings(system.get("requires")) or ["setuptools"]
    return {
        "tree": TREE,
        "tracked": [in_tree(p) for p in manifests.project.at("").files if p.endswith(".so")],
        "state": f"{TOOLS}/extensions.json",
        "venv": f"{TOOLS}/build",
        "requires": [*requires, "wheel"],
        "backend": str(system.get("build-backend", "setuptools.build_meta:__legacy__")),
        "backend_path": strings(system.get("backend-path")),
        "env": {"SETUPTOOLS_SCM_PRETEND_VERSION": version} if version else {},
    }


def _driver() -> dict[str, str]:
    folder = files("patchwarden.languages.python").joinpath("driver")
    return {
        f"{TOOLS}/driver/{file.name}": file.read_text(encoding="utf-8")
        for file in folder.iterdir()
        if file.name.endswith(".py")
    }


def _django_variables(manifests: PythonManifests) -> dict[str, str]:
    """Return the settings that Django's own runner would get, unless pytest is already told."""
    project = manifests.project
    near = [p for p in project.files if p.count("/") < 2 and not _ELSEWHERE.match(p)]
    near.sort(key=lambda path: path.count("/"))
    for_pytest = (
        manifests.tool("pytest"),
        table(manifests.tox_ini, "pytest"),
        table(manifests.setup_cfg, "tool:pytest"),
        *(project.text(p) for p in near if p.endswith(_PYTEST_SETUP)),
    )
    if _TOLD_TO_PYTEST.search("\n".join(map(str, for_pytest))):
        return {}
    for path in (p for name in _DJANGO_LAUNCHERS for p in near if posixpath.basename(p) == name):
        folder = posixpath.dirname(path)
        for module in _DJANGO_NAMED.findall(project.text(path)):
            for root in (folder, "", "src"):
                file = posixpath.join(root, *module.split("."))
                if project.files.keys() & {f"{file}.py", f"{file}/__init__.py"}:
                    return {_DJANGO_VARIABLE: module} | ({"PYTHONPATH": root} if root else {})
    return {}
