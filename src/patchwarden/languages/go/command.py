"""Running `go test -json`, with canaries in each package, and reading its events."""

import posixpath
import re
import secrets
import shlex
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from pydantic import BaseModel

from patchwarden.languages.places import EXCHANGE, REPORT, TREE, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import Canaries, SuiteCommand, Unfinished, conclude
from patchwarden.records.suite import CaseResult, ExitFailure, LoadFailure, Selection, SuiteRun

_PACKAGE_MARK, _TEST_MARK, _END_MARK = "package:", "test:", "end"

_Status = Literal["passed", "failed", "skipped"]
_STATUS: dict[str, _Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}

_FUNCTION = r"^func +((Test|Example|Fuzz)[^ (]*) *\("
_CANARIES = """
import "testing"

func Test_{passing}(t *testing.T) {{}}

func Test_{failing}(t *testing.T) {{ t.Error("This canary is meant to fail.") }}
"""
_LISTING = "{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.Name}} {{.Dir}}{{end}}"

# The packages come from the project's own patterns, so a file outside them never counts. The
# canaries' file sorts first, so that they have run even if a test panics. Without a fresh
# trim.txt, Go would throw away a cache that is some days old.
_SCRIPT = f"""export GOPROXY=off
date +%s >"$GOCACHE/trim.txt"
go list -e -f {{listing}} {{tags}} {{packages}} >{EXCHANGE}/packages || exit
set -- {{everything}}
while read -r path name folder; do
    case $folder in {{folders}}) ;; *) continue ;; esac
    printf '{_PACKAGE_MARK}%s %s\\n' "$path" "$folder"
    grep -aHoE {shlex.quote(_FUNCTION)} "$folder"/*_test.go | sed 's/^/{_TEST_MARK}/'
    [ ! -s {EXCHANGE}/canaries ] ||
        (echo "package $name"; cat {EXCHANGE}/canaries) >"$folder/0_{{nonce}}_test.go"
    set -- "$@" "$path"
done <{EXCHANGE}/packages >{REPORT}
[ $# = 0 ] || go test -json -count=1 {{flags}} "$@" >>{REPORT} 2>&1
status=$?
echo {_END_MARK} >>{REPORT}
exit $status
"""
# They would fill a panic's message before the project's own frames come.
_RUNTIME_FRAME = re.compile(r"^(?:created by )?(?:testing\.|runtime[./]|panic\().*\n\t.*\n", re.M)


def suite_command(recipe: Recipe, project: ProjectFolder, selection: Selection) -> SuiteCommand:
    """Run the selected packages and functions, each package with canaries of its own."""
    passing, failing = secrets.token_hex(6), secrets.token_hex(6)
    flags = [*recipe.args, "-failfast=false"]
    files = [path for path in selection.files if path.endswith("_test.go")]
    folders = "|".join(shlex.quote(in_tree(posixpath.dirname(path))) for path in files)
    if selection.files:
        names = [*functions(project, files, selection), f"Test_{passing}", f"Test_{failing}"]
        flags.append(f"-run=^({'|'.join(names)})$")
    tags = re.search(r"--?tags[= ](\S+)", " ".join(recipe.args))
    chosen = shlex.join(f"{in_tree(folder)}/..." for folder in recipe.chosen)
    packages = chosen or recipe.options["packages"]
    command = _SCRIPT.format(
        listing=shlex.quote(_LISTING),
        tags=shlex.quote(f"-tags={tags[1]}") if tags else "",
        packages=packages,
        everything="" if selection.files else packages,
        folders=(folders or "''") if selection.files else "*",
        nonce=failing,
        flags=shlex.join(flags),
    )
    source = _CANARIES.format(passing=passing, failing=failing) if selection.canaries else ""
    canaries: Canaries = {passing: "passed", failing: "failed"} if selection.canaries else {}
    return SuiteCommand(
        command=command,
        files={f"{EXCHANGE}/canaries": source.encode()},
        read=partial(read, selection, canaries),
    )


def functions(project: ProjectFolder, files: list[str], selection: Selection) -> list[str]:
    """Return the test functions to run. A subtest runs with the others of its function."""
    if selection.ids:
        names = [test.partition("::")[2].partition("/")[0] for test in selection.ids]
    else:
        texts = map(project.at("").text, files)
        names = [name for text in texts for name, _ in re.findall(_FUNCTION, text, re.M)]
    return sorted({name for name in names if name.isidentifier()})


class _Event(BaseModel):
    Action: str
    Package: str = ""
    Test: str = ""
    Output: str = ""


