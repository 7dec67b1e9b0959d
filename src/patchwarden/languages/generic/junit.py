"""Reading JUnit XML that a candidate's tests wrote."""

import posixpath
from collections.abc import Iterator
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from patchwarden.languages.places import TREE, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.records.suite import CaseResult


def cases_in(document: bytes, project: ProjectFolder) -> list[CaseResult]:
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
        yield CaseResult(
            id=name,
            file=_tracked(file, project),
            group=name,
            status="failed",
            message=_outcome(suite)[1],
        )
    for child in suite:
        if child.tag in ("testsuites", "testsuite"):
            yield from _cases(child, file, project)
        elif child.tag == "testcase":
            owner = child.get("classname") or suite.get("name", "")
            name = "::".join(filter(None, (owner, child.get("name", ""))))
            status, message = _outcome(child)
            yield CaseResult(
                id=name,
                file=_tracked(child.get("file", file), project),
                group=name.partition("[")[0],
                status=status,
                message=message,
            )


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
