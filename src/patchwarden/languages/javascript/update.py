"""Installing a patch's packages over the base's, with every script switched off."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

from patchwarden.languages.javascript.locks import NAME, is_plain, load_yaml, read_lock
from patchwarden.languages.javascript.managers import LOCKS, PREFIX, manager_of
from patchwarden.languages.javascript.package import MANIFEST, Package
from patchwarden.languages.places import TREE, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.update import (
    CONFLICT,
    Inventory,
    NotInstallable,
    Reading,
    Update,
    Updater,
    Want,
    differing_keys,
    quoted,
)

_WORKSPACE = "pnpm-workspace.yaml"
_INSTALLED = ("dependencies", "devDependencies", "optionalDependencies")
_RANGES = (*_INSTALLED, "peerDependencies", "overrides", "resolutions", "catalog", "catalogs")
# The tests read these from the tree, and an installer has no use for them.
_FROM_THE_TREE = {"main", "module", "browser", "exports", "imports", "type", "types", "typings"}
_FROM_THE_TREE |= {"typesVersions", "files", "sideEffects", "private", "publishConfig"}
# The base's own Node.js and package manager are used.
_TOOLS = ("packageManager", "engines", "volta")
_INVENTORY = "/tmp/patchwarden-inventory.cjs"
_NOTHING_RUNS = {
    "npm_config_ignore_scripts": "true",
    # Despite that, npm 10 runs `prepare` for a workspace or a Git dependency.
    "npm_config_script_shell": "/bin/true",
    "GIT_ALLOW_PROTOCOL": "none",
}
# Or pnpm keeps the old versions for a week, and they would be listed as installed.
_PRUNE = {f"{prefix}_config_modules_cache_max_age": "0" for prefix in ("npm", "pnpm")}
_SAME_PNPM = {
    "npm_config_manage_package_manager_versions": "false",
    "pnpm_config_pm_on_fail": "ignore",
}


def _inputs(project: ProjectFolder) -> set[str]:
    top = Package(project).top
    manager = manager_of(top).name
    locks = [lock for lock, name in LOCKS.items() if name == manager and lock in top.project.files]
    own = [*locks[:1], *([_WORKSPACE] if manager == "pnpm" else [])]
    packages = (each.project.from_top(MANIFEST) for each in (top, *top.members))
    return {*packages, *map(top.project.from_top, own)}


def _read(path: str, old: str, new: str) -> Reading:
    name = posixpath.basename(path)
    if name in LOCKS:
        return read_lock(name, old, new)
    if name not in (MANIFEST, _WORKSPACE):
        raise NotInstallable("it is no manifest or lock of npm, pnpm or Yarn")
    before, after = (
        json.loads(text or "{}") if name == MANIFEST else (load_yaml(text) or [{}])[0]
        for text in (old, new)
    )
    if not isinstance(before, dict) or not isinstance(after, dict):
        raise ValueError("it holds no table")
    ranges = dict(_ranges(before)), dict(_ranges(after))
    wants = tuple(
        _want(keys, ranges[0].get(keys), ranges[1].get(keys))
        for keys in sorted({*ranges[0], *ranges[1]})
        if ranges[0].get(keys) != ranges[1].get(keys)
    )
    passed_over = {*_RANGES, *((*_FROM_THE_TREE, *_TOOLS) if name == MANIFEST else ())}
    others = [
        key
        for key in differing_keys(before, after)
        if key.split(".")[0] not in passed_over and not key.startswith("pnpm.overrides.")
    ]
    if name == _WORKSPACE:
        return Reading(wants, tuple(others))
    shown = {key: value for key, value in before.items() if key not in (*_RANGES, "pnpm")}
    shown |= {key: after[key] for key in (*_RANGES, "pnpm") if key in after}
    tools = tuple(f"`{key}`" for key in _TOOLS if before.get(key) != after.get(key))
    return Reading(wants, tuple(others), tools, json.dumps(shown, indent=2).encode() + b"\n")


def _ranges(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if key in _RANGES or (keys and keys != ("pnpm",)) or (key == "pnpm" and not keys):
                yield from _ranges(inner, (*keys, key))
    elif keys != ("pnpm",):
        yield keys, value


def _want(keys: tuple[str, ...], old: Any, new: Any) -> Want:
    name, is_direct = keys[-1], keys[0] in _INSTALLED
    # The key of an override may be a path through other packages.
    is_named = re.fullmatch(NAME, name, re.A) if is_direct else re.fullmatch(r"[^:\\]+", name)
    is_range = isinstance(new, str) and is_plain(new.removeprefix("$"))
    if len(keys) < 2 or not is_named or not (new is None or is_range):
        raise NotInstallable(f"{quoted(f'{name}: {new}')} is not a version from a registry")
    if new is None:
        return Want(name * is_direct, f"the removal of {name}", removed=True)
    if is_direct:
        return Want(name, f"{name} {new}", lambda _, after: name in after)

    def is_met(before: Inventory, after: Inventory) -> bool:
        """A peer's wider range, say, is tried only if another version comes of it."""
        if keys[0] == "peerDependencies":
            return before.get(name) != after.get(name)
        return before != after

    return Want("", f"{name} {new}", is_met)


