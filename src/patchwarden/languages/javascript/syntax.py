"""Reading JavaScript, TypeScript and TSX: their grammars, focused tests and imports."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from patchwarden.languages.syntax import Grammar, Sign, chains, text_at

if TYPE_CHECKING:
    from patchwarden.languages.source import SourceFile

_PLAIN = """
(comment) @comment
[(string) (template_string)] @string
(template_substitution) @code
(regex) @regex
"""
_TYPED = f"{_PLAIN} (template_literal_type) @string (template_type) @code"
_TYPESCRIPT = Grammar("tree_sitter_typescript:language_typescript", _TYPED)
_TSX = Grammar("tree_sitter_typescript:language_tsx", _TYPED)
# Flow's types, which JavaScript files may hold, are close to TypeScript's.
_JAVASCRIPT = Grammar("tree_sitter_javascript:language", _PLAIN, fallback=_TSX)

SYNTAX = {
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    ".tsx": _TSX,
}

_FOCUS = re.compile(r"(describe|context|suite|it|test|specify)(\.\w+)*\.only(\.\w+)*|fit|fdescribe")
_NODE_MODULES = (
    "assert async_hooks buffer child_process cluster console constants crypto dgram "
    "diagnostics_channel dns domain events fs http http2 https inspector module net os path "
    "perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty "
    "url util v8 vm worker_threads zlib"
)
_NODE_PACKAGE = re.compile(r"(@[\w.-]+/)?[a-z][\w.-]*(?=/|$)")


def focused_tests(source: "SourceFile") -> Iterator[Sign]:
    """Find `it.only` and its like."""
    tokens = source.tokens
    for name, start, end in chains(tokens):
        is_titled = text_at(tokens, end + 1).startswith(("'", '"', "`"))
        is_option = name == "only" and [text_at(tokens, end + i) for i in (0, 1)] == [":", "true"]
        # As in `test("title", { only: true })`.
        is_option = is_option and text_at(tokens, start - 5) in ("test", "it", "describe")
        if is_option or (_FOCUS.fullmatch(name) and (is_titled or "." in name)):
            yield Sign(tokens[start].line, "focus")


def imports(source: "SourceFile") -> Iterator[Sign]:
    """Find the packages that are imported or required, other than for their types."""
    tokens, types_only = source.tokens, False
    for index, token in enumerate(tokens):
        before = [each.text for each in tokens[max(index - 2, 0) : index]]
        if before[-1:] in (["import"], ["export"]):
            types_only = token.text == "type"
        asks = before in (["require", "("], ["import", "("]) or (
            before[-1:] in (["from"], ["import"]) and not types_only
        )
        found = asks and token.kind == "string" and _NODE_PACKAGE.match(token.text[1:-1])
        if found and found[0] not in _NODE_MODULES.split():
            yield Sign(token.line, found[0])


def declares(manifests: Sequence["SourceFile"], name: str) -> bool:
    """Say whether a package is the project itself, or is installed with it."""
    keys = (manifests[0].settings if manifests else None) or {}
    # An application is bundled, and no one installs it without its tools.
    tables = ["dependencies", "peerDependencies", "optionalDependencies"]
    tables += ["devDependencies"] if keys.get("private") == "true" else []
    names = {key.partition(".")[2] for key in keys if key.partition(".")[0] in tables}
    return name.replace(".", "/") in {*names, keys.get("name", "").strip('"').replace(".", "/")}
