"""Reading what a patch does to the lock of npm, pnpm or Yarn: each new value must be of a kind
that can only mean a package in one of the base's registries.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from patchwarden.languages.update import NotInstallable, Reading, Want, quoted

_Keys = tuple[str, ...]

NAME = r"(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*"
_VERSION = r"\d+\.\d+\.\d+[\w.+-]*"
_TARBALL = re.compile(
    rf"(https?://[^\s?#\\]+?)/({NAME})/-/(?:@[\w.~-]+/)?[\w.~-]+?-({_VERSION})\.tgz(#[0-9a-f]+)?",
    re.A,
)
# A path, an address or a Git host needs a slash, a colon, a leading dot or an archive's suffix.
_ELSEWHERE = re.compile(r"[^\w .^~<>=|*+()@,-]|(^|[@ (])\.|\.(tgz|tar|gz)\b", re.A | re.I)
_SCOPE = re.compile(r"(^|[ (>@_]|npm:)@[\w~-][\w.~-]*/", re.A)
_BUILT_IN = re.compile(
    rf"@patch:{NAME}@(npm%3A)?[\w.^~%*<>= |-]+#(optional!|~)?builtin<compat/\w+>"
    r"(::version=[\w.-]+&hash=\w+)?",
    re.A,
)
_REMARKS = {"funding", "license", "deprecated", "engines", "bin", "cpu", "os", "libc", "conditions"}
_REMARKS |= {"integrity", "checksum"}
_LISTS = {"dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "requires"}
_REFUSED = {"link", "<<", "configDependencies", "packageManagerDependencies", "workspaces"}
_YARN_WORD = r'"[^"\\]*"|[^\s",:#\\][^\s",:\\]*'
_YARN_LINE = re.compile(
    rf"((?:  )*)(?:((?:(?:{_YARN_WORD})(?:, )?)++):|({_YARN_WORD}) ({_YARN_WORD}))"
)


def is_plain(text: str) -> bool:
    """Say whether a name, a range or both can only mean a package in a registry."""
    return not _ELSEWHERE.search(re.sub(r"(^|@)npm:", r"\1", _SCOPE.sub(r"\1", text)))


def read_lock(name: str, old: str, new: str) -> Reading:
    """Refuse a lock with a new entry that may point outside the base's registries."""
    before, after = (dict(_leaves(_load(name, text), ())) for text in (old, new))
    places = {keys[:depth] for keys in before for depth in range(len(keys) + 1)}
    seen = {(keys[-1:], value) for keys, value in before.items()}
    addresses = (value for keys, value in before.items() if keys[-1] in ("resolved", "tarball"))
    registries = {found[1] for found in map(_TARBALL.fullmatch, addresses) if found}
    changed = [keys for keys in after if before.get(keys) != after[keys]]
    for keys in changed:
        value = after[keys]
        fields = [key for above, key in zip(("", *keys), keys, strict=False) if above not in _LISTS]
        if _REFUSED.intersection(fields):
            known = False
        elif fields[-1] == keys[-1] and keys[-1] in ("resolved", "tarball"):
            known = _is_own_tarball(keys, after, registries)
        elif fields[-2:-1] == ["resolution"] == list(keys[-2:-1]):
            known = keys[-1] == "integrity"
        else:
            known = bool(_REMARKS.intersection(fields[1:])) or (keys[-1:], value) in seen
            known = known or is_plain(_BUILT_IN.sub("", value.removeprefix("/")))
        # pnpm's older formats leave out the project's own folder.
        start = 2 if keys[:2] == ("importers", ".") else 0
        fresh = (key for n, key in enumerate(keys, 1) if n > start and keys[:n] not in places)
        if not known or not all(_is_plain_key(key, places) for key in fresh):
            entry = f"{' > '.join(keys[-2:])}: {value}"
            raise NotInstallable(f"{quoted(entry)} is not a package from the base's registries")
    if all(map(_is_own_version, [*changed, *(before.keys() - after.keys())])):
        return Reading()
    return Reading((Want("", "the packages that it changes", lambda was, now: was != now),))


def _is_own_version(keys: _Keys) -> bool:
    own = len(keys) == 3 and keys[0] == "packages" and "node_modules/" not in keys[1]
    return keys[-1] == "version" and (own or len(keys) == 1)


def _is_plain_key(key: str, places: set[_Keys]) -> bool:
    folder, *names = re.split(r"(?:^|/)node_modules/", key)
    if names:
        return ("packages", folder) in places and all(re.fullmatch(NAME, n, re.A) for n in names)
    # Before its sixth format, pnpm wrote /name/version.
    return is_plain(_BUILT_IN.sub("", re.sub(rf"^/({NAME})[/@]", r"\1@", key)))


def _is_own_tarball(keys: _Keys, lock: dict[_Keys, str], registries: set[str]) -> bool:
    """The address must be that of this very package and version."""
    found = _TARBALL.fullmatch(lock[keys])
    if not found or found[1] not in registries or len(keys) < 2:
        return False
    _, name, version, _ = found.groups()
    if keys[-1] == "tarball":
        return bool(re.match(rf"/?{re.escape(name)}[@/]{re.escape(version)}", keys[-3:][0]))
    stated = lock.get((*keys[:-1], "version"), "")
    entry = lock.get((*keys[:-1], "name")) or keys[-2].rpartition("node_modules/")[2]
    is_named = re.search(rf"(^|npm:){re.escape(name)}(@|$)", entry)
    return stated == f"npm:{name}@{version}" or (stated == version and bool(is_named))


def _leaves(value: Any, keys: _Keys) -> Iterator[tuple[_Keys, str]]:
    if isinstance(value, dict | list) and value:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*keys, str(key)))
    elif keys:
        yield keys, "" if isinstance(value, dict | list) else str(value)


def _load(name: str, text: str) -> Any:
    if name.endswith(".json"):
        return json.loads(text or "{}")
    if name == "yarn.lock" and not re.search("^__metadata:$", text, re.M):
        return _classic_yarn(text)
    *own, last = load_yaml(text) or [{}]
    # Earlier documents lock pnpm itself.
    return {"packageManagerDependencies": own, **last} if own and type(last) is dict else last


def load_yaml(text: str) -> list[Any]:
    """Read each document as plain strings, lists and tables."""
    try:
        if any(isinstance(t, yaml.AliasToken | yaml.TagToken) for t in yaml.scan(text)):
            raise ValueError("it holds an alias or a tag")
        return list(yaml.load_all(text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error


def _classic_yarn(text: str) -> dict[str, Any]:
    open_tables: list[dict[str, Any]] = [{}]
    for line in text.split("\n"):
        if line.isprintable() and (not line or line.startswith("#")):
            continue
        found = _YARN_LINE.fullmatch(line) if line.isprintable() else None
        if not found or len(found[1]) // 2 >= len(open_tables):
            raise ValueError(f"{quoted(line)} is not as Yarn writes it")
        del open_tables[len(found[1]) // 2 + 1 :]
        table, key = open_tables[-1], (found[2] or found[3]).replace('"', "")
        if key in table:
            raise ValueError(f"{quoted(key)} is there twice")
        table[key] = {} if found[2] else found[4].strip('"')
        open_tables += [table[key]] if found[2] else []
    return open_tables[0]
