"""Go's grammar."""

from patchwarden.languages.syntax import Grammar

_QUERY = """
; A build constraint is written as a comment, but decides whether the file is compiled.
((comment) @comment (#not-match? @comment "^//(go:build| ?[+]build)"))
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
(function_declaration name: (_) @name) @function
(var_spec name: (_) @name value: (expression_list . (func_literal))) @function
"""
_CGO = r'^\s*(import\s+)?"C"'  # Its code is written in comments.

SYNTAX = {".go": Grammar("tree_sitter_go:language", _QUERY, doubt=_CGO)}
