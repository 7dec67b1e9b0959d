"""Finding the projects in a folder: those with tests that can be run, and those without."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.errors import PreparationError
from patchwarden.host.path_rules import matches
from patchwarden.languages.base import Language
from patchwarden.languages.project import ProjectFolder, is_within
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.table import language_of

_NOT_PROJECTS = (
    *(".*/", "node_modules/", "vendor/", "third_party/", "examples/", "example/"),
    *("docs/", "doc/", "tests/", "test/", "testdata/", "fixtures/"),
)
_SIDELINES = (
    *("_*/", "templates/", "template/", "*{{*/", "samples/", "demo/", "demos/", "playground/"),
    *("bench/", "benches/", "benchmark/", "benchmarks/", "fuzz/", "e2e/"),
    *("**/src/main/", "**/src/it/"),
)
"""A project there counts only where there is no other."""
_MOST_FOLDERS = 300


class Gap(NamedTuple):
    """A project whose tests are not run."""

    root: str
    ecosystem: str
    reason: str = "it has no tests that Patchwarden can run"
    error: PreparationError | None = None


class Found(NamedTuple):
    """Outer projects come before those inside them."""

    recipes: list[Recipe]
    gaps: list[Gap]


def discover(
    start: ProjectFolder,
    languages: Sequence[Language],
    settings_for: Callable[[bool], EnvironmentSettings],
    is_test: Callable[[str], bool],
    is_one: bool = False,
) -> Found:
    """Try each folder that holds a manifest, but for those that an outer project answers for.

    `settings_for` is told whether no project has been found yet. With `is_one`, the
    first project takes in all of its language that its runner can reach.
    """
    found = Found([], [])
    for folder, language in _candidates(start, languages):
        if found.recipes and _is_sideline(start, folder):
            continue
        outer = [r for r in found.recipes if r.ecosystem == language.name]
        outer = [recipe for recipe in outer if is_within(folder, recipe.root)]
        if any(member.folder == folder for recipe in outer for member in recipe.members):
            continue
        project = start.at(folder)
        is_inside = bool(outer) and outer[-1].collects_nested
        try:
            recipe = language.detect(project, settings_for(not found.recipes))
        except PreparationError as error:
            recipe = None
            gap = Gap(folder, language.name, error.message.rstrip("."), error)
        else:
            gap = Gap(folder, language.name)
        if is_inside and (
            is_one or not recipe or not _is_apart(recipe, outer[-1], project, is_test)
        ):
            continue
        if recipe:
            found.recipes.append(recipe.model_copy(update={"root": folder}))
        else:
            found.gaps.append(gap)
    files = start.at("").files
    kept = [r for r in found.recipes if not _is_only_a_frame(r, found.recipes, files, is_test)]
    return Found(kept, found.gaps)


def _candidates(
    start: ProjectFolder, languages: Sequence[Language]
) -> Iterator[tuple[str, Language]]:
    markers = {name for language in languages for name in language.markers}
    held: dict[str, set[str]] = {}
    for path in start.files:
        folder, name = posixpath.split(path)
        if name in markers and not (folder and matches(_NOT_PROJECTS, path)):
            held.setdefault(folder, set()).add(name)
    depth = {folder: folder.count("/") + bool(folder) for folder in held}
    last = {folder: _is_sideline(start, start.from_top(folder)) for folder in held}
    for folder in sorted(held, key=lambda name: (last[name], depth[name], name))[:_MOST_FOLDERS]:
        for language in languages:
            if held[folder] & set(language.markers):
                yield start.from_top(folder).rstrip("/"), language


def _is_sideline(start: ProjectFolder, folder: str) -> bool:
    below = folder.removeprefix(start.root).strip("/")
    return bool(below) and matches(_SIDELINES, f"{below}/manifest")


def _is_apart(
    inner: Recipe, outer: Recipe, project: ProjectFolder, is_test: Callable[[str], bool]
) -> bool:
    """Otherwise it is tested with the outer project, whose code it may need."""
    has_tests = any(is_test(project.from_top(path)) for path in project.files)
    return has_tests and (inner.stands_alone or not outer.setup)


def _is_only_a_frame(
    recipe: Recipe,
    recipes: Sequence[Recipe],
    files: Collection[str],
    is_test: Callable[[str], bool],
) -> bool:
    """Say whether all the tests that a runner would collect belong to projects inside it."""
    inner = [
        other.root
        for other in recipes
        if other is not recipe
        and other.ecosystem == recipe.ecosystem
        and is_within(other.root, recipe.root)
    ]
    if not inner or not recipe.collects_nested:
        return False
    return not any(
        is_within(path, recipe.root)
        and language_of(path).name == recipe.ecosystem
        and not any(is_within(path, folder) for folder in inner)
        and is_test(path)
        for path in files
    )


def code_folders(recipes: Sequence[Recipe], paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield what `Plan.code_folders` holds, given the paths of all code."""
    for path in paths:
        language = language_of(path).name
        for recipe in (r for r in recipes if r.ecosystem == language and is_within(path, r.root)):
            folder, inside, _ = path.removeprefix(recipe.root).lstrip("/").partition("/")
            if inside:
                yield recipe.label, folder


def stray_tests(
    recipes: Sequence[Recipe], paths: Sequence[str], is_test: Callable[[str], bool]
) -> tuple[str, ...]:
    """Return the topmost folders that hold tests and no project."""
    found = set()
    for path in paths:
        if not any(is_within(path, recipe.root) for recipe in recipes) and is_test(path):
            above = [str(folder) for folder in reversed(PurePosixPath(path).parents)][1:]
            free = (f for f in above if not any(is_within(r.root, f) for r in recipes))
            found.add(next(free, path))
    return tuple(sorted(found))
