"""The recipe for a JavaScript or TypeScript project, with the Node.js that it needs."""

import re
import shlex
from collections.abc import Sequence
from importlib.resources import files

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.languages.javascript import builds
from patchwarden.languages.javascript.command import options
from patchwarden.languages.javascript.managers import PREFIX, manager_of, manifests, unread_locks
from patchwarden.languages.javascript.members import imported_packages, local_needs, members_of
from patchwarden.languages.javascript.package import MANIFEST, Package, Step, steps
from patchwarden.languages.javascript.runners import RunnerCall, script_suite, suite_of
from patchwarden.languages.places import TOOLS, TREE, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Member, Recipe, Release, Releases, Toolchain

_SETTLE = f"{TOOLS}/settle.cjs"
_TEST_SCRIPTS = ("test", "test:unit", "unit", "tests")
_SETUP_ENV = {
    "XDG_DATA_HOME": "/tmp/cache/data",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "HUSKY": "0",
    # Browsers are large, and come from hosts that a registry's mirror does not cover.
    "CYPRESS_INSTALL_BINARY": "0",
    "PUPPETEER_SKIP_DOWNLOAD": "1",
}


# Best first: the most widely supported, then newer, then older.
_USUAL = ("22", "24", "20", "26", "18", "16")
_NODE = Releases(
    name="node",
    title="Node.js",
    public="node:{version}",
    ask="node --version",
    oldest="16",
    usual=_USUAL,
    on_bookworm=_USUAL,
)
_CODE_NAMES = {"gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22", "krypton": "24"}
_COMPARISON = re.compile(r"([<>]=?|[=^~]?)>?\s*v?(\d{1,6}(?:\.\d{1,6}){0,2})\S*")

_Before = dict[str, list[Step]]
"""By the folder of a package, what its test script does before it starts the runner."""


def detect(project: ProjectFolder, settings: EnvironmentSettings) -> Recipe | None:
    """Plan for a package whose scripts or dependencies name a runner that we know."""
    package = Package(project)
    suites, before, tested = _everything(package)
    has_manifest = MANIFEST in project.files
    if not suites and not (settings.command and has_manifest):
        return None
    top = package.top
    manager = manager_of(top)
    at_top = "" if top is package else f"cd {shlex.quote(top.folder_from(package))} && "
    installs = [at_top + command for command in (*manager.locked, *manager.loose) if has_manifest]
    build, members = _builds_and_members(package, suites, before, tested)
    settle = f"node {_SETTLE} {TREE}"
    return Recipe(
        ecosystem="node",
        runner=", ".join(dict.fromkeys(suite.runner for suite in suites)),
        command=_command(package, manager.name, suites),
        members=members,
        collects_nested=True,
        stands_alone=bool(manager.locked),
        toolchain=None if settings.image or settings.dockerfile else _toolchain(package),
        files={_SETTLE: files(__package__).joinpath("settle.cjs").read_text(encoding="utf-8")},
        bootstrap=(f"{settle} before", *manager.bootstrap),
        setup=tuple(installs[:1]),
        fallbacks={installs[0]: tuple(installs[1:])} if installs else {},
        unlocked=tuple(installs[len(manager.locked) :]) if manager.locked else (),
        warnings=unread_locks(top, manager),
        finish=(f"{settle} after",),
        setup_env=_SETUP_ENV,
        manifests=manifests(top),
        build=" && ".join(build) or None,
        env={"CI": "true", "npm_config_update_notifier": "false", **manager.env},
        path=(
            f"{PREFIX}/bin",
            *dict.fromkeys(
                in_tree(p.project.from_top("node_modules/.bin")) for p in (package, top)
            ),
        ),
        options=options(suites),
    )


def _builds_and_members(
    package: Package, suites: list[RunnerCall], before: _Before, tested: list[Package]
) -> tuple[list[str], tuple[Member, ...]]:
    """In a workspace each member has its own builds, so that only those needed have to run."""
    root = package.project.root
    commands = builds.implied(package, tested, [step for each in before.values() for step in each])
    last = builds.needed(before.get(root, ()))
    if not package.members:
        needs = {*local_needs(package), *imported_packages(package)}
        needs |= {each.project.root for each in package.top.members}
        lone = (Member(folder=root, needs=tuple(sorted(needs - {root}))),) if needs else ()
        return [*(command for own in commands.values() for command in own), *last], lone
    for member in package.members:
        folder = member.project.root
        commands.setdefault(folder, []).extend(builds.needed(before.get(folder, ())))
    ordered = builds.dependencies_first([package, *package.members])
    with_tests = {e.project.root for e in tested if builds.files_of_tests(e)}
    return last, members_of(package, ordered, commands, with_tests, package in tested)


