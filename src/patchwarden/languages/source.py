"""One version of one file, read for its meaning: as code, or as settings."""

import ast
import configparser
import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from patchwarden.host.path_rules import matches
from patchwarden.host.text import to_text
from patchwarden.languages.base import FileKind, Language
from patchwarden.languages.constructs import Construct, from_matches, from_tokens
from patchwarden.languages.program import Program
from patchwarden.languages.python import PYTHON
from patchwarden.languages.python.syntax import parse
from patchwarden.languages.python.tree import Module, shape
from patchwarden.languages.syntax import MAX_CODE_BYTES, Code, Grammar, ParseLimit, Token
from patchwarden.languages.table import is_code, language_of, syntax_of

_MAX_DEPTH = 6
_MAX_LINE = 4000


@dataclass(frozen=True)
class SourceFile:
    """A file's content, parsed on first use and never run."""

    path: str
    content: bytes
    excerpt: str | None = None
    """Is read in place of the whole text, for `program` and `tokens`."""

    @cached_property
    def language(self) -> Language | None:
        """The language of code that the rules can read. A stub never runs, and has none."""
        path = self.path.lower()
        language = language_of(path)
        is_stub = matches(language.patterns(FileKind.TYPE_HINTS), path.rpartition("/")[2])
        return language if is_code(path) and syntax_of(path) and not is_stub else None

    @cached_property
    def text(self) -> str:
        """The content without its byte-order mark. Bytes of a legacy encoding are replaced."""
        return to_text(self.content, errors="replace")

    @cached_property
    def lines(self) -> list[str]:
        """Lines as Git counts them, without their ends."""
        lines = self.text.replace("\r\n", "\n").split("\n")
        return lines if lines[-1] else lines[:-1]

    @property
    def is_readable(self) -> bool:
        """Say whether `module` or `tokens` stands for the whole of this code."""
        return isinstance(self._parsed, Module | Code)

    @property
    def is_too_slow(self) -> bool:
        """Say whether parsing it ran out of time."""
        return isinstance(self._parsed, ParseLimit)

    @cached_property
    def module(self) -> Module:
        """The syntax of Python code. It is empty for anything else."""
        return self._parsed if isinstance(self._parsed, Module) else Module(ast.Module([], []))

    @property
    def tokens(self) -> list[Token]:
        """The tokens of code in other languages. There are none for anything else."""
        return self._parsed.tokens if isinstance(self._parsed, Code) else []

    @property
    def program(self) -> Program:
        """Its code in the form that all languages share, if it is code. Raises `ParseLimit`."""
        if not self._program:
            raise ParseLimit
        return self._program

    @property
    def code(self) -> str:
        """The text that `program` stands for."""
        return self.text if self.excerpt is None else self.excerpt

    @property
    def meaning(self) -> tuple[str, ...]:
        """Its code without comments and layout, to compare with another version's."""
        return shape(self.module.tree), *(token.value for token in self.tokens)

    @cached_property
    def settings(self) -> dict[str, str] | None:
        """Each value of a JSON, TOML or INI file, as JSON, by its dotted key; None if invalid."""
        try:
            return dict(_flat("", _load(self), 0))
        except (ValueError, RecursionError, configparser.Error):
            return None

    @cached_property
    def _program(self) -> Program | None:
        try:
            return Program(language_of(self.path).vocabulary, self._constructs())
        except ParseLimit:
            return None

    def _constructs(self) -> list[Construct]:
        words, grammar = language_of(self.path).vocabulary, syntax_of(self.path.lower())
        if not (self.language and self.content) or len(self.content) > MAX_CODE_BYTES:
            return []
        if not (words.query and isinstance(grammar, Grammar)):
            return from_tokens(self.tokens)
        content = self.code.encode(errors="replace")
        asking = replace(grammar, query=f"{words.query} (ERROR) @error")
        found = from_matches(content, asking.parse(words.prepare(content))[1])
        # What the grammar cannot place is still seen, by its tokens.
        errors = (each for each in found if "error" in each.kinds and not any(each.around("error")))
        lines = {line for each in errors for line in each.lines}
        tokens = (self.tokens or grammar.read(self.code).tokens) if lines else []
        return [*found, *from_tokens([token for token in tokens if token.line in lines])]

    @cached_property
    def _parsed(self) -> Module | Code | ParseLimit | None:
        if len(self.content) > MAX_CODE_BYTES:
            return None
        try:
            if self.language is PYTHON:
                return Module(tree) if (tree := parse(self.content)) else None
            syntax = syntax_of(self.path.lower())
            return syntax.read(self.code) if self.language and syntax else Code()
        except ParseLimit:
            return ParseLimit()  # Not the one that was raised, whose traceback holds the tree.


def changed_keys(old: SourceFile, new: SourceFile) -> list[str] | None:
    """Return the dotted keys whose values differ, or None if either version cannot be read."""
    before, after = old.settings, new.settings
    if before is None or after is None:
        return None
    return sorted(key for key in {*before, *after} if before.get(key) != after.get(key))


def same_meaning(old: SourceFile, new: SourceFile) -> bool:
    """Say whether two versions of code or settings differ only in comments and layout."""
    if not (old.content and new.content and old.is_readable and new.is_readable):
        return False
    return old.meaning == new.meaning if new.language else changed_keys(old, new) == []


def _load(source: SourceFile) -> object:
    name = source.path.lower()
    if not source.content:
        return {}
    if len(source.content) > MAX_CODE_BYTES:
        raise ValueError("too large")
    if name.endswith(".json"):
        return json.loads(source.text)
    # Both other parsers take quadratic time over one long line.
    if any(len(line) > _MAX_LINE for line in source.lines):
        raise ValueError("a line is too long")
    if name.endswith(".toml"):
        return tomllib.loads(source.text)
    # [DEFAULT] is read as a section like any other, so that a change to it is seen.
    parser = configparser.ConfigParser(interpolation=None, default_section="\0")
    parser.read_string(source.text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _flat(key: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and depth < _MAX_DEPTH and (value or not key):
        for name, inner in value.items():
            # A dot inside a name must not make it pass for a nested key.
            step = name.replace(".", "/")
            yield from _flat(f"{key}.{step}" if key else step, inner, depth + 1)
    else:
        yield key, json.dumps(value, sort_keys=True, default=str)
