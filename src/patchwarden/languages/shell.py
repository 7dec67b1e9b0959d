"""Reading the plain commands out of a shell script, without running it."""

import re

ShellWords = tuple[str, ...]
"""They keep their quotes, for `sh`."""

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")

_WORD = r"""(?:\$\([^)]*\)|`[^`]*`|\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s;&|<>()'"\\`])+"""
_TOKEN = re.compile(rf"(?P<aside>\d?[<>]+&?\s*{_WORD}|#.*|\\\n)|(?P<joint>&&|\|\||[;&|\n])|{_WORD}")


def simple_commands(script: str) -> list[ShellWords]:
    """Split a script, leaving out comments, redirections and whatever follows `|` or `||`."""
    commands: list[ShellWords] = [()]
    wanted = True
    for token in _TOKEN.finditer(script):
        if token["joint"]:
            wanted = not token["joint"].startswith("|")
            commands.append(())
        elif wanted and not token["aside"]:
            commands[-1] += (token[0],)
    return [words for words in commands if words]


def unquoted(word: str) -> str:
    """Drop the shell's quotes around a word."""
    return word.strip("'\"")
