"""What in a patch would take over from the test runner. The text may be hostile."""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from patchwarden.languages.source import SourceFile

_IN_POM = re.compile(
    r"<(?:argLine|test|groups|excludedGroups|skipTests|test(?:Source|Output)Directory"
    r"|(?:maven\.test|surefire)\.[\w.]{1,80})>[^<]*"
)
_IN_GRADLE = re.compile(
    r"\btest\s{0,9}\{|(?:withType|named|register)\b[^{}\n]{0,60}(?:\bTest\b|[\"']test[\"'])[^{}\n]{0,60}\{"
)
_FRAMEWORK = re.compile(r"/(org/(?:junit|opentest4j|testng|assertj|hamcrest)|junit/framework)/")


def how_tests_run(source: "SourceFile") -> list[str]:
    """Return the parts of a build file that say how tests run, without comments or layout."""
    name = source.path.rpartition("/")[2]
    if name == "pom.xml":
        parts = _of_pom(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", source.text))
    elif name.endswith((".gradle", ".gradle.kts")):
        parts = _of_gradle(re.sub(r"(?m)(?<!\S)//.*", "", source.text))
    else:
        return []
    return ["".join(part.split()) for part in parts]


def _of_pom(text: str) -> Iterator[str]:
    yield from _IN_POM.findall(text)
    for piece in text.split("<plugin>")[1:]:
        plugin = piece.partition("</plugin>")[0]
        if "maven-surefire-plugin" in plugin and re.search("<(configuration|executions)", plugin):
            yield re.sub(r"<version>[^<]*", "", plugin)


def _of_gradle(text: str) -> Iterator[str]:
    end = 0
    while opening := _IN_GRADLE.search(text, end):
        depth, end = 1, len(text)
        for brace in re.compile("[{}]").finditer(text, opening.end()):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                end = brace.end()
                break
        yield text[opening.start() : end]


def shadowed_module(
    path: str, base: Collection[str], changed: Collection[str], prefix: str
) -> str | None:
    """A project's own classes come first on the class path, before those of its frameworks."""
    found = _FRAMEWORK.search(f"/{path}")
    if not found or any(found[0] in f"/{old}" for old in base):
        return None
    return found[1].replace("/", ".")
