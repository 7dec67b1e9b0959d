"""The recipe for a Go module, or a workspace of them."""

import posixpath
import re
import shlex

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.languages.go.modules import is_left_out, members_of, modules
from patchwarden.languages.places import HOME, TOOLS
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe, Releases, Toolchain, release

MARKERS = ("go.mod", "go.work")
_MANIFESTS = (*MARKERS, "go.sum", "go.work.sum", "modules.txt")
_GO = Releases(
    name="go",
    title="Go",
    public="golang:{version}",
    ask="go env GOVERSION",
    oldest="1.21",
    # A newer Go builds what an older one did.
    usual=("1.26", "1.27", "1.25", "1.24", "1.23", "1.22", "1.21"),
)
_CACHE = f"{HOME}/.cache/go-build"
# The cache is keyed by content, so nothing in it can be stale. It stays in the image, and each
# run gets links to it in a folder that Go can write to.
_LINK_CACHE = (
    f"mkdir -p {_CACHE} && mv {_CACHE} {TOOLS}/go-build && rm -f {TOOLS}/go-build/trim.txt && "
    f"cp -rs {TOOLS}/go-build {_CACHE}"
)


def detect(project: ProjectFolder, settings: EnvironmentSettings) -> Recipe | None:
    """Plan for a module or a workspace that has test files."""
    has_tests = any(path.endswith("_test.go") for path in project.files)
    if not has_tests or not project.files.keys() & set(MARKERS):
        return None
    packages = shlex.join(f"{folder}/..." for folder in modules(project))
    go_test = shlex.join(["go", "test", *settings.args])
    vendored = "vendor/modules.txt" in project.files
    alone = {"GOWORK": "off"} if is_left_out(project) else {}
    everything = project.at("").files
    return Recipe(
        ecosystem="go",
        runner="go test",
        command=f"{go_test} {packages}",
        members=members_of(project),
        toolchain=_toolchain(project),
        setup=() if vendored else ("go mod download",),
        # Compiles all that the tests need, and runs none of them.
        finish=(f"{go_test} -exec true {packages} || true", _LINK_CACHE),
        manifests=tuple(path for path in everything if posixpath.basename(path) in _MANIFESTS),
        env={"GOCACHE": _CACHE, "GOMODCACHE": f"{TOOLS}/go-modules", **alone},
        options={"packages": packages},
    )


def _toolchain(project: ProjectFolder) -> Toolchain:
    text = project.text("go.work") or project.text("go.mod")
    needed = re.search(r"^\s*go\s+(\d{1,6}(?:\.\d{1,6}){1,2})", text, re.M)
    least = needed[1] if needed else "1.0"
    asked = re.search(r"^\s*toolchain\s+go(\d\.\d{1,3})", text, re.M)
    return _GO.toolchain(
        f">={least}", lambda exact: exact >= release(least), asked[1] if asked else None
    )
