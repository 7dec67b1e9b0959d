"""Reading a Maven reactor: its modules, what each needs, and the release of Java."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError

from patchwarden.errors import PreparationError
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Member

_LEVELS = ("maven.compiler.release", "maven.compiler.source", "maven.compiler.target")
_TEST_LEVELS = ("maven.compiler.testRelease", "maven.compiler.testSource", "java.version")
_COMPILER = ("release", "source", "target", "testRelease", "testSource")
_PROPERTY = re.compile(r"\$\{([^${}]+)\}")
# Maven knows HTML's entities, and people's names use them.
_ENTITY = re.compile(r"&(?!(?:lt|gt|amp|quot|apos);)\w+;")
_PROLOGUE = re.compile(r"\A\s*<\?xml[^>]*>|<!DOCTYPE[^>\[]*(?:\[[^\]]*\]\s*)?>")


@dataclass(frozen=True)
class Pom:
    """One module's POM."""

    path: str
    """From the top of the repository."""
    root: Element

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    def texts(self, query: str) -> list[str]:
        return [(found.text or "").strip() for found in self.root.iterfind(query)]


class Reactor:
    """The modules of a build, with those that only a profile adds."""

    def __init__(self, project: ProjectFolder) -> None:
        top = self._top = project.at("")
        self._poms: dict[str, Pom] = {}
        waiting = [project.from_top("pom.xml")]
        for path in waiting:
            if path in top.files and path not in self._poms:
                pom = self._poms[path] = Pom(path, _parse(top, path))
                names = pom.texts("modules/module") + pom.texts("profiles/profile/modules/module")
                places = (posixpath.normpath(posixpath.join(pom.folder, name)) for name in names)
                waiting += (p if p in top.files else f"{p}/pom.xml" for p in places)
        self._by_name = {name: p for p in self._poms.values() for name in p.texts("artifactId")}

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self._poms)

    def members(self) -> tuple[Member, ...]:
        """A module needs each that it names anywhere: as its parent, a dependency or a plugin."""
        found = {
            pom.folder: Member(
                folder=pom.folder,
                name="".join(pom.texts("artifactId")),
                needs=tuple(sorted(set(self._needs(pom)) - {pom.folder})),
                has_tests=self._has_tests(pom),
            )
            for pom in self._poms.values()
        }
        return tuple(found.values()) if len(found) > 1 else ()

    def levels(self) -> list[str]:
        """Return each release of Java that some module is compiled for, outside any profile."""
        compiler = "build//plugin[artifactId='maven-compiler-plugin']//configuration"
        queries = [f"properties/{name}" for name in (*_LEVELS, *_TEST_LEVELS)]
        return self._values([*queries, *(f"{compiler}/{name}" for name in _COMPILER)])

    def enforced(self) -> list[str]:
        """Return the ranges of JDKs that the Enforcer plugin asks for."""
        return self._values(["build//requireJavaVersion/version"])

    def _has_tests(self, pom: Pom) -> bool:
        """In doubt it has: a POM may take its tests from anywhere."""
        elsewhere = ("testSourceDirectory", "dependenciesToScan", "goal[.='add-test-source']")
        if any(each.texts(f".//{tag}") for each in self._lineage(pom) for tag in elsewhere):
            return True
        return bool(self._top.at(posixpath.join(pom.folder, "src/test")).files)

    def _values(self, queries: list[str]) -> list[str]:
        poms = self._poms.values()
        return [self._filled(p, text) for p in poms for q in queries for text in p.texts(q)]

    def _needs(self, pom: Pom) -> Iterator[str]:
        for owner in self._lineage(pom):
            # A version that is only managed makes nothing a dependency, unless it is imported.
            managed = "dependencyManagement/dependencies/dependency"
            idle = set(owner.root.iterfind(f"{managed}/artifactId"))
            idle -= set(owner.root.iterfind(f"{managed}[scope='import']/artifactId"))
            for element in set(owner.root.iter("artifactId")) - idle:
                name = self._filled(pom, (element.text or "").strip())
                if "${" in name:
                    pattern = ".*".join(map(re.escape, _PROPERTY.split(name)[::2]))
                    names = [each for each in self._by_name if re.fullmatch(pattern, each)]
                else:
                    names = [name] if name in self._by_name else []
                yield from (self._by_name[each].folder for each in names)

    def _lineage(self, pom: Pom) -> list[Pom]:
        found = [pom]
        for each in found:
            parent = self._by_name.get("".join(each.texts("parent/artifactId")))
            found += [parent] if parent and parent not in found else []
        return found

    def _filled(self, pom: Pom, text: str) -> str:
        owners = reversed(self._lineage(pom))
        values = {
            e.tag: (e.text or "").strip() for p in owners for e in p.root.iterfind("properties/*")
        }
        for _ in range(5):
            text = _PROPERTY.sub(lambda found: values.get(found[1], found[0]), text)[:200]
        return text


def _parse(top: ProjectFolder, path: str) -> Element:
    # The jobs that deliver load every language, but lack this library.
    from defusedxml.ElementTree import fromstring

    try:
        root = fromstring(_ENTITY.sub("", _PROLOGUE.sub("", top.text(path))), forbid_dtd=True)
    except (ParseError, ValueError) as error:
        raise PreparationError(
            f"{path} is not valid XML: {error}.", "Mend it, and commit."
        ) from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
