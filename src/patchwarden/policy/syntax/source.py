"""One version of one file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from patchwarden.host.text import to_text
from patchwarden.host.tokens import Language, Token, tokenize
from patchwarden.policy.syntax.parse import parse
from patchwarden.policy.syntax.python import Module

MAX_CODE_BYTES = 1024 * 1024
"""Larger code is not analysed, which keeps time and memory bounded."""

_SUFFIXES: dict[Language, str] = {
    "python": ".py .pyw",
    "javascript": ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
    "go": ".go",
    "braces": ".c .h .cc .cpp .hpp .cs .java .kt .scala .swift .rs .php .dart",
    "script": ".rb .sh .bash .bats .pl .r .ex .exs .pyx",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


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
        return _LANGUAGES.get(PurePosixPath(self.path).suffix.lower())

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
        if self.language == "python":
            return self._parsed is not None
        return len(self.content) <= MAX_CODE_BYTES

    @cached_property
    def module(self) -> Module:
        """The syntax of Python code. It is empty for anything else."""
        return self._parsed or Module.empty()

    @cached_property
    def tokens(self) -> list[Token]:
        """The tokens of code in other languages. There are none for anything else."""
        if self.language in (None, "python") or not self.is_readable:
            return []
        return tokenize(self.text, self.language)

    @cached_property
    def _parsed(self) -> Module | None:
        if self.language != "python" or len(self.content) > MAX_CODE_BYTES:
            return None
        tree = parse(self.content)
        return Module(tree) if tree else None
