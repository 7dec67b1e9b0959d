"""Gathering the configuration: defaults, then packs, then the file, then options.

Each is checked as it is read, with errors that a person can act on.
"""

import difflib
import json
import os
import posixpath
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue, ValidationError
from pydantic_core import ErrorDetails

from patchwarden.config.settings import CONFIG_PATH, AgentSettings, Probe, Settings
from patchwarden.errors import InvalidInput
from patchwarden.host.repository import Repository
from patchwarden.host.text import decode, load_toml, read_bytes
from patchwarden.records.base import R, Record, digest_of

PACK_FILE = "pack.toml"
GUIDANCE_FILE = "guidance.md"
_LARGEST_KB = 4096

Overrides = Mapping[str, Mapping[str, Any]]
"""Values from options, by table and key. None means "not given"."""


_PASTED = {
    "```": "Remove the Markdown fence around it.",
    "\xa0": "It holds a no-break space; use a plain one.",
    "\u201c": "It holds curly quotes; use straight ones.",
}


class ProbeFile(Record):
    """The file that --probes names."""

    probe: tuple[Probe, ...] = Field(min_length=1)


@dataclass(frozen=True)
class Configuration:
    """The settings in force, and where they came from."""

    settings: Settings
    probes: tuple[Probe, ...]
    """Those from --probes, which must all pass."""
    sources: Mapping[str, str]
    """Where each value that is not a default came from, by dotted key."""
    packs: Mapping[str, str]
    """Each pack's digest."""
    hidden: tuple[str, ...]
    """The paths in the trusted tree that hold any of this."""
    files_digest: str
    """Of every file that was read, as it was written. Options have no part in it."""

    def public(self) -> dict[str, JsonValue]:
        """Return the settings with no more of a probe than its name."""
        shown = self.settings.model_dump(mode="json")
        return shown | {"probe": [probe.name for probe in self.settings.probe]}

    @property
    def fingerprint(self) -> str:
        return digest_of(json.dumps([self.public(), self.packs], sort_keys=True).encode())


def overrides(**options: object) -> Overrides:
    """Sort options into their tables: each has the name of its key under [agent] or [limits]."""
    agent = {key: options.pop(key) for key in AgentSettings.model_fields if key in options}
    return {"agent": agent, "limits": options}


def load_configuration(
    repository: Repository | None,
    tree: str = "",
    *,
    config: Path | None = None,
    probes: Path | None = None,
    overrides: Overrides | None = None,
) -> Configuration:
    """Read `config`, or else the file in the trusted tree. The checkout's files are never read."""
    loader = _Loader(repository, tree)
    if config:
        content = loader.from_disk(config, "configuration file")
        loader.add_file(content, str(config), config.parent)
    elif (tracked := loader.from_tree(CONFIG_PATH)) is not None:
        loader.add_file(tracked, CONFIG_PATH, None)
    for table, values in (overrides or {}).items():
        for key, value in values.items():
            if value is not None:
                loader.add({table: {key: value}}, f"--{key.replace('_', '-')}")
    required: tuple[Probe, ...] = ()
    if probes:
        text = decode(loader.from_disk(probes, "probe file"), f"The probe file {probes}")
        required = validate(
            ProbeFile, {"probe": []} | parse_toml(text, str(probes)), str(probes)
        ).probe
    settings = validate(Settings, loader.merged, "The configuration with its packs")
    files_digest = digest_of(" ".join(loader.digests).encode())
    return Configuration(
        settings, required, loader.sources, loader.packs, loader.hidden(), files_digest
    )


