"""The languages without a grammar, of which only the comments and the strings are known.

Each grammar is native code that reads hostile text in the job that holds the write token, and some
crash on a few kilobytes of it. So a language gets its grammar when it gets a folder.
"""

import re
from dataclasses import dataclass, replace
from itertools import cycle

from patchwarden.languages.syntax import QUOTED, Code, tokens_of


@dataclass(frozen=True)
class _Patterns:
    """Whatever is left open must run to its natural end, which keeps the time linear."""

    comment: str
    string: str
    doubt: str | None = None

    def read(self, text: str) -> Code:
        parts = re.split(f"({self.comment})|({self.string})", text, flags=re.S)
        pieces = zip(cycle(("code", "comment", "string")), parts)
        return Code(tokens_of((kind, part) for kind, part in pieces if part))


# In doubt are the ways to write text over several lines.
_BRACES = _Patterns(
    r"//[^\n]*|/\*.*?(?:\*/|\Z)",
    r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\[^\n]{1,9}?)'""",
    doubt=r'"""|\b[rR]#*"|\\\r?\n',
)
_SCRIPT = _Patterns(
    r"(?<!\S)#[^\n]*", QUOTED, doubt=r"<<|[|>][+\-\d]*[ \t\r]*$|%[qQwWi]?[({\[]|^__END__"
)
_TOML = _Patterns(r"#[^\n]*", r'"""(?:\\.|(?!""").)*+(?:""")?|' + rf"'''.*?(?:'''|\Z)|{QUOTED}")
_SUFFIXES = {
    _BRACES: ".c .h .cc .cpp .hpp .cs .java .kt .scala .swift .rs .dart .css .scss",
    _SCRIPT: ".rb .sh .bash .yml .yaml",
    _TOML: ".toml",
    # These have too many such ways for any file to be beyond doubt.
    replace(_BRACES, doubt="^"): ".php",
    replace(_SCRIPT, doubt="^"): ".bats .pl .r .ex .exs .pyx",
}

SYNTAX = {suffix: syntax for syntax, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
