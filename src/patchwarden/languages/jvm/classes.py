"""Between a test's class, its file and its id."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property
from pathlib import PurePosixPath

from patchwarden.languages.jvm.detect import MARKERS, SUFFIXES
from patchwarden.languages.project import ProjectFolder

_PACKAGE = re.compile(r"(?m)^[ \t]*package\s+([\w.`]+)")
_TOP_CLASS = re.compile(r"(?m)^(?:[a-z]+ ){0,4}class +(\w+)")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)


class Classes:
    """The source files of one tree. Every path is from the top of the repository."""

    def __init__(self, project: ProjectFolder) -> None:
        self._top = project.at("")
        self._found: dict[tuple[str, str], str] = {}

    def is_source(self, path: str) -> bool:
        return path.endswith(SUFFIXES) and path in self._top.files

    def named_after(self, path: str) -> str:
        """Return the full name of the class that a file is named after."""
        return f"{self.package_of(path)}.{PurePosixPath(path).stem}".lstrip(".")

    def defined_in(self, path: str) -> set[str]:
        """Return that class, and any others at the file's top level."""
        package, others = self.package_of(path), _TOP_CLASS.findall(self._top.text(path))
        return {self.named_after(path), *(f"{package}.{name}".lstrip(".") for name in others)}

    def declares(self, path: str, names: list[str]) -> bool:
        """Say whether these are the simple names of classes in a file."""
        return set(names) <= set(re.findall(r"\bclass\s+(\w+)", self._top.text(path)))

    def package_of(self, path: str) -> str:
        found = _PACKAGE.search(_COMMENT.sub("", self._top.text(path)))
        return found[1].replace("`", "") if found else ""

    def file_of(self, module: str, name: str) -> str:
        """Return the file that defines a class of a module, or "" if that is not known."""
        key = module, name.partition("$")[0]
        if key not in self._found:
            self._found[key] = self._search(*key)
        return self._found[key]

    def tests_in(self, module: str) -> list[str]:
        """Return the files that are compiled with a module's tests."""
        inside = (p for p in self._sources if self._module_of(p, module) == module)
        return [p for p in inside if re.search(r"(^|/)tests?/", p[len(module) :])]

    def _search(self, module: str, name: str) -> str:
        package, _, simple = name.rpartition(".")
        folder = "/" + package.replace(".", "/")
        named = [
            path
            for path in self._by_stem.get(simple, ())
            if posixpath.dirname(f"/{path}").endswith(folder) or self.package_of(path) == package
        ]
        if own := [path for path in named if self._module_of(path, module) == module]:
            return min(own, key=lambda path: "src/main/" in path)
        near = (p for p in self.tests_in(module) if posixpath.dirname(p).endswith(folder))
        return next((path for path in near if name in self.defined_in(path)), "")

    def _module_of(self, path: str, module: str) -> str | None:
        """A Gradle project needs no script of its own, so `module` counts as one in any case."""
        folders = ("" if str(each) == "." else str(each) for each in PurePosixPath(path).parents)
        return next((each for each in folders if each == module or each in self._builds), None)

    @cached_property
    def _builds(self) -> set[str]:
        parts = map(posixpath.split, self._top.files)
        return {folder for folder, name in parts if name in MARKERS}

    @cached_property
    def _sources(self) -> list[str]:
        return sorted(path for path in self._top.files if path.endswith(SUFFIXES))

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._sources:
            found[PurePosixPath(path).stem].append(path)
        return found
