"""Reading what a patch does to a Python project's requirements and locks."""

import configparser
import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from patchwarden.host.text import load_toml
from patchwarden.languages.python.installs import LOCKS
from patchwarden.languages.python.manifests import poetry_requirements, requirement
from patchwarden.languages.tables import table
from patchwarden.languages.update import (
    Inventory,
    NotInstallable,
    Reading,
    Want,
    differing_keys,
    quoted,
)

_Listed = set[tuple[str, str]]
"""Requirements, each with the name of its list."""

_PLAIN = re.compile(r"[A-Za-z0-9][\w .,;<>=!~*+()\[\]'\"-]*", re.A)
_ARCHIVE = re.compile(r"\.(whl|zip|tar|t[gbxl]z|gz|bz2|xz|lz|lzma|zst)$", re.I)
_HASHES = re.compile(r"(^| +)--hash[= ]\w+:[0-9a-f]+| *\\$")
_LISTS = re.compile(
    r"project\.(dependencies|optional-dependencies\.[\w-]+)|dependency-groups\.[\w-]+"
    r"|tool\.(uv\.(dev|constraint|override)-dependencies|rye\.dev-dependencies"
    r"|pdm\.dev-dependencies\.[\w-]+|hatch\.envs\.[\w-]+\.(extra-)?dependencies)"
    r"|options\.(install_requires|tests_require)|options/extras_require\.[\w-]+"
)
_TABLES = re.compile(r"tool\.poetry\.(dev-|group\.[\w-]+\.)?dependencies|(dev-)?packages")
_DETAILS = {"version", "extras", "python", "markers", "platform", "optional"}
_PLACES = ("source", "index", "git", "vcs", "ref", "revision", "path", "file", "url", "archive")
_OWN = {"editable", "virtual"}


def read(path: str, old: str, new: str) -> Reading:
    """Allow requirements by name and version to change, and tell of all else that does."""
    name = posixpath.basename(path)
    if name in LOCKS:
        return _lock(*(json.loads(t or "{}") if name == "Pipfile.lock" else load_toml(t)
                       for t in (old, new)))  # fmt: skip
    if name.endswith((".txt", ".in", ".pip")):
        return _requirements(old, new)
    if name not in ("pyproject.toml", "Pipfile", "setup.cfg"):
        raise NotInstallable("it steers the build, and only lists of requirements may change")
    load = _ini if name == "setup.cfg" else load_toml
    before: _Listed = set()
    after: _Listed = set()
    rest = _without_lists(load(old), "", before), _without_lists(load(new), "", after)
    return Reading(_wants(before, after), tuple(differing_keys(*rest)))


def _plain(text: object) -> Requirement | None:
    """Parse a requirement that can only come from an index."""
    if not isinstance(text, str) or not _PLAIN.fullmatch(text) or "--" in text:
        return None
    parsed = requirement(text)
    return parsed if parsed and not _ARCHIVE.search(parsed.name) else None


def _requirements(old: str, new: str) -> Reading:
    (before, options), (after, new_options) = _lines(old), _lines(new)
    if options != new_options:
        line = next(iter(sorted({*options} ^ {*new_options})), new_options[:1] or options[0])
        raise NotInstallable(f"it changes {quoted(line)}, which is no package from an index")
    hashes = [set(re.findall(r"--hash[= ](\S+)", text)) for text in (old, new)]
    wants = _wants(before, after)
    return Reading(wants, left_out=("its hashes",) * (not wants and hashes[0] != hashes[1]))


def _lines(text: str) -> tuple[_Listed, list[str]]:
    listed, others = set(), []
    for whole in text.replace("\t", " ").split("\n"):
        line = _HASHES.sub("", re.sub(r"(^| )#.*", "", whole).strip(" "))
        # An installer may end a line, and so a remark, at a character that we do not.
        if not whole.isprintable():
            others.append(ascii(whole))
        elif parsed := _plain(line):
            listed.add(("", str(parsed)))
        elif line:
            others.append(line)
    return listed, others


def _ini(text: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None, default_section="\0")
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error.message) from error
    return {section: dict(parser[section]) for section in parser.sections()}


