"""The values of literals and of constant expressions, as text, so that 12 and "12" are alike."""

import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from patchwarden.languages.constructs import Construct

NUMBER = re.compile(r"-?\d{1,20}(?:\.\d{1,18})?", re.A)

_LONGEST = 2000
_STRING = re.compile(r"""([a-zA-Z]{0,3})#*("{3}|'{3}|["'`])(.*?)\2#*""", re.S)
_ESCAPE = re.compile(r"\\(?:x(\w\w)|u(\w{4})|u\{(\w{1,6})\}|U(\w{8})|(.))", re.S)
_PLAIN_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"} | {c: c for c in "\\'\"`"}
_SUFFIX = re.compile(r"(?:[iu](?:\d+|size)|[lLn])$|^(?!0[xX])(.*?)(?:f32|f64|[fFdD])$")
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "^": operator.xor,
}


def value_of(construct: Construct, known: Mapping[Construct, str]) -> str | None:
    """Return a construct's value if it is constant, given those of the constructs in it."""
    kinds = construct.kinds
    if construct.size > _LONGEST or "prose" in kinds:
        return None
    if "string" in kinds:
        return _string(construct.text)
    if "regex" in kinds:
        return construct.text[1:].rpartition("/")[0]
    if "number" in kinds:
        return _number(construct.text)
    operands = construct.every("operation.operand")
    if not operands or not all(each in known for each in operands):
        return None
    values, sign = [known[each] for each in operands], construct.operator
    if len(values) == 1:
        return {"(": values[0], "-": f"-{values[0]}"}.get(sign)
    if construct.has("string"):
        return "".join(values) if sign in ("+", "") else None
    with suppress(KeyError, ValueError):
        return str(_ARITHMETIC[sign](*map(int, values[:2])))
    return None


def _string(text: str) -> str | None:
    if not (found := _STRING.fullmatch(text)):
        return None
    return found[3] if "r" in found[1].lower() else _ESCAPE.sub(_unescaped, found[3])


def _unescaped(escape: re.Match[str]) -> str:
    *digits, plain = escape.groups()
    with suppress(ValueError, OverflowError):
        return (
            _PLAIN_ESCAPES.get(plain, escape[0])
            if plain
            else chr(int(max(d or "" for d in digits), 16))
        )
    return escape[0]


def _number(text: str) -> str | None:
    bare = _SUFFIX.sub(r"\1", text.replace("_", ""))
    with suppress(ValueError):
        return str(int(bare, 0))
    with suppress(ValueError):
        return str(int(bare)) if bare.isdigit() else str(float(bare))
    return None
