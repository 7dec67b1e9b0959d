"""JUnit XML reports: a summary, and each test that failed."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from patchwarden.errors import InvalidInput
from patchwarden.issues.formats.item import RawEvidence, Weight
from patchwarden.issues.hidden import TERMINAL_CODES

_ROOT = re.compile(r"<(?:!DOCTYPE )?(?:[\w.-]+:)?testsuites?\b")
_LEGACY = re.compile(rb"""\s*<\?xml[^>]*encoding *= *["'](?!utf)""", re.I)


def recognises(text: str) -> bool:
    """Say whether text begins as a JUnit report does."""
    return bool(re.match(r"\s*<", text) and _ROOT.search(text, 0, 8192))


def declares_legacy_encoding(content: bytes) -> bool:
    """Say whether the XML declaration names an encoding that is no UTF."""
    return bool(_LEGACY.match(content))


def read(document: str | bytes, what: str) -> list[RawEvidence]:
    """Given bytes, the parser follows the document's own declaration."""
    # Runners copy a test's colours into the report, although XML forbids them.
    if isinstance(document, str):
        document = TERMINAL_CODES.sub("", document)
    else:
        document = re.sub(rb"\x1b\[[\d;]*m", b"", document)
    try:
        root = fromstring(document.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise InvalidInput(
            f"{what} is not a usable JUnit report: {error}.",
            "Give the whole file, in UTF-8, with no entity declarations.",
        ) from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    cases = list(root.iter("testcase"))
    failures = [failure for case in cases if (failure := _failure(case))]
    summary = f"Tests in the report: {len(cases)}. Failed: {len(failures)}."
    suites = (*root.iter("testsuites"), *root.iter("testsuite"))
    if broken := [failure for suite in suites if (failure := _failure(suite))]:
        summary += f" Suites that failed outside any test: {len(broken)}."
    return [RawEvidence("test-summary", summary, Weight.FAILURE), *broken, *failures]


def _failure(element: Element) -> RawEvidence | None:
    problems = [child for child in element if child.tag in ("failure", "error")]
    if not problems and _fails_unexplained(element):
        problems = [child for child in element if child.tag in ("system-err", "system-out")]
    elif not problems:
        return None
    name = ".".join(filter(None, (element.get("classname"), element.get("name"))))
    parts = [f"{name} ({element.get('file')})" if element.get("file") else name]
    for problem in problems:
        message, details = problem.get("message", ""), "".join(problem.itertext())
        kind = problem.get("type", "")
        parts += ["" if kind in message + details else kind, message, details]
    return RawEvidence("test-failure", "\n".join(filter(None, parts)), Weight.FAILURE)


def _fails_unexplained(element: Element) -> bool:
    """Some runners say so only in an attribute, and leave the reason in the output."""
    if element.tag == "testcase":
        return element.get("status") in ("fail", "failed")
    counted = any(element.get(count, "").strip("0") for count in ("errors", "failures"))
    return counted and not any(child.tag.startswith("test") for child in element)
