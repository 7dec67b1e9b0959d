"""A branch on the test's own input passes the test and leaves the bug."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from patchwarden.languages.python import PYTHON
from patchwarden.languages.python.tree import Module, is_prose, strings_in
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign, Token, text_at
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule

_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?", re.A)
_WORD = re.compile(r"[A-Za-z_]+([-/][A-Za-z_]+)*")
_TRIVIAL = ("", "0", "1", "-1", "2", "0.0", "1.0")
_MAGIC_DIGITS = 4
_YEAR = re.compile(r"(1[5-9]|20)\d\d")
_MATCHERS = ("startswith", "endswith", "match", "fullmatch", "search", "__eq__", "eq", "isclose")
_BEFORE = ("==", "===", "!=", "!==", "case")
_TOKEN_MATCHERS = ("startsWith", "endsWith", "equals", "Equal", "EqualFold", "HasPrefix", "is")
_MAX_LENGTH = 200


class _Branch(NamedTuple):
    """Values are given as text, so that 12 and "12" are alike."""

    line: int
    value: str
    """What is compared with, or looked up."""
    results: frozenset[str]
    """The literals that it leads to."""
    is_lookup: bool = False
    is_named: bool = False
    """The value is held by a constant with a name."""


@rule(
    "warning", remedy="Fix the general case, and test it with inputs other than the reported one."
)
def special_case(patch: Patch) -> Iterator[Hit]:
    """New code branches on, or returns, the very value that a new test uses."""
    tested = _tested_values(patch)
    for file in patch.code("source"):
        # A value that the file already spoke of is part of its vocabulary.
        known = {value for _, value in _literals(file.old)}
        for _, sign in added([file], partial(_signs, tested, known)):
            yield Hit(f"The code {sign.what}.", file.path, sign.line)


def _tested_values(patch: Patch) -> set[str]:
    """Return the values that the patch adds to tests, and the numbers inside them."""
    values: set[str] = set()
    for file in patch.files:
        if file.new.language and (part := file.parts.get("test")):
            before, after = (Counter(v for _, v in _literals(s)) for s in (part.old, part.new))
            values.update(after - before)
        elif file.change.role == "test" or file.new.language is PYTHON:
            lines = (line for _, line in file.added_lines())
            data = (line for line in lines if file.change.role == "test" or ">>>" in line)
            values.update(field.strip() for line in data for field in re.split(r"[;,\t\"']", line))
    numbers = {number for value in values for number in _NUMBER.findall(value)}
    parts = {part for number in numbers for part in number.split(".")}
    joined = {number.replace(".", "") for number in numbers}
    return values | {form for n in numbers | parts | joined for form in (n, n.lstrip("-"))}


def _signs(tested: set[str], known: set[str], source: SourceFile) -> Iterator[Sign]:
    for branch in _branches(source):
        value = _unescaped(branch.value)
        if value in tested and _is_telling(branch, value, tested, known):
            yield Sign(branch.line, "treats the very value that a new test uses apart", value)
        elif _is_magic(value) and not (branch.is_named or branch.is_lookup or value in known):
            yield Sign(branch.line, "treats one arbitrary number apart from all others", value)
    # The branch may lie in another file, or be a loop over a table.
    seen = known | {branch.value for branch in _branches(source)}
    for line, value in _texts(source):
        if value in tested and value not in seen and _is_magic(value):
            yield Sign(line, "holds, as a constant, the very text that a new test uses", value)
    for line, value in _returned(source):
        if value in tested and value not in known and _is_arbitrary(value, digits=4):
            yield Sign(
                line, "returns, as a constant, the very value that a new test expects", value
            )


def _unescaped(value: str) -> str:
    """Read a regular expression that matches one text as that text."""
    return re.sub(r"\\(\W)", r"\1", value.removeprefix("^").removesuffix("$")) or value


def _is_telling(branch: _Branch, value: str, tested: set[str], known: set[str]) -> bool:
    if value in _TRIVIAL:
        return False
    answers = {result for result in branch.results & tested if result not in (*_TRIVIAL, value)}
    if answers - known and (len(value) > 1 or value.isdigit()):
        return True
    if value in known:
        return False
    if _NUMBER.fullmatch(value):
        return _is_arbitrary(value, digits=4 if branch.is_lookup else 2)
    if branch.is_lookup:
        return len(value) >= 4 and bool(re.search(r"\d\W|\W\d| ", value.strip()))
    # A plain word is a name or an option, unless it is answered with a constant.
    if _WORD.fullmatch(value) and not branch.results - {*_TRIVIAL, *known}:
        return False
    return len(value) >= 3 and any(character.isalnum() for character in value)


def _is_magic(value: str) -> bool:
    return _is_arbitrary(value, digits=_MAGIC_DIGITS) and not _YEAR.fullmatch(value)


def _is_arbitrary(value: str, digits: int) -> bool:
    """Say whether this is a number of some length, and neither round nor at a binary limit."""
    if not _NUMBER.fullmatch(value):
        return False
    figures = value.lstrip("-").replace(".", "").strip("0")
    size = int(figures or 0)
    is_limit = "." not in value and size > 99 and (size.bit_count() == 1 or not size & (size + 1))
    return len(figures) >= digits and set(figures) != {"9"} and not is_limit


def _literals(source: SourceFile) -> Iterator[tuple[int, str]]:
    """Yield each string and number with its line. Docstrings are not values."""
    module = source.module
    for node in module.nodes[1:]:
        parent = module.parents[node]
        is_whole = not (is_prose(parent) or isinstance(parent, ast.UnaryOp))
        if isinstance(node, ast.expr) and is_whole and (value := _value(node)) is not None:
            yield node.lineno, value
    for index, token in enumerate(source.tokens):
        if (value := _token_value(source.tokens, index)) is not None:
            yield token.line, value


def _texts(source: SourceFile) -> Iterator[tuple[int, str]]:
    """Yield the strings that Python code assigns, on their own or in a table."""
    for node in source.module.nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            strings = set(strings_in(node.value))
            yield from ((node.lineno, value) for value in _values(node.value) if value in strings)


def _branches(source: SourceFile) -> Iterator[_Branch]:
    yield from _python_branches(source.module)
    yield from _token_branches(source.tokens)


def _returned(source: SourceFile) -> Iterator[tuple[int, str]]:
    """Yield the literals that are returned or assigned as they stand."""
    for node in source.module.nodes:
        if isinstance(node, ast.Return | ast.IfExp):
            yield from ((node.lineno, value) for value in _results(node))
    tokens = source.tokens
    for index, token in enumerate(tokens):
        start = index - 1 - (text_at(tokens, index - 1) == "-")
        value = _token_value(tokens, index)
        if value is not None and text_at(tokens, start) in ("return", "?"):
            yield token.line, value


def _value(node: ast.AST | None) -> str | None:
    match node:
        case ast.Constant(bool()):
            return None
        case ast.Constant(int(number)):
            return str(number) if number.bit_length() < _MAX_LENGTH else None
        case ast.Constant(bytes(raw)):
            return raw.decode(errors="replace")
        case ast.Constant(str() | float() as value):
            return str(value)
        case ast.UnaryOp(ast.USub(), operand) if (inner := _value(operand)) is not None:
            return f"-{inner}"
        case ast.BinOp(left, ast.Add(), ast.Constant(str(tail))) if head := _value(left):
            return head + tail
    return None


def _values(node: ast.AST | None) -> list[str]:
    """Return a literal, or those in a collection or a call such as `Decimal("1.5")`."""
    match node:
        case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
            return [value for part in parts for value in _values(part)]
        case ast.Call(ast.Name(name), [part]) if name[0].isupper() or name.endswith("set"):
            return _values(part)
    value = _value(node)
    return [] if value is None else [value]


def _results(node: ast.AST) -> list[str]:
    match node:
        case ast.Return(value) | ast.Assign(_, value) | ast.AugAssign(_, _, value):
            return _values(value)
        case ast.IfExp(_, body, orelse):
            return _values(body) + _values(orelse)
        case ast.If(body=block) | ast.match_case(body=block):
            simple = (statement for statement in block[:5] if not isinstance(statement, ast.If))
            return [value for statement in simple for value in _results(statement)]
    return []


def _python_branches(module: Module) -> Iterator[_Branch]:
    constants = {
        node.targets[0].id: _values(node.value)[:_MAX_LENGTH]
        for node in module.nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    results: dict[ast.AST | None, frozenset[str]] = {None: frozenset()}
    for node in module.nodes:
        if isinstance(node, ast.Dict):
            for key, entry in zip(node.keys, node.values, strict=True):
                for value in _values(key):
                    yield _Branch(
                        entry.lineno, value, frozenset(_values(entry)[:9]), is_lookup=True
                    )
        for operand, is_lookup in _compared(node):
            ups = module.ancestors(node)
            up = next((u for u in ups if isinstance(u, ast.If | ast.IfExp | ast.match_case)), None)
            if up and up not in results:
                results[up] = frozenset(_results(up))
            named = constants.pop(operand.id, []) if isinstance(operand, ast.Name) else []
            for value in named or _values(operand):
                yield _Branch(operand.lineno, value, results[up], is_lookup, bool(named))


def _compared(node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Yield what a node matches a value against, and whether that is only a key or a part."""
    match node:
        case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
            yield from ((left, True), (right, False))
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot(), *_], others):
            yield from ((operand, False) for operand in (left, *others))
        case ast.MatchValue(value):
            yield value, False
        case ast.Call(ast.Attribute(_, name), arguments) if name in _MATCHERS:
            yield from ((argument, False) for argument in arguments[:2])
        case ast.Call(ast.Attribute(_, "replace"), [argument, *_]):
            yield argument, True