class _Loader:
    def __init__(self, repository: Repository | None, tree: str) -> None:
        self.merged: dict[str, Any] = {}
        self.sources: dict[str, str] = {}
        self.packs: dict[str, str] = {}
        self.digests: list[str] = []
        self._repository = repository
        self._tree = tree
        self._files = repository.files(tree) if repository else {}
        self._paths = {CONFIG_PATH}
        self._contents: list[bytes] = []

    def from_tree(self, path: str) -> bytes | None:
        if not self._repository or path not in self._files:
            return None
        content = self._repository.read(self._tree, path)
        if content is None or len(content) > _LARGEST_KB * 1024:
            raise InvalidInput(
                f"{path} is a link, or is larger than {_LARGEST_KB} KB.", "Commit a plain file."
            )
        self._paths.add(path)
        self.digests.append(digest_of(content))
        return content

    def from_disk(self, path: Path, what: str) -> bytes:
        content = read_bytes(path, what, _LARGEST_KB)
        self._contents.append(content)
        self.digests.append(digest_of(content))
        if self._repository:
            inside = os.path.relpath(path.resolve(), self._repository.checkout.resolve())
            self._paths.add(posixpath.normpath(self._repository.prefix + inside))
        return content

    def hidden(self) -> tuple[str, ...]:
        """Return the files that were read, and any tracked copy of one from outside."""
        paths = {path for path in self._paths if path in self._files}
        if self._repository:
            blobs = {self._repository.store(text) for text in self._contents if text.strip()}
            paths |= {path for path, entry in self._files.items() if entry.blob in blobs}
        return tuple(sorted(paths))

    def add_file(self, content: bytes, source: str, folder: Path | None) -> None:
        data = parse_toml(decode(content, source), source)
        for name in validate(Settings, data, source).extends:
            self._add_pack(name, folder)
        self.add(data, source)

    def add(self, data: Mapping[str, Any], source: str) -> None:
        validate(Settings, data, source)
        self._merge(self.merged, data, source, "")

    def _merge(self, into: dict[str, Any], data: Mapping[str, Any], source: str, at: str) -> None:
        for key, value in data.items():
            if isinstance(value, dict):
                self._merge(into.setdefault(key, {}), value, source, f"{at}{key}.")
            elif isinstance(value, list) and key in into and key != "command":
                # Lists add up, so that a repository cannot drop a pack's protections by accident.
                into[key] = [*into[key], *value]
                self.sources[at + key] += f", {source}"
            else:
                into[key] = value
                self.sources[at + key] = source

    def _add_pack(self, name: str, folder: Path | None) -> None:
        source = f"pack {name}"
        for read in self._pack_readers(name, folder):
            if (content := read(PACK_FILE)) is not None:
                break
        else:
            raise InvalidInput(
                f"The {source} was not found: no such folder holds a {PACK_FILE}.",
                "Commit it, or set PATCHWARDEN_PACKS to the folder that holds your packs.",
            )
        data = parse_toml(decode(content, source), source)
        if "extends" in data:
            raise InvalidInput(f"The {source} extends another.", "List both in the configuration.")
        self.add(data, source)
        guidance = read(GUIDANCE_FILE) or b""
        if text := decode(guidance, f"{GUIDANCE_FILE} of the {source}").strip():
            self.add({"agent": {"guidance": [text]}}, source)
        self.packs[name] = digest_of(f"{digest_of(content)} {digest_of(guidance)}".encode())

    def _pack_readers(
        self, name: str, folder: Path | None
    ) -> Iterator[Callable[[str], bytes | None]]:
        """Yield a reader for each place where the pack may be, in order."""

        def on_disk(pack: Path) -> Callable[[str], bytes | None]:
            return lambda file: (
                self.from_disk(pack / file, "pack file") if (pack / file).exists() else None
            )

        def in_tree(file: str) -> bytes | None:
            pack = posixpath.normpath(name)
            if (content := self.from_tree(f"{pack}/{file}")) is not None:
                self._paths.update(path for path in self._files if path.startswith(f"{pack}/"))
            return content

        if folder:
            yield on_disk(folder / name)
        yield in_tree
        shared = os.environ.get("PATCHWARDEN_PACKS")
        if shared and not Path(name).is_absolute() and ".." not in Path(name).parts:
            yield on_disk(Path(shared, name))


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Read TOML, and name the usual faults of text that was pasted."""
    try:
        return load_toml(text)
    except ValueError as error:
        # The line itself is not quoted: it may hold a probe's answer.
        remedy = next((hint for sign, hint in _PASTED.items() if sign in text), "Mend it there.")
        raise InvalidInput(f"{source} is not valid TOML: {error}.", remedy) from error


def validate(model: type[R], data: Mapping[str, Any], source: str) -> R:
    """Check types strictly, so that `memory_mb = true` is an error and not one megabyte."""
    try:
        # By way of JSON, where strict mode still takes a list for a tuple.
        return model.model_validate_json(json.dumps(data, default=str), strict=True)
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also shows as a missing one; the spelling is what to report.
        problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        message, remedy = _explain(model, problem)
        raise InvalidInput(f"{source}: {message}", remedy) from error
    except (RecursionError, ValueError) as error:
        raise InvalidInput(
            f"{source}: a value is nested too deeply, or is too long a number.", "Correct it."
        ) from error


def _explain(model: type[Record], problem: ErrorDetails) -> tuple[str, str]:
    where = problem["loc"]
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in where).lstrip(".")
    if problem["type"] == "missing":
        return f"{key} is missing.", "Add it."
    if problem["type"] != "extra_forbidden":
        said = problem["msg"].removeprefix("Value error, ")
        unquoted = problem["type"] in ("int_type", "float_type", "bool_type")
        quoted = unquoted and isinstance(problem["input"], str) and problem["input"].strip()
        remedy = "Write it without quotes." if quoted else "Correct that value."
        return f"{key}: {said[0].lower()}{said[1:]}.".removeprefix(": "), remedy
    name = str(where[-1]).lower().replace("-", "_")
    siblings = list(_table_at(model, where[:-1]).model_fields)
    homes = [
        table
        for table in model.model_fields
        if (inner := _table_at(model, [table])) is not model and name in inner.model_fields
    ]
    close = difflib.get_close_matches(name, siblings, n=1)
    if homes and name not in siblings:
        remedy = f"Did you mean {name} under [{homes[0]}]?"
    elif close:
        remedy = f"Did you mean {close[0]}?"
    else:
        remedy = f"The keys here are: {', '.join(siblings)}."
    return f"unknown key {key}.", remedy


def _table_at(model: type[Record], where: Sequence[str | int]) -> type[Record]:
    for part in where:
        if isinstance(part, str) and part in model.model_fields:
            annotation = model.model_fields[part].annotation
            for option in (annotation, *typing.get_args(annotation)):
                if isinstance(option, type) and issubclass(option, Record):
                    model = option
    return model
