"""JUnit XML reports: a summary, and each test that failed."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from patchwarden.errors import InvalidInput
from patchwarden.intake.formats.item import Item, Weight
from patchwarden.intake.invisible import TERMINAL_CODES

_ROOT = re.compile(r"<(?:!DOCTYPE )?testsuites?\b")


def recognises(text: str) -> bool:
    return text.lstrip().startswith("<") and bool(_ROOT.search(text, 0, 8192))


def read(text: str, what: str) -> list[Item]:
    try:
        # Runners copy a test's colours into the report, although XML forbids them.
        root = fromstring(TERMINAL_CODES.sub("", text).lstrip())
    except (ParseError, DefusedXmlException) as error:
        raise InvalidInput(
            f"{what} is not a usable JUnit report: {error}.",
            "Give the whole file as the runner wrote it, with no entity declarations.",
        ) from error
    cases = list(root.iter("testcase"))
    failures = [failure for case in cases if (failure := _failure(case))]
    summary = f"Tests in the report: {len(cases)}. Failed: {len(failures)}."
    return [Item("test-summary", summary, Weight.FAILURE), *failures]


def _failure(case: Element) -> Item | None:
    problems = [child for child in case if child.tag in ("failure", "error")]
    if not problems:
        return None
    name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
    parts = [f"{name} ({case.get('file')})" if case.get("file") else name]
    for problem in problems:
        parts += [problem.get("message", ""), problem.text or ""]
    return Item("test-failure", "\n".join(filter(None, parts)), Weight.FAILURE)
