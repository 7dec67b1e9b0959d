"""Which JDK builds a project, and which version of its build tool."""

import re
from collections.abc import Iterable
from dataclasses import replace

from patchwarden.languages.jvm.pom import Reactor
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Releases, Toolchain, release

_MAVEN = Releases(
    name="maven-jdk",
    title="Java",
    public="maven:3-eclipse-temurin-{version}",
    ask="",
    oldest="8",
    # Old libraries break on a new JDK, and new plugins need 17.
    usual=("17", "21", "25", "11", "8"),
)
_MAJOR = re.compile(r"(?<![\d.])(?:1[._])?(\d{1,2})(?!\d)")
_GRADLE_LEVEL = re.compile(
    r"(?:JavaLanguageVersion\.of\(|jvmToolchain\(|(?:source|target)Compatibility\s*=?|"
    r"\brelease(?:\.set\(|\s*=))\s*(?:JavaVersion\.(?:VERSION_|toVersion\())?['\"]?([\d._]+)"
)
_PREFERENCES = {
    ".java-version": r"^\s*(\S+)",
    ".sdkmanrc": r"^\s*java\s*=\s*(\S+)",
    ".tool-versions": r"^\s*java\s+(\S+)",
}
# For each JDK, the first Gradle that runs on it.
_GRADLE_SINCE = {25: "9.1", 21: "8.5", 17: "7.3", 11: "5.0"}
# For each old release, the last JDK with long-term support that compiles for it.
_LAST_JDK = {5: 8, 6: 11, 7: 17}


def maven_toolchain(project: ProjectFolder, reactor: Reactor) -> Toolchain:
    levels = _majors(reactor.levels())
    # A range that starts with a comma has no lower bound.
    enforced = _majors(text.partition(",")[0] for text in reactor.enforced())
    return _toolchain(_MAVEN, project, max([8, *levels, *enforced]), _last_for(levels))


def gradle_toolchain(project: ProjectFolder, scripts: Iterable[str]) -> Toolchain:
    """The public image holds the wrapper's Gradle, so that nothing need download it."""
    texts = (re.sub(r"(?m)^\s*//.*", "", project.text(path)) for path in scripts)
    levels = _majors(level for text in texts for level in _GRADLE_LEVEL.findall(text))
    least, most, tag = max([8, *levels]), _last_for(levels), "gradle:jdk{version}"
    if series := re.match(r"\d+\.\d+", gradle_version(project)):
        own = release(series[0])
        runs_on = max((n for n, first in _GRADLE_SINCE.items() if own >= release(first)), default=8)
        least = max(least, 17 if own[0] >= 9 else 8)
        if least <= runs_on:
            most, tag = min(most or runs_on, runs_on), f"gradle:{series[0]}-jdk{{version}}"
    return _toolchain(replace(_MAVEN, name="gradle-jdk", public=tag), project, least, most)


def maven_version(project: ProjectFolder) -> str:
    """Return the wrapper's, unless it is older than our extension can be loaded by."""
    found = _distribution(project, ".mvn/wrapper/maven-wrapper.properties", "apache-maven")
    return found if re.fullmatch(r"3\.\d+\.\d+", found) and release(found) >= (3, 6, 3) else ""


def gradle_version(project: ProjectFolder) -> str:
    return _distribution(project, "gradle/wrapper/gradle-wrapper.properties", "gradle")


def _distribution(project: ProjectFolder, path: str, name: str) -> str:
    pattern = (
        rf"(?m)^\s*distributionUrl\s*[=:].*/{name}-(\d{{1,3}}(?:\.\d{{1,3}}){{1,2}})-(?:bin|all)\."
    )
    found = re.search(pattern, project.text(path))
    return found[1] if found else ""


def _toolchain(
    releases: Releases, project: ProjectFolder, least: int, most: int | None
) -> Toolchain:
    most = most if most and most >= least else None
    stated = (
        re.search(pattern, folder.text(name), re.M)
        for folder in (project, project.at(""))
        for name, pattern in _PREFERENCES.items()
    )
    # A vendor's name may hold a number, as in openjdk64-17.
    asked = _majors(re.sub(r"^[a-z]\w*(-[a-z]\w*)*-", "", found[1]) for found in stated if found)
    # Images are kept up only for the releases with long-term support.
    kept = [int(each) for each in releases.usual if asked and int(each) >= asked[0]]
    return releases.toolchain(
        f">={least}" + (f" <={most}" if most else ""),
        lambda exact: least <= exact[0] and (not most or exact[0] <= most),
        str(min(kept or asked[:1])) if asked else None,
    )


def _last_for(levels: list[int]) -> int | None:
    return _LAST_JDK.get(max(min(levels), 5)) if levels else None


def _majors(texts: Iterable[str]) -> list[int]:
    """Read "1.8", "17.0.2" and "[11" as 8, 17 and 11. An unknown property says nothing."""
    return [int(found[1]) for text in texts if "$" not in text and (found := _MAJOR.search(text))]
