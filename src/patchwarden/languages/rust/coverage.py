"""Where markers go in Rust. Every line keeps its number."""

from patchwarden.languages.markers import Markers
from patchwarden.languages.rust.syntax import GRAMMAR
from patchwarden.languages.syntax import Grammar

_QUERY = r"""
(block [(expression_statement) (let_declaration) (_expression)] @statement)
(else_clause (if_expression) @lone)
(match_arm value: (_) @lone)
(match_arm) @clause
(binary_expression operator: ["&&" "||"] right: (_) @expression)
(if_expression condition: (_) @condition consequence: (block "{" @true))
(if_expression condition: (_) @condition consequence: (block "}" @false.bare) !alternative)
(if_expression condition: (_) @condition alternative: (else_clause (block "{" @false)))
(if_expression condition: (_) @condition alternative: (else_clause (if_expression) @false.lone))
[(function_item) (closure_expression body: (block))] @function
[(line_comment) (block_comment) (attribute_item) (use_declaration) (struct_item) (enum_item)
 (type_item) (macro_definition) "else"] @skip
; The compiler runs these, and cannot write a file.
[(const_item) (static_item) (const_block) (type_arguments) (array_type)] @skip
((function_item (function_modifiers) @_kind) @skip (#match? @_kind "\\bconst\\b"))
(array_expression length: (_) @skip)
; A marker would take the statement's attribute.
(block (attribute_item) . [(expression_statement) (let_declaration) (_expression)] @skip)
(source_file [(inner_attribute_item) (shebang)] @preamble)
(source_file [(line_comment inner: (_)) (block_comment inner: (_))] @preamble)
"""
# A macro, since a function's path would differ in each module of the file.
_HEAD = " ".join(
    """#[allow(unused_macros)] macro_rules! $name { ($$slot:expr) => {{
    #[allow(unused_extern_crates, unused_qualifications)]
    fn mark() {
        extern crate std as s;
        static SEEN: s::sync::Once = s::sync::Once::new();
        SEEN.call_once(|| {
            let file = s::fs::OpenOptions::new().write(true).open("$marks");
            let _done = file.and_then(|f| s::os::unix::fs::FileExt::write_at(&f, b"1", $$slot));
        })
    }
    mark()
    }}}""".split()  # noqa: SIM905
)

COVERAGE = Markers(
    grammars={".rs": (Grammar(GRAMMAR, _QUERY),)},
    forms={
        "statement": ("$name!($slot); ", ""),
        **dict.fromkeys(("lone", "expression", "false.lone"), ("{ $name!($slot); ", " }")),
        **dict.fromkeys(("true", "false"), ("", " $name!($slot); ")),
        "false.bare": ("", " else { $name!($slot); }"),
    },
    head=_HEAD + " ",
)
