"""Go's own formatter and linter."""

from collections.abc import Sequence
from dataclasses import replace

from patchwarden.languages.linters import Call, Linter, Linting, Tool
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe

_LINTERS = (
    Linter(
        name="go-vet",
        command="go vet",
        suffixes=(".go",),
        modes="-json",
        whole=True,
        hooks="go-vet go-vet-mod go-vet-repo-mod",
        # golangci-lint runs it by default.
        settings=".golangci.*",
        always=True,
    ),
    Linter(
        name="gofmt",
        command="gofmt",
        suffixes=(".go",),
        check="-l",
        fix="-w",
        modes="-l -w -d -e",
        read=None,
        codes=(0,),
        hooks="go-fmt",
        settings="go.mod go.work",
        always=True,
    ),
)


def _unfold(project: ProjectFolder, call: Call) -> Sequence[Call] | None:
    if call.program == "go" and call.arguments[:1] == ["fmt"]:
        return [replace(call, words=("gofmt",))]
    if call.program == "go" and call.arguments[:1] == ["vet"] and not _names_packages(call):
        packages = ("./...",)
        return [replace(call, words=(*(w for w in call.words if "$" not in w), *packages))]
    return None


def _names_packages(call: Call) -> bool:
    return any(not word.startswith("-") and "$" not in word for word in call.arguments[1:])


def _tool(project: ProjectFolder, recipe: Recipe, linter: Linter, call: Call) -> Tool:
    # What it learns of the standard library and the dependencies is cached, and takes longest.
    return Tool(("go vet ./... || true",) if linter.whole else ())


LINTING = Linting(_LINTERS, _tool, _unfold)
