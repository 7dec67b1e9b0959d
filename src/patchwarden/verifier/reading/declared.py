"""What a project's manifest promises to those who install it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from patchwarden.verifier.reading.manifest import flattened
from patchwarden.verifier.reading.source import Source
from patchwarden.verifier.rules.rule import Patch

_PYTHON_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt", "Pipfile")
_LISTS = (
    "requirements/base.txt",
    "requirements/prod.txt",
    "requirements/main.txt",
    "requirements.in",
)
_LISTS_ITS_OWN = re.compile(r"(?m)^dependencies\s*=\s*\[|^\[tool\.poetry\.dependencies")
_FOR_USERS = re.compile(
    r"project\.dependencies|tool\.poetry\.dependencies\.|options\.install_requires"
    r"|(project\.optional-dependencies|options\.extras_require)\.(?!.*(test|dev|doc|lint|typ))"
)
_FLOOR = re.compile(
    r"""(?m)(?:requires-python|python_requires|^python)\s*=\s*["']?[^\n"']{0,80}?"""
    r"(?:>=?|\^|~=?|==)\s*3\.(\d{1,3})"
)
_IN_SETUP = re.compile(r"(?is)(?:install_requires|requirements)\s*=(.{0,2000}?)\]\s*[,)\n]")
_NAME = re.compile(r"[A-Za-z][\w.-]*")


@dataclass(frozen=True)
class Manifests:
    """Those that lie nearest above a file, as the patch leaves them."""

    folder: PurePosixPath
    sources: list[Source]

    @classmethod
    def above(cls, patch: Patch, path: str, is_python: bool = True) -> "Manifests":
        names = (*_PYTHON_MANIFESTS, *_LISTS) if is_python else ("package.json",)
        for folder in PurePosixPath(path).parents:
            if found := [p for name in names if (p := str(folder / name)) in patch.base_files]:
                edited = {file.path: file.new for file in patch.files}
                return cls(folder, [edited.get(s.path, s) for s in patch.base_sources(found)])
        return cls(PurePosixPath(), [])

    def oldest_python(self) -> int | None:
        """Return the minor version of the oldest Python 3 that the project allows."""
        return next((int(m[1]) for s in self.sources if (m := _FLOOR.search(s.text))), None)

    def python_packages(self) -> set[str]:
        # A list of requirements counts only where no manifest lists them itself.
        own = [source for source in self.sources if _LISTS_ITS_OWN.search(source.text)]
        return {name for source in own or self.sources for name in _python_names(source)}

    def node_packages(self) -> set[str]:
        keys = flattened(self.sources[0]) if self.sources else {}
        # An application is bundled, and no one installs it without its tools.
        tables = ["dependencies", "peerDependencies", "optionalDependencies"]
        tables += ["devDependencies"] if keys.get("private") == "true" else []
        names = {key.partition(".")[2] for key in keys if key.partition(".")[0] in tables}
        return names | {keys.get("name", "").strip('"').replace(".", "/")}


def _python_names(source: Source) -> Iterator[str]:
    if source.path.endswith((".txt", ".in", "Pipfile")):
        yield from _NAME.findall(source.text)
    elif source.path.endswith(".py"):
        for listed in _IN_SETUP.findall(source.text):
            yield from _NAME.findall(listed)
    else:
        for key, value in flattened(source).items():
            if _FOR_USERS.match(key):
                named = key.split(".")[3] if key.startswith("tool.") else ""
                yield from _NAME.findall(named or value.replace("\\n", " "))