def _update(recipe: Recipe, used: str, project: ProjectFolder, wants: Sequence[Want]) -> Update:
    top = Package(project).top
    manager = manager_of(top)
    at_top = f"cd {shlex.quote(in_tree(top.project.root))} && "
    first, env = [recipe.bootstrap[0]], _NOTHING_RUNS | _PRUNE | _SAME_PNPM
    if manager.name == "npm":
        peers = " --legacy-peer-deps" * ("--legacy-peer-deps" in used)
        # `npm ci` would throw away what the base's scripts built, so it only checks the lock.
        first += [f"{at_top}npm ci --dry-run{peers}"] * bool(manager.locked)
        install = f"npm install --ignore-scripts{peers}"
        # With no lock, a range that only grows would leave the old version in place.
        folders = [in_tree(each.project.from_top("node_modules")) for each in (top, *top.members)]
        old = [f"{folder}/{want.name}" for folder in folders for want in wants if want.name]
        install = install if manager.locked else f"rm -rf {shlex.join(old)} && {install}"
    elif not manager.locked:
        raise NotInstallable(f"without a lock, {manager.name} cannot be held to the registry")
    else:
        install = manager.locked[-1]
        switch = (
            {"YARN_ENABLE_SCRIPTS": "false"} if manager.env else {"YARN_IGNORE_SCRIPTS": "true"}
        )
        env |= switch if manager.name == "yarn" else {}
    return Update(
        first=tuple(first),
        in_tree=True,
        commands=(at_top + install, *recipe.finish),
        inventory=f'node {_INVENTORY} {TREE} "$(npm config get registry)"',
        files={_INVENTORY: files(__package__).joinpath("inventory.cjs").read_text("utf-8")},
        env=env,
        path=(f"{PREFIX}/bin",),
        test_env=_SAME_PNPM,
    )


UPDATER = Updater(
    _inputs,
    _read,
    _update,
    failures={
        r"EINTEGRITY|TARBALL_INTEGRITY|Integrity check failed|YN0018": (
            "a checksum in the lock does not match its package"
        ),
        r"transport '\w+' not allowed": "a package comes from Git, and not from a registry",
        r"ERESOLVE|ETARGET|E404|NO_MATCHING_VERSION|FETCH_404|404 Not Found|YN0082|YN0035"
        r"|Couldn't find any versions": CONFLICT,
        r"are in sync|OUTDATED_LOCKFILE|CONFIG_MISMATCH|lockfile needs to be updated|YN0028": (
            "the lock does not agree with the manifest"
        ),
    },
)
