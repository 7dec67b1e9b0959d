"""Running the configuration's own command, and reading the JUnit XML that it writes."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.errors import InvalidInput
from patchwarden.languages.base import Language
from patchwarden.languages.places import EXCHANGE, REPORT, TREE, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import SuiteCommand, conclude, narrowed
from patchwarden.records.suite import CaseResult, Selection, SuiteRun

# A report that came with the tree is removed first. No XML holds a NUL, so that joins several.
_SCRIPT = f"""for file in {{reports}}; do [ -d "$file" ] || rm -f -- "$file"; done
sh {EXCHANGE}/command
status=$?
rm -rf {REPORT}
for file in {{reports}}; do
    if [ -f "$file" ] && [ ! -L "$file" ]; then (cat -- "$file"; printf '\\0') >>{REPORT}; fi
done
exit $status
"""


def detect(
    others: Sequence[Language], project: ProjectFolder, settings: EnvironmentSettings
) -> Recipe | None:
    """Take the configured command, in an environment that another language may prepare."""
    if not settings.command:
        return None
    if not settings.report:
        raise InvalidInput(
            "environment.command is set, but environment.report is not.",
            "Name the file, or the folder of files, where the command writes JUnit XML.",
        )
    own = Recipe(
        ecosystem="custom",
        runner="junit",
        command=settings.command,
        options={"report": settings.report},
    )
    if settings.image or settings.dockerfile:
        return own
    marked = (other for other in others if project.files.keys() & set(other.markers))
    prepared = next(filter(None, (other.detect(project, settings) for other in marked)), own)
    return prepared.model_copy(update=own.model_dump(exclude_unset=True))


def suite_command(recipe: Recipe, project: ProjectFolder, selection: Selection) -> SuiteCommand:
    """The whole command runs, whatever the selection."""
    parts = re.split(r"(\*)", recipe.options["report"])
    report = "".join(part if part == "*" else shlex.quote(part) for part in parts)
    return SuiteCommand(
        command=_SCRIPT.format(reports=f"{report} {report}/*.xml"),
        files={f"{EXCHANGE}/command": recipe.command.encode()},
        read=partial(read, project, selection),
    )


def read(project: ProjectFolder, selection: Selection, report: bytes, exit_code: int) -> SuiteRun:
    """Judge the JUnit documents of one run, which NULs divide."""
    documents = report.removesuffix(b"\0").split(b"\0")
    cases = [case for document in documents for case in _cases_in(document, project)]
    return narrowed(conclude(cases, [], exit_code, {}, not selection.canaries), selection.ids)


def _cases_in(document: bytes, project: ProjectFolder) -> list[CaseResult]:
    """Raise `ValueError` for anything but JUnit XML with no document type, and so no entities."""
    # The jobs that deliver load every language, but read no report and lack this library.
    from defusedxml.ElementTree import fromstring

    try:
        root = fromstring(document.lstrip(), forbid_dtd=True)
    except (ParseError, LookupError) as error:
        raise ValueError(f"not XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("testsuites", "testsuite"):
        raise ValueError(f"not JUnit: {root.tag}")
    try:
        return list(_cases(root, "", project))
    except RecursionError as error:
        raise ValueError("its suites are nested too deep") from error


def _cases(suite: Element, file: str, project: ProjectFolder) -> Iterator[CaseResult]:
    file = suite.get("file", file)
    if any(child.tag in ("failure", "error") for child in suite):
        # The suite did not load, or its set-up or teardown failed.
        name = suite.get("name") or file or "the suite"
        path, message = _tracked(file, project), _outcome(suite)[1]
        yield CaseResult(id=name, file=path, group=name, status="failed", message=message)
    for child in suite:
        if child.tag in ("testsuites", "testsuite"):
            yield from _cases(child, file, project)
        elif child.tag == "testcase":
            owner = child.get("classname") or suite.get("name", "")
            name = "::".join(filter(None, (owner, child.get("name", ""))))
            status, message = _outcome(child)
            path, group = _tracked(child.get("file", file), project), name.partition("[")[0]
            yield CaseResult(id=name, file=path, group=group, status=status, message=message)


def _outcome(case: Element) -> tuple[Literal["passed", "failed", "skipped"], str]:
    for child in case:
        if child.tag in ("failure", "error"):
            return "failed", (child.get("message") or child.text or "").strip()
    # GoogleTest and CTest say so in an attribute.
    status = case.get("status", "")
    if status in ("fail", "failed"):
        return "failed", ""
    skipped = case.find("skipped") is not None or status in ("notrun", "disabled", "skipped")
    return "skipped" if skipped else "passed", ""


def _tracked(file: str, project: ProjectFolder) -> str:
    """Return a path from the top of the repository, or "" if the project has no such file."""
    path = posixpath.normpath(posixpath.join(in_tree(project.root), file)).removeprefix(f"{TREE}/")
    return path if path.removeprefix(project.from_top("")) in project.files else ""