def _everything(package: Package) -> tuple[list[RunnerCall], _Before, list[Package]]:
    """Return the suites, the steps that come before them, and the packages that they test."""
    suites, first = _scripted(package)
    before = {package.project.root: first}
    tested = [package, *package.members] if suites else []
    spanning = [step for step in steps(package, "test") if step.spans_workspaces]
    # A task runner names the members' scripts, as in `nx run-many --targets=test:lib,build`.
    tasks = [name for step in spanning for name in re.split(r"[\s,='\"]", " ".join(step.words))]
    if not suites or spanning:
        for member in package.members:
            own, earlier = _scripted(member, tasks)
            where = member.folder_from(package)
            suites += [s.model_copy(update={"step": s.step.within(where)}) for s in own]
            before[member.project.root] = [step.within(where) for step in earlier]
            tested += [member] if own else []
    if not suites and (guessed := _guessed(package)):
        return [guessed], {}, [package, *package.members]
    return suites, before, tested


def _scripted(package: Package, tasks: Sequence[str] = ()) -> tuple[list[RunnerCall], list[Step]]:
    dependencies = package.top.dependencies | package.dependencies
    for script in (*_TEST_SCRIPTS, *tasks):
        for recognise in (suite_of, script_suite):
            found = {step: recognise(step, dependencies) for step in steps(package, script)}
            if suites := [suite for suite in found.values() if suite]:
                last = max(index for index, suite in enumerate(found.values()) if suite)
                return suites, [step for step in list(found)[:last] if not found[step]]
    return [], []


def _guessed(package: Package) -> RunnerCall | None:
    """For a project with no test script, or one that hides its runner behind a task tool."""
    commands = [(name,) for name in ("vitest", "jest", "mocha", "tape")]
    words = next((words for words in commands if words[0] in package.dependencies), None)
    for text in builds.scripts_with_tests(package):
        if words or "node:test" in text:
            return suite_of(Step(words or ("node", "--test")), package.dependencies)
    return None


def _command(package: Package, manager: str, suites: list[RunnerCall]) -> str:
    if not suites or (suites[0].step.scripts and "test" in package.scripts):
        return f"{manager} test"
    step = suites[0].step
    if step.scripts:
        return f"{manager} run {step.scripts[0]}"
    return "node --test" if suites[0].runner == "node:test" else f"npx {suites[0].runner}"


def _toolchain(package: Package) -> Toolchain:
    """Choose the Node releases that the package and its workspace both allow."""
    engines = package.top.strings("engines") | package.strings("engines")
    runtimes = package.top.dev_engines("runtime") | package.dev_engines("runtime")
    ranges = [text for text in (engines.get("node"), runtimes.get("node")) if text]
    return _NODE.toolchain(
        " and ".join(ranges),
        lambda exact: all(allows(text, exact) for text in ranges),
        _asked(package) or _asked(package.top),
    )


def allows(semver_range: str, exact: Release) -> bool:
    """Say whether a release lies in a range as npm writes them."""
    return any(
        all(_holds(exact, *comparison) for comparison in _COMPARISON.findall(bounds))
        for bounds in re.sub(r"([^\s|]+) +- +", r">=\1 <=", semver_range).split("||")
    )


def _holds(exact: Release, operator: str, version: str) -> bool:
    """A bound such as 18.5 stands for all of 18.5.x, so only as much is compared as it gives."""
    bound = tuple(map(int, version.split(".")))
    start = exact[: len(bound)]
    if operator in ("^", "~"):
        fixed = min(len(bound), 1 if operator == "^" else 2)
        return start >= bound and exact[:fixed] == bound[:fixed]
    answers = {"<": start < bound, "<=": start <= bound, ">": start > bound, ">=": start >= bound}
    return answers.get(operator, start == bound)


def _asked(package: Package) -> str | None:
    project = package.project
    tool = re.search(r"^node(?:js)? +(\S+)", project.text(".tool-versions"), re.M)
    text = (
        project.text(".nvmrc")
        or project.text(".node-version")
        or package.strings("volta").get("node")
        or (tool[1] if tool else "")
    )
    if number := re.search(r"^\s*v?([1-9]\d{0,2})\b", text, re.M):
        return number[1]
    return _CODE_NAMES.get(text.strip().lower().removeprefix("lts/"))
