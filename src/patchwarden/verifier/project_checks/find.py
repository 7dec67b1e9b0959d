"""Finding a project's checks, by reading its trusted commit.

What CI and pre-commit run comes first. A task that they do not run adds only a tool that is not
found yet, and a tool's mere settings count only in a project that names no tool at all.
"""

import fnmatch
import re
from collections.abc import Iterator
from functools import partial

from patchwarden.ci.scripts import make_targets, unfolded
from patchwarden.ci.workflows import read_workflows, read_yaml
from patchwarden.config.settings import CONFIG_PATH
from patchwarden.languages import table
from patchwarden.languages.linters import Call, Linter, Linting
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.project import Project
from patchwarden.verifier.project_checks.check import ProjectCheck, configured, found, passes
from patchwarden.verifier.project_checks.hooks import HOOKS_FILE, hook_calls
from patchwarden.verifier.project_checks.workflows import workflow_calls

_MOST = 40
_NAME = re.compile(r"\w[\w./@-]{0,60}")
_CHECKER = re.compile(
    r"lint|fmt|format|spell|style|check$|docstring|^(xo|tsd|flow|knip|attw|ty|pyrefly|bandit|typos)$"
    r"|standard$|^(basedpyright|vulture|yapf|autoflake|pyflakes|gofumpt|goimports|revive|vue-tsc)$"
)
_IDLE = {"--version", "--help", "--exit-zero", "--print-config", "--show-settings"}


def find_checks(project: Project, recipe: Recipe) -> tuple[ProjectCheck, ...]:
    """Return the checks that were found, as `[[check]]` changes them."""
    top = ProjectFolder(project.repository, project.base, "")
    linting = table.language_named(recipe.ecosystem).linting
    detected = list(_detect(top, recipe, linting))[:_MOST] if linting else []
    given = {each.name: each for each in project.settings.check}
    source = project.configuration.sources.get("check", CONFIG_PATH)
    own = [configured(each, source) for each in given.values() if each.enabled]
    return (*(each for each in detected if each.name not in given), *own)


def _detect(top: ProjectFolder, recipe: Recipe, linting: Linting) -> Iterator[ProjectCheck]:
    project = top.at(recipe.root)
    hooks, workflows = read_yaml(top, HOOKS_FILE), read_workflows(top)
    in_ci = [*hook_calls(top, hooks or {}, linting), *workflow_calls(workflows, linting)]
    tasks = [*(linting.tasks(project) if linting.tasks else ()), *make_targets(project)]
    calls: dict[Linter, list[Call]] = {linter: [] for linter in linting.linters}
    others: dict[str, Call] = {}
    for call in unfolded(top, linting, in_ci):
        if linter := _linter_of(call, recipe, linting):
            calls[linter].append(call)
        elif not _IDLE & set(call.words) and (name := _other_check(call, linting)):
            others.setdefault(name, call)
    for call in unfolded(top, linting, tasks):
        if (linter := _linter_of(call, recipe, linting)) and not calls[linter]:
            calls[linter].append(call)
    names_none = not any(calls.values())
    seen: set[object] = set()
    for linter, own in calls.items():
        files = _settings(project, linter)
        if files and not own and (linter.always or names_none):
            by_settings = Call(
                tuple(linter.command.split()), recipe.root, project.from_top(files[0])
            )
            own.extend(unfolded(top, linting, [by_settings]))
        excludes = any(re.search("exclude|skip", project.text(file)) for file in files)
        for call in own:
            check = found(top, linter, call, linting.tool(project, recipe, linter, call), excludes)
            if (key := (check.shown, check.folder, call.hook)) not in seen:
                seen.add(key)
                yield check
    for name, call in others.items():
        yield ProjectCheck(name, call.source, partial(_may_cover, name, call))
    for path, content in {HOOKS_FILE: hooks, **workflows}.items():
        if content is None:
            yield ProjectCheck(path, path, lambda _: True, obstacle="it is not valid YAML")


def _linter_of(call: Call, recipe: Recipe, linting: Linting) -> Linter | None:
    folders = (f"{call.folder}/".lstrip("/"), f"{recipe.root}/".lstrip("/"))
    # Another project in the repository has its own dependencies, which are not installed.
    if _IDLE & set(call.words) or not max(folders).startswith(min(folders)):
        return None
    line = " ".join((call.program, *call.arguments, ""))
    return next((each for each in linting.linters if line.startswith(f"{each.command} ")), None)


def _other_check(call: Call, linting: Linting) -> str:
    """Name a check that CI runs and we do not."""
    name = re.sub("-action$", "", call.program)
    if call.hook:
        name = "".join(call.tasks[:1]) or name
    elif not (_CHECKER.search(name) or _known(name)):
        return ""
    return name if _NAME.fullmatch(name) else ""


def _known(name: str) -> Linter | None:
    linters = (
        each
        for language in table.LANGUAGES
        if language.linting
        for each in language.linting.linters
    )
    return next(
        (
            each
            for each in linters
            if name in (each.command.split()[0], *each.hooks.split())
            and name not in ("go", "cargo")
        ),
        None,
    )


def _may_cover(name: str, call: Call, path: str) -> bool:
    linter = _known(name)
    inside = not call.folder or path.startswith(f"{call.folder}/")
    return inside and passes(call.hook, path) and (not linter or path.endswith(linter.suffixes))


def _settings(project: ProjectFolder, linter: Linter) -> list[str]:
    """Return the files that configure a tool."""
    near = [path for path in project.files if "/" not in path]
    places = (each.partition(":") for each in linter.settings.split())
    return [
        path
        for pattern, _, text in places
        for path in fnmatch.filter(near, pattern)
        if text in project.text(path)
    ]
