"""Changelogs that are kept as one file for each change: towncrier, scriv, reno and changesets."""

import configparser
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from posixpath import basename, dirname, join, normpath
from typing import Any, Self

from patchwarden.config.settings import Layout
from patchwarden.conventions.files import Files
from patchwarden.conventions.news import GROUPS, News, wrapped
from patchwarden.host.text import load_toml
from patchwarden.languages.roles import role_of

_FRAGMENT = re.compile(r"(?:\d+|\+[\w-]+)\.(?P<type>[a-z]+)(?:\.\d+)?(?P<ending>\.(?:md|rst|txt))?")
_USUAL_FOLDERS = r"(?:changelog(?:\.d)?|changes|news|(?:.+/)?newsfragments)/[^/]+"
_TOWNCRIER_TYPES = ("feature", "bugfix", "doc", "removal", "misc")


@dataclass(frozen=True)
class Towncrier:
    """Fragments named `NUMBER.TYPE.md`. A folder of such names counts with no settings too."""

    files: Files
    place: str
    types: tuple[str, ...]
    markup: str
    orphan: str = "+"

    @classmethod
    def find(cls, files: Files) -> Self | None:
        table = _tool(files, "towncrier.toml", "towncrier")
        if not (table := table or _tool(files, "pyproject.toml", "towncrier")):
            seen = {
                p: m for p in files.find(_USUAL_FOLDERS) if (m := _FRAGMENT.fullmatch(basename(p)))
            }
            used = [found["type"] for found in seen.values()]
            known = any(re.search("|".join(GROUPS.values()), each) for each in used)
            types = (*used, *_TOWNCRIER_TYPES[:2])
            return cls(files, dirname(next(iter(seen))), types, "rst") if known else None
        sections = [section.get("path", "") for section in table.get("section", ())]
        section = "" if "" in sections or not sections else sections[0]
        package = join(table.get("package_dir", "."), table.get("package", ""))
        folder = table.get("directory")
        place = join(folder, section) if folder else join(package, section, "newsfragments")
        listed = (each.get("directory") or each["name"].lower() for each in table.get("type", ()))
        types = (*listed, *table.get("fragment", ())) or _TOWNCRIER_TYPES
        markup = "md" if table.get("filename", "").endswith(".md") else "rst"
        return cls(files, normpath(place), types, markup, table.get("orphan_prefix", "+"))

    def write(self, news: News) -> tuple[str, bytes] | None:
        # Some projects have one type for all that is neither breaking nor deprecated.
        wanted = [GROUPS[news.kind], *(["^change"] if news.kind in ("fix", "feature") else [])]
        named = (each for words in wanted for each in self.types if re.search(words, each))
        if (chosen := next(named, None)) is None:
            return None
        others = (_FRAGMENT.fullmatch(basename(path)) for path in _inside(self.files, self.place))
        endings = Counter(found["ending"] or "" for found in others if found)
        ending = endings.most_common(1)[0][0] if endings else f".{self.markup}"
        stem = f"{self.place}/{news.number or self.orphan + news.key[:8]}.{chosen}"
        if role_of(stem + ending, Layout()) != "docs":
            ending = f".{self.markup}"
        names = (f"{stem}{f'.{count}' * bool(count)}{ending}" for count in range(100))
        path = next((name for name in names if name not in self.files.entries), None)
        markup = ending[1:] if ending in (".md", ".rst") else self.markup
        return (path, _file(news.spelt(markup))) if path else None


