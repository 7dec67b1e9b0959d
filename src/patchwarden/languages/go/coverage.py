"""Where markers go in Go. Every line keeps its number."""

from patchwarden.languages.markers import Markers
from patchwarden.languages.syntax import Grammar

_QUERY = """
(statement_list (_) @statement)
(if_statement alternative: (if_statement) @lone)
(binary_expression operator: ["&&" "||"] right: (_) @expression)
(if_statement condition: (_) @condition consequence: (block "{" @true))
(if_statement condition: (_) @condition consequence: (block "}" @false.bare) !alternative)
(if_statement condition: (_) @condition alternative: (block "{" @false))
(if_statement condition: (_) @condition alternative: (if_statement) @false.lone)
[(function_declaration) (method_declaration) (func_literal)] @function
; A loop must keep its label. Any other statement is marked where a `goto` finds it.
(labeled_statement (label_name) (_) @statement (#not-match? @statement "^(for|switch|select)\\\\b"))
[(expression_case) (type_case) (communication_case) (default_case)] @clause
[(comment) (type_declaration) (const_declaration) (empty_statement) "else"] @skip
(var_declaration (var_spec !value)) @skip
(labeled_statement (label_name) @skip)
(package_clause) @preamble
"""
_HEAD = '; import (${name}atomic "sync/atomic"; ${name}syscall "syscall")'
# Atomic, for the race detector.
_TAIL = """
var ${name}seen [$count]${name}atomic.Bool

func $name(slot int) bool {
	if seen := &${name}seen[slot-$slot]; !seen.Load() && !seen.Swap(true) {
		if file, err := ${name}syscall.Open("$marks", ${name}syscall.O_WRONLY, 0); err == nil {
			${name}syscall.Pwrite(file, []byte{'1'}, int64(slot))
			${name}syscall.Close(file)
		}
	}
	return true
}
"""

COVERAGE = Markers(
    grammars={".go": (Grammar("tree_sitter_go:language", _QUERY),)},
    forms={
        "statement": ("$name($slot); ", ""),
        **dict.fromkeys(("lone", "false.lone"), ("{ $name($slot); ", " }")),
        # A comparison has no type, and so fits a named kind of bool too.
        "expression": ("($name($slot) == true && ", ")"),
        **dict.fromkeys(("true", "false"), ("", " $name($slot); ")),
        "false.bare": ("", " else { $name($slot) }"),
    },
    head=_HEAD,
    tail=_TAIL,
)
