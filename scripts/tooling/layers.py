"""File system layers, built from Debian's and conda-forge's packages and kept in the cache."""

import shutil
import subprocess
import tempfile
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .system import apt_install, cache, can_install, conda_create, fingerprint, run, say, tail

DEBIAN_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


@dataclass(frozen=True)
class DebianLayer:
    """A whole root file system."""

    name: str
    packages: tuple[str, ...]
    finish: str = "true"
    """A shell command, run inside it at the end."""

    def buildable(self) -> bool:
        return can_install()

    def command(self, work: Path) -> list[str]:
        if not (shutil.which("mmdebstrap") and DEBIAN_KEYRING.exists()):
            apt_install("mmdebstrap", "debian-archive-keyring")
        return [
            "mmdebstrap",
            "--variant=apt",
            f"--include={','.join(self.packages)}",
            "--dpkgopt=force-unsafe-io",  # A half-built layer is thrown away, so nothing need sync.
            *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "info", "locale")),
            f"--customize-hook=chroot \"$1\" sh -c '{self.finish}'",
            "bookworm",
            str(work / "layer.tar"),
        ]

    def pack(self, work: Path) -> Path:
        return work / "layer.tar"


@dataclass(frozen=True)
class CondaLayer:
    """Programs under /opt/NAME, for tools of which Debian's version is too old."""

    name: str
    packages: tuple[str, ...]

    def buildable(self) -> bool:
        return can_install() and shutil.which("micromamba") is not None

    def command(self, work: Path) -> list[str]:
        create = conda_create(work / "opt" / self.name, self.packages)
        return [*create, "--relocate-prefix", f"/opt/{self.name}"]

    def pack(self, work: Path) -> Path:
        run(["tar", "--create", "--file", work / "layer.tar", "-C", work, "opt"])
        return work / "layer.tar"


Layer = DebianLayer | CondaLayer


def file_of(layer: Layer) -> Path:
    return cache() / "layers" / f"{layer.name}-{fingerprint(layer)}.tar"


def build(layers: Collection[Layer]) -> None:
    """Build side by side. One that fails is reported, and the others are kept."""
    (cache() / "layers").mkdir(exist_ok=True)
    with ExitStack() as stack:
        builds = []
        for layer in layers:
            work = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache() / "layers")))
            with (work / "log").open("w") as log:
                process = subprocess.Popen(
                    layer.command(work),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    umask=0o022,
                )
            stack.enter_context(process)
            stack.callback(process.terminate)
            builds.append((layer, work, process))
        for layer, work, process in builds:
            if process.wait() == 0:
                layer.pack(work).replace(file_of(layer))
            else:
                output = tail((work / "log").read_text(errors="replace"))
                say(f"warning: The {layer.name} image could not be built:\n{output}")
