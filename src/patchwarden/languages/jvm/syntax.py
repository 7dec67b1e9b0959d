"""Reading Java. Its grammar is tables alone, with no scanner written by hand that could crash."""

from patchwarden.languages.syntax import Grammar

GRAMMAR = "tree_sitter_java:language"

_QUERY = r"""
; The compiler reads \u000a as the end of a line, so such a comment may hold code.
([(line_comment) (block_comment)] @comment (#not-match? @comment "\\\\u+00(0[aAdD]|2[aAfF])"))
[(string_literal) (character_literal)] @string
"""

SYNTAX = {".java": Grammar(GRAMMAR, _QUERY, doubt=r"\\u+00(0[aAdD]|2[2aAfF]|5[cC])")}