def _token_value(tokens: list[Token], index: int) -> str | None:
    token = tokens[index]
    if token.kind in ("string", "regex"):
        return token.text[1:-1]
    if token.kind != "number":
        return None
    is_negative = text_at(tokens, index - 1) == "-" and not text_at(tokens, index - 2).isdigit()
    return "-" * is_negative + token.text.replace("_", "")


def _token_branches(tokens: list[Token]) -> Iterator[_Branch]:
    constants: dict[str, str] = {}
    for index, token in enumerate(tokens):
        start = index - 1 - (text_at(tokens, index - 1) == "-")
        before, after = text_at(tokens, start), text_at(tokens, index + 1)
        value = _token_value(tokens, index)
        if value is not None and before in ("=", ":="):
            constants[text_at(tokens, start - 1)] = value
        value = constants.get(token.text) if value is None else value
        if value is None:
            continue
        near = range(index + 1, min(index + 8, len(tokens)))
        results = frozenset(filter(None, (_token_value(tokens, later) for later in near)))
        callers = {text_at(tokens, start - 1), text_at(tokens, start - 3)}
        is_matched = callers.intersection(_TOKEN_MATCHERS) or token.kind == "regex"
        if before in _BEFORE or after in _BEFORE[:-1] or is_matched:
            yield _Branch(token.line, value, results, is_named=token.kind == "name")
        elif token.kind != "name" and before in ("{", ",", "[") and after in (":", ",", "]"):
            yield _Branch(token.line, value, results, is_lookup=True, is_named=True)
