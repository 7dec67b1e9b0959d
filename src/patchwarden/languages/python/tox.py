"""What tox does for an environment: its commands, variables and dependencies."""

import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from patchwarden.languages.python.manifests import PythonManifests, strings
from patchwarden.languages.tables import table

_CONDITION = re.compile(r"((?:[\w!.{}-]|, ?)+) ?:(?:\s+|$)(.*)")


class ToxEnvironment(NamedTuple):
    """One environment, with the lines that are meant for others left out."""

    script: str
    env: tuple[tuple[str, str], ...]
    requirements: tuple[str, ...]
    lists: tuple[str, ...]
    """The names of extras and dependency groups."""


class Tox:
    """The settings, from whichever file holds them."""

    def __init__(self, manifests: PythonManifests) -> None:
        own_file = manifests.project.toml("tox.toml")
        toml = own_file or manifests.tool("tox")
        ini = manifests.tox_ini or manifests.parse_ini(str(toml.get("legacy_tox_ini", "")))
        self.file = "tox.ini" if manifests.tox_ini else "tox.toml" if own_file else "pyproject.toml"
        self._base = table(ini, "testenv") or table(toml, "env_run_base")
        self._by_python = (table(ini, "gh") or table(ini, "gh-actions")).get("python")
        self.named = {name: table(toml, "env", name) for name in table(toml, "env")}
        for section, values in ini.items():
            if section.startswith("testenv:"):
                names = section.removeprefix("testenv:").strip("{}").split(",")
                self.named |= dict.fromkeys(map(str.strip, names), values)

    @property
    def usual(self) -> list[str]:
        """The environments that run in CI where none is named, for the last Python listed."""
        listed = "".join(strings(self._by_python)[-1:])
        return re.findall(r"[\w.-]+", re.sub(r"^[^:=]*[:=]", "", listed)) or ["py"]

    def environment(self, name: str) -> ToxEnvironment:
        settings = self._base | self.named.get(name, {})

        def lines(key: str) -> list[str]:
            return [filled(line) for line in _meant_for(name, strings(settings.get(key)))]

        commands = settings.get("commands")
        if isinstance(commands, list):
            script = [shlex.join(_words(command)) for command in commands]
        else:
            # A command that begins with a dash may fail.
            script = [line for line in lines("commands") if line[:2] != "- "]
        written = [line.partition("=")[::2] for line in lines("setenv") + lines("set_env")]
        env = {**dict(written), **table(settings, "set_env")}
        return ToxEnvironment(
            "\n".join(script),
            tuple((key.strip(), _value(value)) for key, value in env.items()),
            tuple(lines("deps")),
            tuple(re.findall(r"[\w.-]+", " ".join(lines("extras") + lines("dependency_groups")))),
        )


def _meant_for(name: str, lines: list[str]) -> Iterator[str]:
    """A line such as `py312-!pypy,docs: numpy` holds for the environments with those factors."""
    factors = set(name.split("-"))
    for line in lines:
        if not (found := _CONDITION.fullmatch(line)):
            yield line
        elif "{" not in found[1] and any(
            all((f.lstrip("!") in factors) != f.startswith("!") for f in choice.strip().split("-"))
            for choice in found[1].split(",")
        ):
            yield found[2]


def _value(value: Any) -> str:
    text = re.sub(r"\{env:\w+:([^{}]*)\}", r"\1", filled(value)) if isinstance(value, str) else "{"
    return "$UNKNOWN" if "{" in text else text.strip()


def _words(command: object) -> Iterator[str]:
    for word in command if isinstance(command, list) else ():
        yield from [filled(word)] if isinstance(word, str) else strings(table(word).get("default"))


def filled(text: str) -> str:
    """Fill in tox's and hatch's fields, as for a run with no arguments."""
    text = re.sub(r"\{(tox_?(inidir|root)|root)\}", ".", text)
    text = re.sub(r"\{env_?python\}", "python", text)
    return re.sub(r"\{(?:pos)?args(?::([^{}]*))?\}", lambda field: field[1] or "", text)
