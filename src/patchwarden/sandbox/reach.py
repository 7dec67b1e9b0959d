"""Which projects a change bears on: those that it touches, and those that depend on them."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from patchwarden.host.path_rules import matches
from patchwarden.languages.base import FileKind
from patchwarden.languages.project import is_within
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.table import LANGUAGES, is_code, language_of
from patchwarden.records.patch import Role
from patchwarden.sandbox.discovery import Gap
from patchwarden.sandbox.plan import Plan

_OWN_FILES = (FileKind.MANIFEST, FileKind.LOCK, FileKind.BUILD, FileKind.RUNNER_CONFIG)


class Home(NamedTuple):
    """A folder whose files belong together: a project, or a member of one."""

    folder: str
    ecosystem: str
    recipe: Recipe | None = None
    gap: Gap | None = None


@dataclass(frozen=True)
class Reach:
    """What has to run for a change. Projects are named by `Recipe.label`."""

    recipes: tuple[Recipe, ...]
    """Each is narrowed to its members that matter."""
    touched: frozenset[str] = frozenset()
    """The others only depend on these."""
    tested: frozenset[str] = frozenset()
    """Those whose tests change."""
    untested: Mapping[str, Gap] = field(default_factory=dict)
    """Changed code that lies in a project with no tests, on which no other depends."""


class Homes:
    """Tells where a file belongs."""

    def __init__(self, recipes: Sequence[Recipe], gaps: Sequence[Gap] = ()) -> None:
        own = {(recipe.root, recipe.ecosystem) for recipe in recipes}
        homes = [Home(recipe.root, recipe.ecosystem, recipe) for recipe in recipes]
        homes += [Home(gap.root, gap.ecosystem, gap=gap) for gap in gaps]
        own |= {home[:2] for home in homes}
        homes += [
            Home(member.folder, recipe.ecosystem, recipe)
            for recipe in recipes
            for member in recipe.members
            if (member.folder, recipe.ecosystem) not in own
        ]
        self._homes = homes
        self._needed = {folder for r in recipes for m in r.members for folder in m.needs}
        self._loose = self._needed - {home.folder for home in homes}

    def of(self, path: str, running: bool = False) -> list[Home]:
        """Return the innermost of its own language, or else of any. `running` ones have tests."""
        around = [h for h in self._homes if is_within(path, h.folder) and (h.recipe or not running)]
        language = _language_for(path)
        around = [home for home in around if home.ecosystem in (language, "custom")] or around
        depth = max((len(home.folder) for home in around), default=0)
        return [home for home in around if len(home.folder) == depth]

    def needed(self, path: str) -> set[str]:
        """Return the folders around a file that some project depends on."""
        own = {home.folder for home in self.of(path)} & self._needed
        return own | {folder for folder in self._loose if is_within(path, folder)}

    def inside(self, home: Home) -> list[Recipe]:
        """Return the projects that have a folder below this one, its own included."""
        below = (e for e in self._homes if e.folder != home.folder and e.recipe)
        return [e.recipe for e in below if e.recipe and is_within(e.folder, home.folder)]


def reach_of(plan: Plan, changes: Iterable[tuple[str, Role]]) -> Reach:
    """Follow the changed paths. In doubt a project runs."""
    homes = Homes(plan.recipes, plan.gaps)
    walk, documents = _Walk(plan, homes), list[Home]()
    tested: set[str] = set()
    for path, role in changes:
        if role == "docs":
            documents += homes.of(path, running=True)
        elif (owners := walk.follow(path)) and role == "test":
            tested |= {home.recipe.label for home in owners if home.recipe}
    walk.spread()
    # A changelog at the top is no reason to test everything.
    inner = [home for home in documents if not homes.inside(home)]
    for home in inner if inner or walk.chosen else documents:
        walk.touch(home, "")
    recipes = tuple(map(walk.narrowed, (r for r in plan.recipes if r.label in walk.chosen)))
    if not recipes and not walk.untested:
        recipes = plan.recipes[:1]
    return Reach(recipes, frozenset(walk.touched), frozenset(tested), walk.untested)


def left_out(plan: Plan, running: Sequence[Recipe]) -> tuple[str, ...]:
    """Name the projects, and the members of those that run, whose tests do not."""
    chosen = {recipe.label: recipe.under_test for recipe in running}
    names = list(plan.strays)
    for recipe in plan.recipes:
        if recipe.label in chosen:
            others = (m for m in recipe.members if m.has_tests and m not in chosen[recipe.label])
            names += [member.folder or "." for member in others]
        else:
            names.append(recipe.label)
    return tuple(sorted(names))


class _Walk:
    def __init__(self, plan: Plan, homes: Homes) -> None:
        self._plan, self._homes = plan, homes
        self.chosen: dict[str, set[str]] = {}
        self.touched: set[str] = set()
        self.untested: dict[str, Gap] = {}
        self.changed: set[str] = set()

    def follow(self, path: str) -> list[Home]:
        """Take in all that may read a file, and return where it belongs."""
        language, found = _language_for(path), self._homes.of(path)
        own = [home for home in found if home.ecosystem in (language, "custom")]
        self.changed |= (needed := self._homes.needed(path))
        # A library with no tests of its own may lie inside a project of another language.
        is_placed = bool(own or (needed and is_code(path)))
        found = own if is_placed else found
        reached = [needed, self._around(path, found), *(self.touch(home, path) for home in found)]
        if not is_placed and all(self._holds_others(home) for home in found):
            self._suspect(self._plan.recipes)
        if any(reached):
            return found
        outer = self._homes.of(path, running=True)
        for home in found:
            inside = self._homes.inside(home)
            is_its_code = home.ecosystem == language and is_code(path)
            is_mere_frame = any(recipe.ecosystem == home.ecosystem for recipe in inside)
            if home.gap and not is_mere_frame and (is_its_code or not (outer or inside)):
                self.untested[path] = home.gap
            # Scripts can be loaded from anywhere, with no manifest to say so.
            kin = (r for r in self._plan.recipes if r.ecosystem == home.ecosystem)
            self._suspect(r for r in kin if r.collects_nested or r in inside)
        for home in outer:
            self.touch(home, path)
        return outer

    def touch(self, home: Home, path: str) -> bool:
        if not (recipe := home.recipe):
            return False
        folders = [member.folder for member in recipe.under_test]
        # Settings hold for the members below them, and a script may be loaded by those.
        is_its_own = is_code(path) and not recipe.collects_nested
        if not (is_its_own and home.folder in folders):
            self._add(recipe, [f for f in folders if is_within(f, home.folder)] or folders)
        self._add(recipe, {home.folder} & set(folders))
        return True

    def spread(self) -> None:
        waiting = [(recipe, m) for recipe in self._plan.recipes for m in recipe.under_test]
        while due := [(r, member) for r, member in waiting if self.changed & {*member.needs}]:
            waiting = [each for each in waiting if each not in due]
            for recipe, member in due:
                self.chosen.setdefault(recipe.label, set()).add(member.folder)
                self.changed.add(member.folder)

    def _around(self, path: str, found: Sequence[Home]) -> bool:
        """Take in the outer projects that may collect a file, embed it, or compile it."""
        own = {home.recipe.label for home in found if home.recipe}
        language, builds = _language_for(path), False
        for recipe in self._plan.recipes:
            if recipe.label in own or not is_within(path, recipe.root):
                continue
            folder = path.removeprefix(recipe.root).lstrip("/").partition("/")[0]
            if recipe.build_inputs and matches(recipe.build_inputs, path):
                self._add(recipe, [member.folder for member in recipe.under_test])
                builds = True
            elif (
                recipe.collects_nested
                if recipe.ecosystem == language
                else not language or (recipe.label, folder) in self._plan.code_folders
            ):
                self._suspect([recipe])
        return builds

    def _holds_others(self, home: Home) -> bool:
        return any(recipe is not home.recipe for recipe in self._homes.inside(home))

    def _suspect(self, recipes: Iterable[Recipe]) -> None:
        for recipe in recipes:
            self.chosen.setdefault(recipe.label, set()).update(m.folder for m in recipe.under_test)

    def narrowed(self, recipe: Recipe) -> Recipe:
        chosen = self.chosen[recipe.label]
        is_all = all(member.folder in chosen for member in recipe.members)
        return recipe if is_all else recipe.model_copy(update={"chosen": tuple(sorted(chosen))})

    def _add(self, recipe: Recipe, folders: Iterable[str]) -> None:
        self.chosen.setdefault(recipe.label, set()).update(folders)
        self.changed |= self.chosen[recipe.label] & set(folders)
        self.touched.add(recipe.label)


def _language_for(path: str) -> str:
    """Name the language whose code or whose settings a file holds, if any."""
    if is_code(path) and language_of(path) is not LANGUAGES[0]:
        return language_of(path).name
    name = posixpath.basename(path).lower()
    owners = (
        language.name
        for language in LANGUAGES[1:]
        if any(matches(language.patterns(kind), name) for kind in _OWN_FILES)
    )
    return next(owners, "")