def _without_lists(value: Any, key: str, listed: _Listed) -> Any:
    """Move the plain requirements to `listed`, and return what is left."""
    if _LISTS.fullmatch(key) and isinstance(value, list | str):
        items = value if isinstance(value, list) else [s.strip() for s in value.split("\n")]
        listed.update((key, str(parsed)) for parsed in map(_plain, items) if parsed)
        return [item for item in items if item and not _plain(item)] or None
    if not isinstance(value, dict):
        return value
    if not _TABLES.fullmatch(key):
        inner = {name: f"{key}.{name.replace('.', '/')}".removeprefix(".") for name in value}
        return {name: _without_lists(value[name], inner[name], listed) for name in value}
    rest = {}
    for name, details in value.items():
        variants = [
            table(v) or {"version": v} for v in (details if type(details) is list else [details])
        ]
        lines = list(poetry_requirements({name: [v | {"optional": False} for v in variants]}))
        if lines and all(map(_plain, lines)):
            listed.update(
                (f"{key}{v.get('optional', '')}", s) for v, s in zip(variants, lines, strict=True)
            )
            details = [more for v in variants if (more := {k: v[k] for k in v.keys() - _DETAILS})]
        rest[name] = details or None
    return rest


def _wants(before: _Listed, after: _Listed) -> tuple[Want, ...]:
    def named(listed: _Listed) -> set[tuple[str, str]]:
        return {(key, canonicalize_name(Requirement(text).name)) for key, text in listed}

    added = map(Requirement, sorted({text for _, text in after - before}))
    return (
        *(_wanted(each.name, str(each), [each.specifier]) for each in added),
        *map(_removal, sorted({name for _, name in named(before) - named(after)})),
    )


def _wanted(name: str, text: str, specifiers: list[SpecifierSet]) -> Want:
    def is_met(before: Inventory, after: Inventory) -> bool:
        versions = after.get(canonicalize_name(name), ())
        return any(
            s.contains(version, prereleases=True) for s in specifiers for version in versions
        )

    return Want(canonicalize_name(name), text, is_met, is_checked=True)


def _removal(name: str) -> Want:
    return Want(name, f"the removal of {name}", lambda before, _: name in before, removed=True)


def _lock(old: dict[str, Any], new: dict[str, Any]) -> Reading:
    """Only the versions reach the installer, so an entry that points elsewhere would be ignored."""
    before, after = list(_entries(old)), list(_entries(new))
    known = {_place(entry) for entry in before} | {_place({})}
    hosts = _hosts(before)
    changed = [entry for entry in after if entry not in before]
    own = [e for e in changed if _OWN & table(e, "source").keys() and _place(e) in known]
    changed = [entry for entry in changed if entry not in own]
    for entry in changed:
        if _place(entry) not in known or not _hosts([entry]) <= hosts:
            raise NotInstallable(f"{quoted(entry.get('name'))} is not from the base's indexes")
        markers = json.dumps([value for key, value in entry.items() if "marker" in key])
        if not _plain(_pin(entry)) or re.search(r"\\[^\"]|--|[$#@]", markers):
            raise NotInstallable(f"{quoted(_pin(entry))} is not a plain version")
    if table(old, "_meta").get("sources") != table(new, "_meta").get("sources"):
        raise NotInstallable("it changes the indexes")
    versions: dict[str, list[Requirement]] = {}
    for pin in sorted({*map(_pin, changed)} - {*map(_pin, before)}):
        versions.setdefault(Requirement(pin).name, []).append(Requirement(pin))
    # Of several versions, each is for other Pythons or systems.
    wants = [
        _wanted(name, " or ".join(map(str, pins)), [pin.specifier for pin in pins])
        for name, pins in versions.items()
    ]
    names = [{canonicalize_name(str(e.get("name"))) for e in side} for side in (before, after)]
    wants += map(_removal, sorted(names[0] - names[1]))
    return Reading(tuple(wants), left_out=("all but its versions",) * bool(changed and not wants))


def _entries(lock: dict[str, Any]) -> Iterator[dict[str, Any]]:
    listed = lock.get("package") or lock.get("packages")
    yield from map(table, listed if isinstance(listed, list) else ())
    for name, details in (*table(lock, "default").items(), *table(lock, "develop").items()):
        yield table(details) | {"name": name}


def _pin(entry: dict[str, Any]) -> str:
    return f"{entry.get('name')}=={str(entry.get('version', '')).removeprefix('==')}"


def _place(entry: dict[str, Any]) -> str:
    return json.dumps([entry.get(key) for key in (*_PLACES, "directory")], default=str)


def _hosts(entries: list[dict[str, Any]]) -> set[str]:
    return set(re.findall(r'\w{1,20}://[^/"]*', json.dumps(entries, default=str)))
