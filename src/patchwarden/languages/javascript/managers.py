"""Which package manager a project uses, and the commands that install its dependencies."""

import posixpath
import re
import shlex
from dataclasses import dataclass, field

from patchwarden.languages.javascript.package import MANIFEST, Package
from patchwarden.languages.places import TOOLS

PREFIX = f"{TOOLS}/manager"
LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
}
_OTHER_LOCKS = ("bun.lock", "bun.lockb", "deno.lock")
_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs")
_FOLDERS = ("patches/", ".yarn/releases/", ".yarn/patches/", ".yarn/plugins/")
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
# From pnpm 11 on, a document before the project's own may lock pnpm itself.
_LOCKED_PNPM = re.compile(
    r"^ +packageManagerDependencies:\n(?: {6}.*\n)*? {6}pnpm:\n +specifier: .*\n +version: (\S+)",
    re.M,
)
_YARN_FOR_LOCK = {"4": "2", "5": "3", "6": "3"}
# Plug'n'Play would keep the packages in a cache that the image leaves out.
_BERRY = {
    "YARN_NODE_LINKER": "node-modules",
    "YARN_GLOBAL_FOLDER": "/tmp/cache/yarn",
    "YARN_ENABLE_TELEMETRY": "0",
}


@dataclass(frozen=True)
class Manager:
    """npm, pnpm or Yarn, and how it installs one project."""

    name: str
    release: str | None
    """The package that provides it, unless the image's own will do."""
    locked: tuple[str, ...]
    """Commands that honour the lock, best first; none if it has no lock."""
    loose: tuple[str, ...]
    """Commands that choose the versions anew."""
    env: dict[str, str] = field(default_factory=dict)

    @property
    def bootstrap(self) -> tuple[str, ...]:
        if self.release is None:
            return ()
        # Away from the project, whose settings may forbid npm.
        return (f"cd / && npm install --global --prefix {PREFIX} {shlex.quote(self.release)}",)


def manager_of(top: Package) -> Manager:
    """Go by what the package declares, then by its lock, and else take npm."""
    locks = [name for lock, name in LOCKS.items() if lock in top.project.files]
    implied = "pnpm" if "pnpm-workspace.yaml" in top.project.files else "npm"
    name, version = _declared(top, locks) or (locks[0] if locks else implied, "")
    make = {"npm": _npm, "pnpm": _pnpm, "yarn": _yarn}[name]
    return make(top, version, name in locks)


def manifests(top: Package) -> tuple[str, ...]:
    """Return the files that decide what is installed, from the top of the repository."""
    return tuple(
        top.project.from_top(path)
        for path in top.project.files
        if path in LOCKS
        or posixpath.basename(path) in (MANIFEST, *_SETTINGS)
        or path.startswith(_FOLDERS)
        or path.endswith(".tgz")
    )


def unread_locks(top: Package, manager: Manager) -> tuple[str, ...]:
    """Warn where the project has a lock, but not one that its package manager installs from."""
    locks = [name for name in (*LOCKS, *_OTHER_LOCKS) if name in top.project.files]
    if manager.locked or not locks:
        return ()
    return (
        f"Dependencies were installed by {manager.name}, which does not keep to {locks[0]}. "
        "So the tests ran on unlocked versions, which may differ from those in your CI.",
    )


def _declared(top: Package, locks: list[str]) -> tuple[str, str] | None:
    if found := re.match(r"(npm|pnpm|yarn)@(\d[\w.-]*)", str(top.data.get("packageManager", ""))):
        return found[1], found[2]
    allowed = top.dev_engines("packageManager")
    name = next((n for n in (*locks, *allowed) if n in allowed and n in LOCKS.values()), None)
    return (name, allowed[name].partition("+")[0]) if name else None


def _npm(top: Package, version: str, locked: bool) -> Manager:
    exact = ["npm ci", "npm ci --legacy-peer-deps"] if locked else []
    loose = _or_without_scripts([] if locked else ["npm install"])
    loose += _or_without_scripts(["npm install --legacy-peer-deps"])
    return Manager("npm", f"npm@{version}" if version else None, _or_without_scripts(exact), loose)


def _pnpm(top: Package, version: str, locked: bool) -> Manager:
    itself = _LOCKED_PNPM.search(top.project.text("pnpm-lock.yaml"))
    if itself and not top.data.get("packageManager"):
        version = itself[1]
    return Manager(
        "pnpm",
        f"pnpm@{version or top.strings('engines').get('pnpm') or _implied_pnpm(top)}",
        _or_without_scripts(["pnpm install --frozen-lockfile"] if locked else []),
        _or_without_scripts(["pnpm install --no-frozen-lockfile"]),
        {"pnpm_config_verify_deps_before_run": "false"},
    )


def _implied_pnpm(top: Package) -> str:
    formats = re.findall(r"^lockfileVersion: ['\"]?(\d+)", top.project.text("pnpm-lock.yaml"), re.M)
    if formats and formats[0] in _PNPM_FOR_LOCK:
        return _PNPM_FOR_LOCK[formats[0]]
    if formats not in ([], ["9"]):
        return "latest"
    # Both read the same lock. Only 10 knows these settings, and it builds no dependency unasked.
    settings = top.project.text("pnpm-workspace.yaml") + top.project.text(MANIFEST)
    return "10" if re.search("BuiltDependencies|allowBuilds|(?m:^overrides:)", settings) else "9"


def _yarn(top: Package, version: str, locked: bool) -> Manager:
    lock = re.search(r"^__metadata:\n +version: (\d+)", top.project.text("yarn.lock"), re.M)
    version = version or (_YARN_FOR_LOCK.get(lock[1], "4") if lock else "1")
    if re.match(r"[\^~=v]*1\b", version) or (not lock and re.match(r">=? *1\b", version)):
        exact = _or_without_scripts(["yarn install --frozen-lockfile"] if locked else [])
        return Manager("yarn", f"yarn@{version}", exact, _or_without_scripts(["yarn install"]))
    skip = " --mode=skip-build"
    return Manager(
        "yarn",
        f"@yarnpkg/cli-dist@{version}",
        _or_without_scripts(["yarn install --immutable"] if locked else [], skip),
        _or_without_scripts(["yarn install --no-immutable"], skip),
        _BERRY,
    )


def _or_without_scripts(commands: list[str], flag: str = " --ignore-scripts") -> tuple[str, ...]:
    """An install script that wants Git or a browser must not cost the project its lock."""
    return (*commands, *(command + flag for command in commands))
