"""Installing a patch's requirements over the base's, from wheels alone."""

import posixpath
import shlex
from collections.abc import Sequence

from patchwarden.languages.places import TOOLS
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.changes import read
from patchwarden.languages.python.command import VENV
from patchwarden.languages.python.detect import PINS, UV
from patchwarden.languages.python.installs import find_lock, installs, pins
from patchwarden.languages.python.manifests import PythonManifests
from patchwarden.languages.python.sources import for_tests, included, sources
from patchwarden.languages.python.workspace import needed_folders
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.update import CONFLICT, NotInstallable, Update, Updater, Want

_OWN = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile")
_GONE, _KEPT = "/tmp/patchwarden-gone.txt", "/tmp/patchwarden-kept.txt"
# Each is known by the name of its folder. The environment's Python would run a new .pth file.
_INVENTORY = rf"""ls {VENV}/lib/*/site-packages |
sed -n 's/^\([^-]*\)-\(.*\)\.dist-info$/\1 \2/p' | while read -r name version; do
    echo "package $(echo "$name" | tr 'A-Z_.' 'a-z--') $version"
done"""
_MOVED = "the project's compiled extensions cannot be kept when it is installed again"


def _inputs(project: ProjectFolder) -> set[str]:
    manifests = PythonManifests(project)
    chosen = for_tests(sources(manifests), project)
    names = (*_OWN, *included(chosen, project))
    paths = {posixpath.normpath(project.from_top(name)) for name in names}
    others = needed_folders(manifests, [line for source in chosen for line in source.lines])
    paths |= {project.at(folder).from_top("pyproject.toml") for folder in others}
    lock = find_lock(project)
    return paths | ({lock[0].from_top(lock[1])} if lock else set())


def _update(recipe: Recipe, used: str, project: ProjectFolder, wants: Sequence[Want]) -> Update:
    top = project.at("")
    # For the packages that it names, that setting outranks our own switch.
    if any("no-binary" in top.text(p) for p in (*_inputs(project), project.from_top("uv.toml"))):
        raise NotInstallable("the project builds packages from source (`no-binary`)")
    manifests, lock = PythonManifests(project), find_lock(project)
    attempts = list(
        installs(manifests, for_tests(sources(manifests), project), [PINS] * bool(lock))
    )
    if not attempts:
        raise NotInstallable("no list of requirements is left to install")
    earlier = [*recipe.setup, *(f for c in recipe.setup for f in recipe.fallbacks.get(c, ()))]
    as_before = used in earlier and used not in recipe.unlocked and len(earlier) == len(attempts)
    install = attempts[earlier.index(used) if as_before else 0]
    # A range that only grows would leave the old version in place.
    newest = sorted({f"--upgrade-package={want.name}" for want in wants if not want.removed})
    gone = {want.name for want in wants if want.removed} - {"pytest"}
    return Update(
        first=tuple(command for command in recipe.bootstrap if VENV not in command),
        commands=(
            f"""grep -q '"moved": {{}}' {TOOLS}/extensions.json || ! echo {shlex.quote(_MOVED)}""",
            # What preparation added for the tests stays. What the patch drops goes, unless needed.
            f"uv pip freeze --exclude-editable | sed -n 's/==.*//p' | grep -vxFf {_GONE} >{_KEPT}",
            f"{install} -r {_KEPT} --exact --only-binary=:all: {shlex.join(newest)}",
            f"python3 -I -S -m compileall -qq -j0 {VENV}/lib || true",
        ),
        inventory=_INVENTORY,
        files={
            PINS: "".join(f"{pin}\n" for pin in pins(*lock)) if lock else "",
            _GONE: "".join(f"{name}\n" for name in sorted({*gone, manifests.name or "-"})),
        },
        env={"UV_COMPILE_BYTECODE": "0"},
        path=(f"{UV}/bin",),
    )


UPDATER = Updater(
    _inputs,
    read,
    _update,
    failures={
        _MOVED: _MOVED,
        r"no\s+usable\s+wheels|[Bb]uilding\s+(from\s+)?source[\w\s`.=-]*is\s+disabled": (
            "a package has no wheel, and nothing new is built from source"
        ),
        r"Hash mismatch": "a hash does not match its package",
        r"No solution found": CONFLICT,
    },
)
