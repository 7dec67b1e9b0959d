"""The recipe for a Go module, or a workspace of them."""

import posixpath
import re
import shlex

from patchwarden.environment.ecosystem import Ecosystem
from patchwarden.environment.go.trial import trial
from patchwarden.environment.places import HOME, TOOLS
from patchwarden.environment.project import Project
from patchwarden.environment.recipe import Recipe, Toolchain
from patchwarden.records.settings.environment import EnvironmentSettings

_MARKERS = ("go.mod", "go.work")
_MANIFESTS = (*_MARKERS, "go.sum", "go.work.sum", "modules.txt")
# Best first. A newer Go builds what an older one did.
_MINORS = (26, 27, 25, 24, 23, 22, 21)
_CACHE = f"{HOME}/.cache/go-build"
# The cache is keyed by content, so nothing in it can be stale. It stays in the image, and each
# run gets links to it in a folder that Go can write to.
_LINK_CACHE = (
    f"mkdir -p {_CACHE} && mv {_CACHE} {TOOLS}/go-build && rm -f {TOOLS}/go-build/trim.txt && "
    f"cp -rs {TOOLS}/go-build {_CACHE}"
)


def detect(project: Project, settings: EnvironmentSettings) -> Recipe | None:
    has_tests = any(path.endswith("_test.go") for path in project.files)
    if not has_tests or not project.files.keys() & set(_MARKERS):
        return None
    packages = shlex.join(f"{folder}/..." for folder in _modules(project))
    go_test = shlex.join(["go", "test", *settings.args])
    vendored = "vendor/modules.txt" in project.files
    everything = project.at("").files
    return Recipe(
        ecosystem="go",
        runner="go test",
        command=f"{go_test} {packages}",
        toolchain=_toolchain(project),
        setup=() if vendored else ("go mod download",),
        # Compiles all that the tests need, and runs none of them.
        finish=(f"{go_test} -exec true {packages} || true", _LINK_CACHE),
        manifests=tuple(path for path in everything if posixpath.basename(path) in _MANIFESTS),
        env={"GOCACHE": _CACHE, "GOMODCACHE": f"{TOOLS}/go-modules"},
        options={"packages": packages},
    )


def _modules(project: Project) -> list[str]:
    text = re.sub("//.*", "", project.text("go.work"))
    uses = re.findall(r"^use\s*(?:\(([^)]*)\)|(\S+))", text, re.M)
    folders = [posixpath.normpath(word.strip('"')) for use in uses for word in "".join(use).split()]
    return [folder if folder.startswith(".") else f"./{folder}" for folder in folders] or ["."]


def _toolchain(project: Project) -> Toolchain:
    text = project.text("go.work") or project.text("go.mod")
    needed = re.search(r"^go\s+1\.(\d+)", text, re.M)
    least = int(needed[1]) if needed else 0
    asked = re.search(r"^toolchain\s+go(1\.\d+)", text, re.M)
    versions = [f"1.{minor}" for minor in _MINORS if minor >= least] or [f"1.{least}"]
    preferred = asked[1] if asked and asked[1] in versions else None
    return Toolchain(
        language="go",
        public="golang:{version}",
        versions=tuple(sorted(versions, key=lambda version: version != preferred)),
        preferred=preferred,
    )


GO = Ecosystem(name="go", markers=_MARKERS, detect=detect, trial=trial)
