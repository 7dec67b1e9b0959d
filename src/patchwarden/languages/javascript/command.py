"""Asking the driver to run each suite, and reading its report."""

import json
import posixpath
import re
import secrets
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib import resources
from typing import Annotated, Literal

from pydantic import Field, RootModel

from patchwarden.errors import PreparationError
from patchwarden.languages.javascript.members import files_under_test
from patchwarden.languages.javascript.package import MANIFEST, Package, Step, program_of
from patchwarden.languages.javascript.runners import RunnerCall
from patchwarden.languages.places import EXCHANGE, REPORT, TREE
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import Canaries, SuiteCommand, Unfinished, conclude, narrowed
from patchwarden.records.base import Record
from patchwarden.records.suite import CaseResult, ExitFailure, LoadFailure, Selection, SuiteRun

# Under node_modules, where no runner's compiler touches it.
_DRIVER = f"{EXCHANGE}/node_modules/driver"
_REQUEST = f"{EXCHANGE}/request"
_LONGEST_PATTERN = 30_000
_FLAGS = {
    "jest": f"--ci --coverage=false --bail=0 --watch=false --watchAll=false --forceExit "
    f"--passWithNoTests --testRunner={_DRIVER}/jest-runner.cjs "
    f"--testSequencer={_DRIVER}/jest-sequencer.cjs --reporters={_DRIVER}/jest-reporter.cjs",
    "vitest": f"--run --coverage.enabled=false --bail=0 --passWithNoTests "
    f"--reporter={_DRIVER}/vitest.mjs",
    "mocha": f"--require {_DRIVER}/mocha.cjs",
}
_MISSING_NAME = re.compile(
    r"Cannot find (module|package)|ERR_MODULE_NOT_FOUND|Failed to (load url|resolve import)"
    r"|does not provide an export named|No \"\w+\" export is defined|has no exported member"
)
# Compilers turn a call of an imported name into `(0, _module.name)(...)`.
_NOT_CALLABLE = re.compile(
    r"TypeError: (\(0 ?, )?([\w$]+)[\w$.]*\)? is not a (function|constructor)"
)


class _CaseEntry(Record):
    kind: Literal["case"]
    file: str
    name: str
    status: Literal["passed", "failed", "skipped"]
    message: str = ""


class _FileError(Record):
    kind: Literal["unloadable", "exit"]
    file: str
    message: str


class _EndEntry(Record):
    kind: Literal["end"]


_Entry = _CaseEntry | _FileError | _EndEntry


class _ReportLine(RootModel[Annotated[_Entry, Field(discriminator="kind")]]):
    pass


def options(suites: Sequence[RunnerCall]) -> dict[str, str]:
    """Put the calls of runners into the form that a recipe holds."""
    return {f"suite {number}": suite.model_dump_json() for number, suite in enumerate(suites, 1)}


def suite_command(recipe: Recipe, project: ProjectFolder, selection: Selection) -> SuiteCommand:
    """Start each runner that may hold a selected test, with our driver loaded."""
    passing, failing = secrets.token_hex(6), secrets.token_hex(6)
    pattern = _name_pattern(selection.ids, passing, failing)
    suites = [RunnerCall.model_validate_json(text) for text in recipe.options.values()]
    files = selection.files or files_under_test(recipe, project)
    suites = [suite for suite in suites if _may_hold(recipe.root, suite, files)]
    request = {
        "report": REPORT,
        "files": [f"{TREE}/{path}" for path in files],
        "pattern": pattern,
        "oneProcess": any(suite.one_process for suite in suites),
        "forcesExit": any(suite.forces_exit for suite in suites),
        "canaries": {"passing": passing, "failing": failing} if selection.canaries else None,
    }
    lines = [
        f"({_as_npm(project, suite.step)}{_command(suite, recipe.args, pattern)}) || status=$?"
        for suite in suites
    ]
    start = f"status=0; : >{REPORT}"
    canaries: Canaries = {passing: "passed", failing: "failed"} if selection.canaries else {}
    return SuiteCommand(
        command="\n".join([start, *lines, "exit $status"]),
        files={**_driver(), _REQUEST: json.dumps(request).encode()},
        read=partial(read, project, selection, canaries, len(suites)),
    )


def read(
    project: ProjectFolder,
    selection: Selection,
    canaries: Canaries,
    suites: int,
    report: bytes,
    exit_code: int,
) -> SuiteRun:
    """Judge the driver's report. A file counts only if its own canaries ran."""
    entries = [_ReportLine.model_validate_json(line).root for line in report.splitlines()]
    if sum(isinstance(entry, _EndEntry) for entry in entries) != suites:
        raise Unfinished(f"The runner exited with {exit_code} before the run was over.")
    cases = [_case(project, entry, canaries) for entry in entries if isinstance(entry, _CaseEntry)]
    errors = [entry for entry in entries if isinstance(entry, _FileError)]
    failures = {_path(e.file): _plain(e.message) for e in errors if e.kind == "unloadable"}
    # Each file's canaries run in its own process or sandbox, and vouch for that file alone.
    failing = next((nonce for nonce, status in canaries.items() if status == "failed"), None)
    vouched = {case.file for case in cases if failing is None or failing in case.id}
    for file in {case.file for case in cases if case.status == "passed"} - vouched:
        failures.setdefault(file, "It stopped before its last test.")
    cases = [case for case in cases if case.file in vouched or case.status != "passed"]
    unloadable = [LoadFailure(file=file, message=failures[file]) for file in sorted(failures)]
    exits = [
        ExitFailure(place=_path(each.file), message=_plain(each.message))
        for each in errors
        if each.kind == "exit"
    ]
    run = conclude(cases, unloadable, exit_code, canaries if vouched else {}, not canaries, exits)
    return narrowed(run, selection.ids)


