"""The table of languages, and the questions that are put to all of them."""

import posixpath
import re
from collections.abc import Iterable

from patchwarden.host.path_rules import matches
from patchwarden.host.text import to_text
from patchwarden.languages.base import FileKind, Language, RunnerTerms
from patchwarden.languages.edit import Edit
from patchwarden.languages.generic import generic
from patchwarden.languages.go import GO
from patchwarden.languages.javascript import JAVASCRIPT
from patchwarden.languages.jvm import JVM
from patchwarden.languages.python import PYTHON
from patchwarden.languages.rust import RUST
from patchwarden.languages.syntax import MAX_CODE_BYTES, ParseLimit, Sign, Syntax

_DETECTED = (PYTHON, GO, RUST, JVM, JAVASCRIPT)

LANGUAGES: tuple[Language, ...] = (generic(_DETECTED), *_DETECTED)
"""Where a folder holds more than one, the first is used. The generic one must lead."""


def language_of(path: str) -> Language:
    """Return the language that a file's suffix tells, or else the generic one."""
    suffix = posixpath.splitext(path)[1].lower()
    return next((each for each in LANGUAGES if suffix in each.suffixes), LANGUAGES[0])


def language_named(name: str) -> Language:
    """Return the language of a recipe's ecosystem."""
    return next(each for each in LANGUAGES if each.name == name)


def is_code(path: str) -> bool:
    """Say whether some language knows the file's suffix."""
    return path.lower().endswith(language_of(path).suffixes)


def syntax_of(path: str) -> Syntax | None:
    """Return how a file is read, if any language knows."""
    suffix = posixpath.splitext(path)[1]
    return next((each.syntax[suffix] for each in LANGUAGES if suffix in each.syntax), None)


def patterns(kind: FileKind) -> tuple[str, ...]:
    """Return the patterns of all languages, since a repository may mix them."""
    return tuple(pattern for language in LANGUAGES for pattern in language.patterns(kind))


def is_kind(kind: FileKind, path: str) -> bool:
    """Say whether any language takes a path for this kind of file, whatever its case."""
    return matches(patterns(kind), path.lower())


def runners() -> list[RunnerTerms]:
    """Return the terms of all languages, since `environment.command` may start any runner."""
    return [language.runners for language in LANGUAGES]


def any_of(regexes: Iterable[str]) -> str:
    """Join the languages' regexes for one term. One that is left empty matches nothing."""
    return "|".join(filter(None, regexes))


def edit_of(path: str, before: bytes, after: bytes) -> Edit:
    """Have a file's language read two versions of it."""
    return language_of(path).edit(path, before, after, syntax_of(path))


def syntax_error(path: str, content: bytes) -> Sign | None:
    """Return a file's first certain syntax error, or raise `ParseLimit`."""
    if len(content) > MAX_CODE_BYTES:
        raise ParseLimit
    text = re.sub(r"\r\n?", "\n", to_text(content, errors="replace"))
    return language_of(path).syntax_error(syntax_of(path), text)


def missing_name(message: str) -> str:
    """Return the name that an error says does not exist, if it says so."""
    errors = (each.missing_name for each in runners() if each.missing_name)
    found = next(filter(None, (re.search(error, message) for error in errors)), None)
    return found[1] if found and not message.startswith(("assert", "Assertion")) else ""
