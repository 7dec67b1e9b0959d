"""Downloading the crates that a patch's manifests ask for. They are compiled with the tests."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from patchwarden.host.text import load_toml
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.rust.detect import LOCK, vendored
from patchwarden.languages.rust.manifests import (
    DEPENDENCY_TABLES,
    MANIFEST,
    Table,
    join,
    workspace_of,
)
from patchwarden.languages.tables import table
from patchwarden.languages.update import (
    CONFLICT,
    NotInstallable,
    Reading,
    Update,
    Updater,
    Want,
    differing_keys,
    quoted,
)

_PLAIN = {"version", "features", "optional", "package", "workspace", "path", "public"}
_PLAIN |= {"default-features", "default_features"}
# Cargo reads these from the tree as the tests run, and downloads nothing for them.
_FROM_THE_TREE = re.compile(
    r"(workspace\.)?(lints|metadata|package\.(?!workspace|resolver)[\w-]+)(\.|$)"
    r"|(features|badges|profile|lib|bin|test|example|bench)(\.|$)"
    rf"|(workspace\.|target\.[^.]+\.)?{DEPENDENCY_TABLES.pattern}\."
)
_INVENTORY = r"""workspace=$(cargo locate-project --workspace --message-format plain) &&
sed -n -e 's/^name = "\(.*\)"/package \1/' \
    -e '/^package /{N;s/\nversion = "\(.*\)"/ \1/p;}' "${workspace%.toml}.lock" """


def _inputs(project: ProjectFolder) -> set[str]:
    workspace = workspace_of(project)
    folders = {
        workspace.folder,
        *workspace.needs,
        *(f for n in workspace.needs.values() for f in n),
    }
    return {join(workspace.folder, LOCK), *(join(folder, MANIFEST) for folder in folders)}


def _read(path: str, old: str, new: str) -> Reading:
    if posixpath.basename(path) not in (MANIFEST, LOCK):
        raise NotInstallable("it is no manifest of Cargo's")
    before, after = load_toml(old), load_toml(new)
    if posixpath.basename(path) == LOCK:
        return _read_lock(before, after)
    was, now = dict(_dependencies(before)), dict(_dependencies(after))
    wants = [Want(key[-1], f"the removal of {key[-1]}") for key in sorted(was.keys() - now.keys())]
    for key, entry in now.items():
        # A package of the tree's own is not downloaded, whatever its version.
        if set(differing_keys(was.get(key), entry)) <= {"version" if "path" in entry else ""}:
            continue
        for field in sorted({*entry, *was.get(key, ())} - _PLAIN):
            if entry.get(field) != was.get(key, {}).get(field):
                raise NotInstallable(f"it changes {quoted(field)} of {quoted(key[-1])}")
        folder = join(posixpath.dirname(path), str(entry.get("path", ".")))
        if folder.startswith(("/", "..")):
            raise NotInstallable(f"the path of {quoted(key[-1])} leaves the repository")
        wants.append(Want(key[-1], f"{key[-1]} {entry.get('version', '')}".strip()))
    keys = list(differing_keys(before, after))
    # A feature can switch on an optional crate of a dependency, which no lock holds yet.
    wants += [Want("", f"the features of {path}")] * any(k.startswith("features") for k in keys)
    return Reading(tuple(wants), tuple(key for key in keys if not _FROM_THE_TREE.match(key)))


def _dependencies(manifest: Table) -> Iterator[tuple[tuple[str, ...], Table]]:
    platforms = (("target", name) for name in table(manifest, "target"))
    for place in ((), ("workspace",), *platforms):
        for kind in filter(DEPENDENCY_TABLES.fullmatch, table(manifest, *place)):
            for name, entry in table(manifest, *place, kind).items():
                yield (*place, kind, name), entry if isinstance(entry, dict) else {"version": entry}


def _read_lock(before: Table, after: Table) -> Reading:
    was, now = _locked(before), _locked(after)
    known = {source for _, _, source, _ in was}
    for name, _, source, _ in sorted(now - was):
        # A first crate can only be the default registry's: Cargo asks none that no manifest names.
        if source not in known and (known or not source.startswith("registry+")):
            raise NotInstallable(f"{quoted(name)} comes from {quoted(source)}, unlike the base's")
    texts = [Want(name, f"{name} {version}") for name, version, _, _ in sorted(now - was)]
    gone = sorted({each[0] for each in was} - {each[0] for each in now})
    others = (key for key in differing_keys(before, after) if key not in ("package", "version"))
    return Reading((*texts, *(Want(n, f"the removal of {n}") for n in gone)), tuple(others))


def _locked(lock: Table) -> set[tuple[str, str, str, str]]:
    """Return what is downloaded. The workspace's own packages have no source."""
    entries = lock.get("package", [])
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        raise ValueError("`package` is no list of tables")
    return {
        (str(e.get("name")), str(e.get("version")), str(e["source"]), str(e.get("checksum")))
        for e in entries
        if "source" in e
    }


def _update(recipe: Recipe, used: str, project: ProjectFolder, wants: Sequence[Want]) -> Update:
    if vendored(project.at("").files):
        raise NotInstallable("the crates are vendored, and so not installed from a registry")
    # Neither command runs a build script. With no lock in Git, preparation left one in the tree.
    return Update(commands=(used,), in_tree=True, inventory=_INVENTORY, path=recipe.path)


UPDATER = Updater(
    _inputs,
    _read,
    _update,
    failures={
        r"--locked was passed": "Cargo.lock does not agree with the manifests",
        r"checksum for .* changed|failed to verify the checksum": "a checksum does not match",
        r"failed to select a version|no matching package": CONFLICT,
    },
    checks_own_versions=True,
)
