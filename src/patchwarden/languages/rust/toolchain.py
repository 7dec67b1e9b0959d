"""Which Rust a project needs, and how an image with rustup comes to hold it."""

import posixpath
import re
import shlex

from patchwarden.languages.places import TOOLS
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Toolchain, release
from patchwarden.languages.rust.manifests import Workspace, join
from patchwarden.languages.tables import table

_FILES = ("rust-toolchain", "rust-toolchain.toml")
PROGRAMS = f"{TOOLS}/rust"
"""A link to the toolchain's own programs. Rustup's would try to install what a tree asks for."""

_VERSION = re.compile(r"1\.\d{1,3}(\.\d{1,3})?")
_OLDEST = "1.56"
# RUSTUP_TOOLCHAIN keeps the project's file from having a say.
_SELECT = """channel={channel}
if command -v rustup >/dev/null; then
    export RUSTUP_TOOLCHAIN="$(cd / && rustup default | cut -d ' ' -f 1)"
    case $(rustc --version) in "rustc $channel"[.\\ ]*) channel= ;; esac
    if [ -n "$channel" ] && rustup toolchain install --no-self-update --profile minimal "$channel"
    then RUSTUP_TOOLCHAIN=$channel channel=; fi
    rustc=$(rustup which rustc) && ln -s "${{rustc%/*}}" {programs}
fi
version=$(rustc --version) && cargo --version || exit
case $version in "rustc $channel"[.\\ ]*) channel= ;; esac
[ -z "$channel" ] || echo "patchwarden warning: The project asks for Rust $channel, and the" \\
    "tests ran on $version. environment.image can name an image that has it."
mkdir -p "$CARGO_HOME"
# The image's own settings may name a mirror.
[ ! -f /usr/local/cargo/config.toml ] || cp /usr/local/cargo/config.toml "$CARGO_HOME" || true
"""


def channel_of(project: ProjectFolder) -> str:
    """Return what the nearest toolchain file asks for, unless that is any stable release."""
    top, folders = project.at(""), [project.root]
    while folders[-1]:
        folders.append(posixpath.dirname(folders[-1]))
    for path in (join(folder, name) for folder in folders for name in _FILES):
        if text := top.text(path).strip():
            is_toml = "[" in text or "=" in text
            channel = (
                str(table(top.toml(path), "toolchain").get("channel", "")) if is_toml else text
            )
            return channel if re.fullmatch(r"(?!stable)\w[\w.-]*", channel) else ""
    return ""


def toolchain(workspace: Workspace, channel: str) -> Toolchain:
    """A newer Rust builds what an older one did, so the tag `1`, the newest, does for all."""
    stated = [package.setting("rust-version") for package in workspace.members]
    stated += ["1.85" for package in workspace.members if package.setting("edition") == "2024"]
    least = max((_OLDEST, *filter(_VERSION.fullmatch, stated)), key=release)
    pinned = (
        channel if _VERSION.fullmatch(channel) and release(channel, 99) >= release(least) else None
    )
    return Toolchain(
        language="rust",
        public="rust:{version}",
        versions=(pinned, "1") if pinned else ("1",),
        preferred=pinned,
        constraint=f">={least}",
        allowed=((release(least), None),),
        ask="rustc --version",
    )


def select(channel: str) -> str:
    """Return the command that settles which toolchain every later one gets."""
    return _SELECT.format(channel=shlex.quote(channel), programs=PROGRAMS)


def component(name: str) -> str:
    """Return the command that adds a component. The public images come without clippy."""
    chosen = f'"$(basename "$(dirname "$(readlink {PROGRAMS})")")"'
    return f"[ ! -e {PROGRAMS} ] || rustup component add --toolchain {chosen} {name}"
