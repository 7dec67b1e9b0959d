"""Python's grammar, for what `ast` does not give: comments, and syntax newer than our own."""

from patchwarden.languages.syntax import Grammar

GRAMMAR = Grammar("tree_sitter_python:language", "(comment) @comment (string) @string")
SYNTAX = dict.fromkeys((".py", ".pyi", ".pyw"), GRAMMAR)