@dataclass(frozen=True)
class Scriv:
    """Fragments that hold a category's heading and a list."""

    place: str
    markup: str
    categories: tuple[str, ...]
    underline: str

    @classmethod
    def find(cls, files: Files) -> Self | None:
        table = _ini(files, "setup.cfg") | _ini(files, "tox.ini")
        table |= _tool(files, "pyproject.toml", "scriv")
        place = normpath(table.get("fragment_directory", "changelog.d"))
        table |= _ini(files, f"{place}/scriv.ini")
        usual = files.find(r"CHANGELOG\.(?:rst|md)")
        if not table and not any("scriv-insert-here" in files.text(path) for path in usual):
            return None
        changelog = table.get("changelog") or table.get("output_file") or "".join(usual[:1])
        markup = table.get("format") or ("md" if changelog.endswith(".md") else "rst")
        categories = table.get("categories", "Added, Fixed")
        if isinstance(categories, str):
            categories = re.findall(r"[^,\s][^,\n]*", categories)
        return cls(place, markup, tuple(categories), table.get("rst_header_chars", "=-")[1])

    def write(self, news: News) -> tuple[str, bytes] | None:
        named = [each for each in self.categories if re.search(GROUPS[news.kind], each, re.I)]
        if not named and (self.categories or news.kind not in ("fix", "feature")):
            return None
        heading: list[str] = []
        for name in named[:1]:
            rule = self.underline * len(name)
            heading = [f"### {name}", ""] if self.markup == "md" else [name, rule, ""]
        text = news.spelt(self.markup) + (f" (#{news.number})" if news.number else "")
        path = f"{self.place}/{news.slug.replace('-', '_')}_{news.key[:8]}.{self.markup}"
        return path, _file(*heading, *wrapped(text, "- ", "  "))


@dataclass(frozen=True)
class Reno:
    """Notes in YAML."""

    place: str = "releasenotes/notes"

    @classmethod
    def find(cls, files: Files) -> Self | None:
        return cls() if files.find(r"releasenotes/notes/[^/]+") else None

    def write(self, news: News) -> tuple[str, bytes] | None:
        if (section := {"fix": "fixes", "feature": "features"}.get(news.kind)) is None:
            return None
        lines = wrapped(news.spelt("rst"), "    ", "    ")
        path = f"{self.place}/{news.slug}-{news.key}.yaml"
        return path, _file("---", f"{section}:", "  - |", *lines)


@dataclass(frozen=True)
class Changesets:
    """Notes that say which packages to release, and by what step."""

    files: Files
    place: str = ".changeset"

    @classmethod
    def find(cls, files: Files) -> Self | None:
        return cls(files) if ".changeset/config.json" in files.entries else None

    def write(self, news: News) -> tuple[str, bytes] | None:
        step = {"fix": "patch", "feature": "minor"}.get(news.kind)
        ignored = _json(self.files, ".changeset/config.json").get("ignore", ())
        names = sorted({name for path in news.paths if (name := self._package(path))} - {*ignored})
        if not step or not names:
            return None
        lines = [f"{json.dumps(name)}: {step}" for name in names]
        path = f"{self.place}/{news.slug}-{news.key[:8]}.md"
        return path, _file("---", *lines, "---", "", news.spelt("md"))

    def _package(self, path: str) -> str | None:
        """Name the released package that holds a file. A workspace's root is none."""
        for folder in PurePosixPath(path).parents:
            if "name" in (package := _json(self.files, str(folder / "package.json"))):
                workspace = self.files.text(str(folder / "pnpm-workspace.yaml"))
                is_root = "workspaces" in package or re.search("^packages:", workspace, re.M)
                released = "version" in package and not package.get("private") and not is_root
                return str(package["name"]) if released else None
        return None


def _file(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _inside(files: Files, folder: str) -> list[str]:
    return [path for path in files.entries if dirname(path) == folder]


def _tool(files: Files, path: str, name: str) -> dict[str, Any]:
    with suppress(ValueError):
        return dict(load_toml(files.text(path)).get("tool", {}).get(name, {}))
    return {}


def _ini(files: Files, path: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(files.text(path))
    return next((dict(parser[name]) for name in ("scriv", "tool.scriv") if name in parser), {})


def _json(files: Files, path: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(data := json.loads(files.text(path)), dict):
            return data
    return {}
