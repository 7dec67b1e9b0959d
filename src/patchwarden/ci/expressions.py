"""GitHub's `${{ }}` expressions, as far as a commit alone decides them."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

UNKNOWN = "$UNKNOWN"
"""Stands for a secret, an event's data or a step's output. It reads as a variable to a shell."""

Context = Mapping[str, Any]
"""A name that it lacks is unknown, but for one in `matrix` or `inputs`, which is empty."""

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.S)
_TOKEN = re.compile(r"'(?:[^']|'')*'|\d+(?:\.\d+)?|[A-Za-z_][\w-]*|&&|\|\||[=!<>]=|\S")
_COMPLETE = ("matrix", "inputs")
_LITERALS = {"true": "true", "false": "false", "null": ""}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "contains": lambda whole, part: (
        part in whole if isinstance(whole, list) else part.lower() in whole.lower()
    ),
    "startswith": lambda whole, part: whole.lower().startswith(part.lower()),
    "endswith": lambda whole, part: whole.lower().endswith(part.lower()),
    "format": lambda text, *values: re.sub(r"\{(\d)\}", lambda n: values[int(n[1])], text),
    "fromjson": lambda text: json.loads(text, parse_int=str, parse_float=str),
    "join": lambda values, joint=",": joint.join(values) if isinstance(values, list) else values,
    "success": lambda: True,
    "always": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
}


def filled(text: object, context: Context) -> str:
    """Return a scalar with each expression replaced by its value, or by `UNKNOWN`."""

    def value(found: re.Match[str]) -> str:
        result = _evaluate(found[1], context)
        return result if isinstance(result, str) else UNKNOWN

    return _EXPRESSION.sub(value, text) if isinstance(text, str) else UNKNOWN


def structure(value: object, context: Context) -> Any:
    """Return a value as it is, or the list or mapping that a lone expression gives."""
    found = _EXPRESSION.fullmatch(value.strip()) if isinstance(value, str) else None
    return _evaluate(found[1], context) if found else value


def holds(condition: object, context: Context) -> bool | None:
    """Judge an `if`. None means that the commit alone does not decide it."""
    if not isinstance(condition, str):
        return None
    found = _EXPRESSION.fullmatch(condition.strip())
    return _truth(_evaluate(found[1] if found else condition, context))


def _evaluate(expression: str, context: Context) -> Any:
    parser = _Parser(_TOKEN.findall(expression)[::-1], context)
    try:
        value = parser.either()
    except (IndexError, TypeError, ValueError, AttributeError, RecursionError):
        return UNKNOWN
    return UNKNOWN if parser.tokens else value


def _is_unknown(value: object) -> bool:
    return isinstance(value, str) and UNKNOWN in value


def _truth(value: object) -> bool | None:
    """Every scalar was read as text, so `false` and `'false'` are one."""
    return None if _is_unknown(value) else value not in ("", "false", "0")


def _scalar(value: object) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


class _Parser:
    """Evaluates as it descends. The next token is the last of `tokens`."""

    def __init__(self, tokens: list[str], context: Context) -> None:
        self.tokens = tokens
        self._context = context

    def either(self) -> Any:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = other if _truth(value) is False else value
        return value

    def _both(self) -> Any:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            if _truth(value) or (_truth(value) is None and _truth(other) is False):
                value = other
        return value

    def _comparison(self) -> Any:
        value = self._operand()
        while operator := self._take("==", "!=", "<", ">", "<=", ">="):
            other = self._operand()
            known = all(isinstance(v, str) and not _is_unknown(v) for v in (value, other))
            if known and operator in ("==", "!="):
                value = _scalar((value.lower() == other.lower()) == (operator == "=="))
            else:
                value = UNKNOWN
        return value

    def _operand(self) -> Any:
        if self._take("!"):
            truth = _truth(self._operand())
            return UNKNOWN if truth is None else _scalar(not truth)
        name = self.tokens.pop()
        value = self._first(name)
        while step := self._take(".", "["):
            key = self.tokens.pop() if step == "." else self._until("]")
            if isinstance(value, Mapping):
                value = value.get(key, "" if name in _COMPLETE else UNKNOWN)
            elif value != "":
                value = UNKNOWN
        return value

    def _first(self, token: str) -> Any:
        if token == "(":
            return self._until(")")
        if token[0] == "'":
            return token[1:-1].replace("''", "'")
        if token[0].isdigit() or token in _LITERALS:
            return _LITERALS.get(token, token)
        if not self._take("("):
            return self._context.get(token, UNKNOWN)
        arguments = []
        while not self._take(")"):
            arguments.append(self.either())
            self._take(",")
        function = _FUNCTIONS.get(token.lower())
        known = not any(map(_is_unknown, arguments))
        return _scalar(function(*arguments)) if function and known else UNKNOWN

    def _until(self, end: str) -> Any:
        value = self.either()
        if not self._take(end):
            raise ValueError(end)
        return value

    def _take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else ""
