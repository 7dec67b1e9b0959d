"""One version of one file."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from patchwarden.host.text import to_text
from patchwarden.languages.base import Language
from patchwarden.languages.python import PYTHON
from patchwarden.languages.syntax import MAX_CODE_BYTES, Code, Definition, ParseLimit, Token
from patchwarden.languages.table import is_code, language_of, syntax_of
from patchwarden.verifier.reading.parse import parse
from patchwarden.verifier.reading.python import Module


class Sign(NamedTuple):
    """Something notable in code."""

    line: int
    what: str
    """Words for a finding."""
    detail: str = ""
    """Tells one such sign from another. It is never shown."""

    @property
    def key(self) -> tuple[str, str]:
        return self.what, self.detail


@dataclass(frozen=True)
class Source:
    path: str
    content: bytes

    @cached_property
    def language(self) -> Language | None:
        """The language of code that the rules can read. A stub never runs, and has none."""
        path = self.path.lower()
        is_known = is_code(path) and syntax_of(path) and not path.endswith(".pyi")
        return language_of(self.path) if is_known else None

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
        return self._parsed if isinstance(self._parsed, Module) else Module.empty()

    @property
    def tokens(self) -> list[Token]:
        """The tokens of code in other languages. There are none for anything else."""
        return self._parsed.tokens if isinstance(self._parsed, Code) else []

    @property
    def functions(self) -> list[Definition]:
        """The functions among `tokens`, where the language has a grammar."""
        return self._parsed.functions if isinstance(self._parsed, Code) else []

    @cached_property
    def _parsed(self) -> Module | Code | ParseLimit | None:
        if len(self.content) > MAX_CODE_BYTES:
            return None
        try:
            if self.language is PYTHON:
                return Module(tree) if (tree := parse(self.content)) else None
            syntax = syntax_of(self.path.lower())
            return syntax.read(self.text) if self.language and syntax else Code()
        except ParseLimit:
            return ParseLimit()  # Not the one that was raised, whose traceback holds the tree.
