"""Which package manager a project uses, and the commands that install its dependencies."""

import posixpath
import re
import shlex
from dataclasses import dataclass, field

from patchwarden.environment.node.package import MANIFEST, Package
from patchwarden.environment.places import TOOLS

PREFIX = f"{TOOLS}/manager"
_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
}
_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs")
_FOLDERS = ("patches/", ".yarn/releases/", ".yarn/patches/", ".yarn/plugins/")
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_YARN_FOR_LOCK = {"4": "2", "5": "3", "6": "3"}
# Plug'n'Play would keep the packages in a cache that the image leaves out.
_BERRY = {
    "YARN_NODE_LINKER": "node-modules",
    "YARN_GLOBAL_FOLDER": "/tmp/cache/yarn",
    "YARN_ENABLE_TELEMETRY": "0",
}


@dataclass(frozen=True)
class Manager:
    name: str
    release: str | None
    """The package that provides it, unless the image's own will do."""
    installs: tuple[str, ...]
    """A command that honours the lock, then others that ask for less and less."""
    env: dict[str, str] = field(default_factory=dict)

    @property
    def bootstrap(self) -> tuple[str, ...]:
        if self.release is None:
            return ()
        # Away from the project, whose settings may forbid npm.
        return (f"cd / && npm install --global --prefix {PREFIX} {shlex.quote(self.release)}",)


def manager_of(top: Package) -> Manager:
    locks = [name for lock, name in _LOCKS.items() if lock in top.project.files]
    implied = "pnpm" if "pnpm-workspace.yaml" in top.project.files else "npm"
    name, version = _declared(top) or (locks[0] if locks else implied, "")
    make = {"npm": _npm, "pnpm": _pnpm, "yarn": _yarn}[name]
    return make(top, version, name in locks)


def manifests(top: Package) -> tuple[str, ...]:
    """Return the files that decide what is installed, from the top of the repository."""
    return tuple(
        top.project.from_top(path)
        for path in top.project.files
        if path in _LOCKS
        or posixpath.basename(path) in (MANIFEST, *_SETTINGS)
        or path.startswith(_FOLDERS)
        or path.endswith(".tgz")
    )


def _declared(top: Package) -> tuple[str, str] | None:
    found = re.match(r"(npm|pnpm|yarn)@(\d[\w.-]*)", str(top.data.get("packageManager", "")))
    return (found[1], found[2]) if found else None


def _npm(top: Package, version: str, locked: bool) -> Manager:
    commands = ["npm ci", "npm ci --legacy-peer-deps"] if locked else ["npm install"]
    installs = _then_without_scripts(commands, "npm install --legacy-peer-deps")
    return Manager("npm", f"npm@{version}" if version else None, installs)


def _pnpm(top: Package, version: str, locked: bool) -> Manager:
    lock = re.match(r"lockfileVersion: ['\"]?(\d+)", top.project.text("pnpm-lock.yaml"))
    # Both read the same lock. Only 10 knows these settings, and it builds no dependency unasked.
    settings = top.project.text("pnpm-workspace.yaml") + top.project.text(MANIFEST)
    usual = "10" if re.search("BuiltDependencies|allowBuilds|(?m:^overrides:)", settings) else "9"
    implied = top.strings("engines").get("pnpm") or _PNPM_FOR_LOCK.get(lock[1] if lock else "")
    commands = ["pnpm install --frozen-lockfile"] if locked else []
    installs = _then_without_scripts(commands, "pnpm install --no-frozen-lockfile")
    env = {"pnpm_config_verify_deps_before_run": "false"}
    return Manager("pnpm", f"pnpm@{version or implied or usual}", installs, env)


def _yarn(top: Package, version: str, locked: bool) -> Manager:
    lock = re.search(r"^__metadata:\n +version: (\d+)", top.project.text("yarn.lock"), re.M)
    version = version or (_YARN_FOR_LOCK.get(lock[1], "4") if lock else "1")
    if version.partition(".")[0] == "1":
        commands = ["yarn install --frozen-lockfile"] if locked else []
        return Manager("yarn", f"yarn@{version}", _then_without_scripts(commands, "yarn install"))
    loose = "yarn install --no-immutable"
    installs = (*(["yarn install --immutable"] if locked else []), loose)
    return Manager(
        "yarn", f"@yarnpkg/cli-dist@{version}", (*installs, f"{loose} --mode=skip-build"), _BERRY
    )


def _then_without_scripts(exact: list[str], loose: str) -> tuple[str, ...]:
    """An install script that wants Git or a browser must not cost the project its lock."""
    groups = (exact, [loose])
    return tuple(
        f"{command}{flag}"
        for group in groups
        for flag in ("", " --ignore-scripts")
        for command in group
    )