@cache
def _driver() -> dict[str, bytes]:
    folder = resources.files("patchwarden.languages.javascript").joinpath("driver")
    return {f"{_DRIVER}/{file.name}": file.read_bytes() for file in folder.iterdir()}


def _may_hold(root: str, suite: RunnerCall, files: Sequence[str]) -> bool:
    folder = posixpath.normpath(posixpath.join(root, suite.step.folder))
    inside = (path.startswith(f"{folder}/") for path in files)
    return not files or suite.step.folder == "." or any(inside)


def _as_npm(project: ProjectFolder, step: Step) -> str:
    """Return shell code for the variables that a package manager would give the script."""
    if not step.scripts:
        return ""
    own = project.at(posixpath.normpath(f"/{project.from_top(step.folder)}").lstrip("/"))
    package, told = Package(own if MANIFEST in own.files else project), {}
    with suppress(PreparationError):  # A patch may have broken it, which the runner will say.
        told = {f"npm_package_{key}": package.data.get(key) for key in ("name", "version")}
    told["npm_lifecycle_event"] = step.scripts[-1]
    plain = {name: v for name, v in told.items() if isinstance(v, str) and v.isprintable()}
    return "".join(f"export {name}={shlex.quote(value)}; " for name, value in plain.items())


def _command(suite: RunnerCall, args: Sequence[str], pattern: str | None) -> str:
    words, more = suite.step.words, tuple(map(shlex.quote, args))
    if suite.runner not in _FLAGS:
        words = ("node", f"{_DRIVER}/each-file.cjs", suite.runner, *more, *words)
    elif suite.runner == "mocha":
        # First, so that it takes itself off the command line before any other file loads.
        at = next((n for n, w in enumerate(words) if program_of(w) in ("mocha", "ts-mocha")), 0) + 1
        words = (*words[:at], _FLAGS["mocha"], *words[at:], *more)
    else:
        words = (*words, *more, _FLAGS[suite.runner])
        if suite.runner == "jest" and not re.search(r" (--max-?[wW]orkers|-w)", " ".join(words)):
            # Jest counts the host's processors, and would outgrow the container's memory.
            words += ("--runInBand",)
        if pattern and not re.search(r" (-t|--testN)", " ".join(words)):
            words += (shlex.quote(f"--testNamePattern={pattern}"),)
    return replace(suite.step, words=words).shell()


def _name_pattern(ids: Sequence[str], *nonces: str) -> str | None:
    """Return a JavaScript pattern for the tests' full names. It may match others too.

    In an id, ` > ` follows a suite and ` / ` a test that makes subtests, which must then run too.
    """
    names = set()
    for name in (test.partition("::")[2] for test in ids):
        parents = [name[: cut.start()] for cut in re.finditer(" / ", name)]
        names |= {name, re.sub(r" #\d+$", "", name), *parents}
    # Runners differ in how they join titles, and in the spaces that they keep.
    escaped = (re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", name) for name in sorted(names))
    loose = (re.sub(r"[\s>\0]+", r"[\\s>\\0]*", name) for name in escaped)
    pattern = f"(^|\\s)({'|'.join(loose)})\\s*$|{'|'.join(nonces)}"
    return pattern if ids and len(pattern) <= _LONGEST_PATTERN else None


def _case(project: ProjectFolder, entry: _CaseEntry, canaries: Canaries) -> CaseResult:
    file, message, status = _path(entry.file), _plain(entry.message), entry.status
    if status == "failed" and any(n in entry.name and canaries[n] == "passed" for n in canaries):
        # A file's own hooks run around its canaries too, and may fail.
        status = "skipped"
    name = f"{file}::{entry.name}"
    return CaseResult(
        id=name,
        file=file,
        # Rows cannot be told from tests, but what changes between runs is mostly numbers.
        group=f"{file}::{re.sub(r'[0-9]+', '0', entry.name)}",
        status=status,
        missing_name=status == "failed" and _lacks_name(project, file, message),
        message=message,
    )


def _lacks_name(project: ProjectFolder, file: str, message: str) -> bool:
    call = _NOT_CALLABLE.search(message)
    if not call:
        return bool(_MISSING_NAME.search(message))
    if call[1] or call[2].startswith("__vi"):
        return True
    source = project.text(file.removeprefix(project.from_top("")))
    # Vitest leaves the module's name out of `module.name`.
    owners = re.findall(rf"([\w$]+)\.{re.escape(call[2])}\(", source)
    name = rf"(?<![\w$])({'|'.join(map(re.escape, [call[2], *owners]))})(?![\w$])"
    imported = rf"\bimport\b[^;'\"]*{name}|{name}[^;=()]*=\s*(require|await import)\("
    return bool(re.search(imported, source))


def _path(file: str) -> str:
    return file.removeprefix(f"{TREE}/")


def _plain(message: str) -> str:
    """Drop colours and stack frames."""
    return re.sub(r"\x1b\[[0-9;]*m|\n\s+at .*", "", message).strip()
