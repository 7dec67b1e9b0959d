"""`environment.args`, sorted by who needs them, since each target is run by itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Self

from patchwarden.languages.rust.manifests import Target

_KINDS = {"--lib": "lib", "--doc": "doc", "--bins": "bin", "--examples": "example"}
_NAMED = ("--bin", "--test", "--example", "--bench")
_WITH_VALUE = (
    *_NAMED,
    *("-p", "--package", "--exclude", "-F", "--features", "-j", "--jobs", "--profile", "--target"),
    *("--config", "-Z", "--color", "--message-format", "--format", "--skip", "--test-threads"),
)
# These are implied, or would change the report's form.
_DROPPED = (
    *("--workspace", "--all", "--no-fail-fast", "-q", "--quiet", "-v", "-vv", "--verbose"),
    *("--color", "--message-format", "--format"),
)


@dataclass
class Arguments:
    """Those of one `cargo test`."""

    cargo: list[str] = field(default_factory=list)
    harness: list[str] = field(default_factory=list)
    filters: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    targets: list[tuple[str, str]] = field(default_factory=list)

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        found, rest = cls(), list(words)
        others = found.cargo
        while rest:
            word = rest.pop(0)
            option, equals, value = word.partition("=")
            given = [word]
            if option in _WITH_VALUE and not equals and rest:
                given.append(value := rest.pop(0))
            if word == "--":
                others = found.harness
            elif not word.startswith("-"):
                found.filters.append(word)
            elif option in ("-p", "--package", "--exclude"):
                (found.excluded if option == "--exclude" else found.packages).append(value)
            elif option in _NAMED or option in _KINDS:
                found.targets.append((_KINDS.get(option, option[2:]), value or "*"))
            elif option in ("--tests", "--all-targets"):
                found.targets += [(kind, "*") for kind in ("lib", "bin", "test", "example")]
            elif option not in _DROPPED:
                others += given
        return found

    @property
    def chooses_features(self) -> bool:
        return any(word.startswith("-F") or "features" in word for word in self.cargo)

    def takes_package(self, name: str) -> bool:
        wanted = any(fnmatchcase(name, each) for each in self.packages or "*")
        return wanted and not any(fnmatchcase(name, each) for each in self.excluded)

    def takes_target(self, target: Target) -> bool:
        fitting = (kind == target.kind and fnmatchcase(target.name, n) for kind, n in self.targets)
        return not self.targets or any(fitting)
