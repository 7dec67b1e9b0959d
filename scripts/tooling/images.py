"""The base images, under the local tags that Patchwarden prefers to public ones. None is pulled."""

import hashlib
import json
import platform
import tarfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from .api import Engine
from .layers import CondaLayer, DebianLayer, Layer, build, file_of
from .system import fingerprint, locked, say

RECIPE_LABEL = "patchwarden.base-recipe"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Image:
    tag: str
    public: str
    """The public image that can stand in for it."""
    layers: tuple[Layer, ...]
    env: tuple[str, ...]
    heavy: bool = False
    """Only the tests of `--full-stack` use it, so it is built only on request."""


# The other languages share this layer: their native modules need the compiler too.
_TOOLS = DebianLayer(
    "python",
    (
        *("python3", "python-is-python3", "python3-venv", "python3-pip", "python3-dev"),
        *("gcc", "g++", "make", "git", "ca-certificates", "tzdata", "netbase"),
    ),
    finish="rm /usr/lib/python3.11/EXTERNALLY-MANAGED",  # pip works as in the public image
)
_RUST_STD = f"rust-std-{platform.machine().replace('arm64', 'aarch64')}-unknown-linux-gnu"
# Its dependencies serve windows, fonts and sound.
_JDK = CondaLayer("jdk", ("--no-deps", "openjdk=21", "maven=3.9"))

IMAGES = {
    "python": Image("patchwarden-base/python:3.11", "python:3.11", (_TOOLS,), (f"PATH={PATH}",)),
    "node": Image(
        "patchwarden-base/node:22",
        "node:22",
        (_TOOLS, CondaLayer("node", ("nodejs=22",))),
        (f"PATH=/opt/node/bin:{PATH}",),
    ),
    "go": Image(
        "patchwarden-base/go:1.26",
        "golang:1.26",
        (_TOOLS, CondaLayer("go", ("go-nocgo=1.26",))),
        (f"PATH=/opt/go/bin:{PATH}", "GOTOOLCHAIN=local"),
    ),
    "rust": Image(
        "patchwarden-base/rust:1.96",
        "rust:1.96",
        # Its dependencies are a second C compiler and its libraries.
        (_TOOLS, CondaLayer("rust", ("--no-deps", "rust=1.96", f"{_RUST_STD}=1.96"))),
        (f"PATH=/opt/rust/bin:{PATH}",),
    ),
    "maven": Image(
        "patchwarden-base/maven-jdk:21",
        "maven:3-eclipse-temurin-21",
        (_TOOLS, _JDK),
        (f"PATH=/opt/jdk/bin:{PATH}", "JAVA_HOME=/opt/jdk/lib/jvm"),
    ),
    "gradle": Image(
        "patchwarden-base/gradle-jdk:21",
        "gradle:8-jdk21",
        (_TOOLS, _JDK, CondaLayer("gradle", ("--no-deps", "gradle=8"))),
        (f"PATH=/opt/gradle/bin:/opt/jdk/bin:{PATH}", "JAVA_HOME=/opt/jdk/lib/jvm"),
        heavy=True,
    ),
    "postgres": Image(
        "patchwarden-base/postgres:15",
        "postgres:15",
        (DebianLayer("postgres", ("postgresql-15", "netbase")),),
        (f"PATH=/usr/lib/postgresql/15/bin:{PATH}",),
    ),
}


def provide(engine: Engine, wanted: Collection[Image]) -> list[Image]:
    """Put the images in the engine, and return those that this machine cannot make."""
    if not any(map(_obtainable, missing := _missing(engine, wanted))):
        return missing
    with locked("images"):
        images = list(filter(_obtainable, _missing(engine, wanted)))
        if unbuilt := [layer for layer in _layers_of(images) if not file_of(layer).exists()]:
            names = ", ".join(layer.name for layer in unbuilt)
            say(f"Building base images from packages, once: {names}. This takes a few minutes.")
            build(unbuilt)
        if ready := [i for i in images if all(file_of(layer).exists() for layer in i.layers)]:
            say(f"Loading {', '.join(image.tag for image in ready)}.")
            engine.load(_archive(ready))
    return _missing(engine, wanted)


def advice(missing: Collection[Image]) -> str:
    return "\n".join(
        [
            "warning: Some base images are missing. Building them takes root on Debian or Ubuntu, "
            "and micromamba for most languages. Public ones serve as well:",
            *(f"  docker pull {i.public} && docker tag {i.public} {i.tag}" for i in missing),
        ]
    )


def _missing(engine: Engine, wanted: Collection[Image]) -> list[Image]:
    """Those absent or built from an older recipe. An image that the user tagged stays."""
    present = engine.labels_by_tag()
    return [
        image
        for image in wanted
        if image.tag not in present
        or present[image.tag].get(RECIPE_LABEL) not in (None, fingerprint(image))
    ]


def _obtainable(image: Image) -> bool:
    return all(file_of(layer).exists() or layer.buildable() for layer in image.layers)


def _layers_of(images: Collection[Image]) -> list[Layer]:
    return list(dict.fromkeys(layer for image in images for layer in image.layers))


def _archive(images: Collection[Image]) -> Iterator[bytes]:
    """Stream the images in the format of `docker save`, with each shared layer once."""
    digests = {}
    for layer in _layers_of(images):
        digests[layer] = f"sha256:{_digest(file_of(layer))}"
        yield from _file_member(file_of(layer))
    manifest = []
    for image in images:
        name = f"{fingerprint(image)}.json"
        yield _json_member(name, _config(image, [digests[layer] for layer in image.layers]))
        files = [file_of(layer).name for layer in image.layers]
        manifest.append({"Config": name, "RepoTags": [image.tag], "Layers": files})
    yield _json_member("manifest.json", manifest)
    yield bytes(2 * tarfile.BLOCKSIZE)


def _config(image: Image, digests: list[str]) -> dict[str, object]:
    machine = platform.machine()
    return {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine),
        "os": "linux",
        "config": {"Env": image.env, "Cmd": ["bash"], "Labels": {RECIPE_LABEL: fingerprint(image)}},
        "rootfs": {"type": "layers", "diff_ids": digests},
        "history": [{"created_by": layer.name} for layer in image.layers],
    }


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf()


def _file_member(path: Path) -> Iterator[bytes]:
    size = path.stat().st_size
    yield _header(path.name, size)
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")
    yield bytes(-size % tarfile.BLOCKSIZE)


def _json_member(name: str, value: object) -> bytes:
    data = json.dumps(value).encode()
    return _header(name, len(data)) + data + bytes(-len(data) % tarfile.BLOCKSIZE)