@dataclass
class _Package:
    folder: str = ""
    files: dict[str, str] = field(default_factory=dict)
    """The file of each test function."""
    statuses: dict[str, _Status] = field(default_factory=dict)
    """By test; the package's own is under ""."""
    output: dict[str, list[str]] = field(default_factory=dict)

    def take(self, event: _Event) -> None:
        if event.Action == "run":
            # Until it says otherwise: a panic or an exit leaves it without a result.
            self.statuses[event.Test] = "failed"
        elif event.Action in _STATUS:
            self.statuses[event.Test] = _STATUS[event.Action]
        elif not event.Output.lstrip().startswith(("===", "---")):
            self.output.setdefault(event.Test, []).append(event.Output)

    def cases(self) -> list[CaseResult]:
        ran = [self._case(name) for name in self.statuses if name]
        said = (line for lines in self.output.values() for line in lines)
        if not ran or not any(line.startswith("panic: ") for line in said):
            return ran
        # A panic ends its package's process, and with it the tests that were still to come.
        return ran + [
            CaseResult(
                id=f"{self.folder}::{name}",
                file=file,
                group=f"{self.folder}::{name}",
                status="skipped",
                message="An earlier test of its package panicked.",
            )
            for name, file in self.files.items()
            if name.startswith("Test") and name != "TestMain" and name not in self.statuses
        ]

    def _case(self, name: str) -> CaseResult:
        function, status = name.partition("/")[0], self.statuses[name]
        # Go files a subtest's panic under its parent, and a parent that fails may print nothing.
        near = (
            text
            for test, text in self.output.items()
            if test.startswith(f"{name}/") or test == function
        )
        said = (self.output.get(name) or next(near, [])) if status == "failed" else []
        said = self.output.get(name, []) if status == "skipped" else said
        return CaseResult(
            id=f"{self.folder}::{name}",
            file=self.files.get(function, ""),
            group=f"{self.folder}::{function}",
            status=status,
            message=_RUNTIME_FRAME.sub("", "".join(said)).strip(),
        )


def read(selection: Selection, canaries: Canaries, report: bytes, exit_code: int) -> SuiteRun:
    """Judge the events of one run, after the lines that say where each test is."""
    *lines, last = report.decode(errors="replace").rstrip("\n").split("\n")
    if last != _END_MARK:
        raise Unfinished(f"go test exited with {exit_code} before the run was over.")
    packages, compiler = _parse(lines)
    cases, failures, exits = [], [], []
    for path, package in packages.items():
        found = package.cases()
        if found and not all(any(nonce in case.id for case in found) for nonce in canaries):
            return SuiteRun(ending="forged", detail=f"A canary test is missing from {path}.")
        failed = package.statuses.get("", "failed") == "failed"
        if failed and found and all(case.status != "failed" for case in found):
            said = "".join(package.output.get("", [])).removeprefix("PASS\n").strip()
            exits.append(ExitFailure(place=package.folder or path, message=said))
        if failed and not found:
            message = (compiler or "".join(package.output.get("", []))).strip()
            files = sorted(set(package.files.values())) or [package.folder or path]
            failures += [LoadFailure(file=file, message=message) for file in files]
        cases += found
    run = conclude(cases, failures, exit_code, canaries if cases else {}, not canaries, exits)
    ids, wanted = set(selection.ids), set(selection.files)
    ids |= {case.id for case in run.cases if selection.subtests and case.group in ids}
    chosen = (c for c in run.cases if (c.id in ids if ids else not wanted or c.file in wanted))
    return run.model_copy(update={"cases": tuple(chosen)})


def _parse(lines: list[str]) -> tuple[dict[str, _Package], str]:
    """Return the packages by import path, and what the compiler said."""
    packages: dict[str, _Package] = {}
    listed, compiler = _Package(), []
    for line in lines:
        if line.startswith(_PACKAGE_MARK):
            path, _, folder = line.removeprefix(_PACKAGE_MARK).partition(" ")
            listed = packages[path] = _Package(posixpath.relpath(folder, TREE))
        elif line.startswith(_TEST_MARK):
            file, _, function = line.removeprefix(_TEST_MARK).rpartition(":func ")
            listed.files[function.strip(" (")] = posixpath.relpath(file, TREE)
        elif not line.startswith("{"):
            # Before Go 1.24, the compiler's output is not JSON.
            compiler.append(f"{line}\n")
        elif (event := _Event.model_validate_json(line)).Package:
            packages.setdefault(event.Package, _Package()).take(event)
        else:
            compiler.append(event.Output)
    return packages, "".join(compiler)
