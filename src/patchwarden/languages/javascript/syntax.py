"""The grammars of JavaScript, TypeScript and TSX."""

from patchwarden.languages.syntax import Grammar

_VALUE = "[(arrow_function) (function_expression) (generator_function)]"
_SHARED = f"""
(comment) @comment
[(string) (template_string)] @string
(template_substitution) @code
(regex) @regex
(function_declaration name: (_) @name) @function
(function_expression name: (_) @name) @function
(variable_declarator name: (identifier) @name value: {_VALUE}) @function
(pair key: (property_identifier) @name value: {_VALUE}) @function
(assignment_expression
  left: [(identifier) @name (member_expression property: (_) @name)] right: {_VALUE}) @function
"""
_PLAIN = f"{_SHARED} (field_definition property: (_) @name value: {_VALUE}) @function"
_TYPED = f"""{_SHARED} (public_field_definition name: (_) @name value: {_VALUE}) @function
(template_literal_type) @string
(template_type) @code
"""
_TYPESCRIPT = Grammar("tree_sitter_typescript:language_typescript", _TYPED)
_TSX = Grammar("tree_sitter_typescript:language_tsx", _TYPED)
# Flow's types, which JavaScript files may hold, are close to TypeScript's.
_JAVASCRIPT = Grammar("tree_sitter_javascript:language", _PLAIN, fallback=_TSX)

SYNTAX = {
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    ".tsx": _TSX,
}
