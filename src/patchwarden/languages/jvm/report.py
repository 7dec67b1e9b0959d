"""Judging the records of one run, as driver/Report.java writes them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote_plus

from patchwarden.languages.jvm.classes import Classes
from patchwarden.languages.places import TREE
from patchwarden.languages.suite import Canaries, Unfinished, conclude, narrowed
from patchwarden.records.suite import CaseResult, ExitFailure, LoadFailure, Selection, SuiteRun

# Runners differ in how they write the types of a method's parameters, and a test may gain one.
_PARAMETERS = re.compile(r"^([^\[(){}]+?)(?:\([\w$.,\[\] ]*\)|\{[\w$.,\[\] ]*\})(?=\[|$)")
_OF_THE_CLASS = ("", "initializationError", "classMethod", "executionError")
_DIAGNOSTIC = re.compile(
    rf"^(?:e: )?(?:file://)?{TREE}/([^:\n]+):\[?(\d+)(?:[,:]\d+)?\]?:? (?!warning)(?:error: )?(.*)"
    r"(?:\n.*\n *\^)?(?:\n +symbol: +(.*))?",
    re.M,
)


class _Result(NamedTuple):
    module: str
    suite: str
    """The class that the runner started, which may run others."""
    owner: str
    name: str
    status: str
    message: str

    @property
    def is_of_class(self) -> bool:
        """It tells of a class's set-up or teardown, and not of a test."""
        return self.name in (*_OF_THE_CLASS, self.owner)


def read(
    classes: Classes, selection: Selection, canaries: Canaries, report: bytes, exit_code: int
) -> SuiteRun:
    """Judge one run. The build is told to go on after a failure, so its status says little."""
    records = _records(report)
    if crashes := records["crash"]:
        raise Unfinished(crashes[0][-1])
    if not records["end"] or (exit_code and not records["broken"]):
        raise Unfinished(f"The build exited with {exit_code} before its tests were over.")
    if any(len(row) != len(_Result._fields) for row in records["case"]):
        raise ValueError("a result is incomplete")
    results = [_Result(*row) for row in records["case"]]
    broken = {row[0]: row[-1] for row in records["broken"]}
    planted = {module for (module,) in records["canaries"]} - broken.keys()
    for module in sorted(planted):
        names = "\n".join(each.name for each in results if each.module == module)
        if not all(nonce in names for nonce in canaries):
            detail = f"A canary test is missing from the module in {module or '.'}."
            return SuiteRun(ending="forged", detail=detail)

    cases = [_case(classes, each) for each in results if not each.is_of_class]
    unloaded = [f for m, said in broken.items() for f in _unloaded(classes, selection, m, said)]
    exits: list[ExitFailure] = []
    ran = {(each.module, each.owner) for each in results if not each.is_of_class}
    for each in (each for each in results if each.is_of_class and each.status == "failed"):
        file = _case(classes, each).file or each.module or "."
        if (each.module, each.owner) in ran:
            exits.append(ExitFailure(place=file, message=each.message))
        else:
            unloaded.append(LoadFailure(file=file, message=each.message))
    failed = unloaded or exits or any(case.status == "failed" for case in cases)
    run = conclude(cases, unloaded, int(bool(failed)), canaries if planted else {}, False, exits)
    return narrowed(run, selection.ids)


def _records(report: bytes) -> dict[str, list[list[str]]]:
    """Return the records by kind. The first field of each is its module's folder."""
    found = defaultdict(list)
    for line in report.decode().splitlines():
        kind, folder, *fields = map(unquote_plus, line.split("\t"))
        module = posixpath.relpath(folder, TREE)
        found[kind].append(["" if module == "." else module, *fields])
    return found


def _case(classes: Classes, result: _Result) -> CaseResult:
    name = _PARAMETERS.sub(r"\1", result.name)
    if file := classes.file_of(result.module, result.owner):
        # The file's own class is left out, so that its tests are followed when both are renamed.
        owners = result.owner.rpartition(".")[2].split("$")
        owners = owners[owners[0] == PurePosixPath(file).stem :]
    else:
        # A library, or a file of features, gave it to the class that was started.
        file, owners = classes.file_of(result.module, result.suite), [result.owner]
    start = "::".join([file or result.module or ".", *owners, ""])
    return CaseResult.model_validate(
        {
            "id": start + name,
            "file": file,
            "group": start + name.partition("[")[0].strip(),
            "status": result.status,
            "message": result.message.strip(),
        }
    )


def _unloaded(
    classes: Classes, selection: Selection, module: str, said: str
) -> Iterator[LoadFailure]:
    """A module's tests are compiled together, so they fall together. Those at fault come first."""
    errors: dict[str, list[str]] = defaultdict(list)
    for path, line, words, symbol in dict.fromkeys(_DIAGNOSTIC.findall(said)):
        error = f"{posixpath.basename(path)}:{line}: {words.strip()}"
        errors[path].append(f"{error}: {symbol.strip()}" if symbol else error)
    shared = "\n".join(error for found in errors.values() for error in found) or said.strip()
    files = classes.tests_in(module)
    files = (
        [path for path in files if path in selection.files or path in errors]
        if (selection.files)
        else files
    )
    for path in sorted(files, key=lambda path: path not in errors) or [module or "."]:
        yield LoadFailure(file=path, message="\n".join(errors.get(path, ())) or shared)
