(function_declaration name: (_) @name) @definition
(method_declaration name: (_) @name) @definition
(call_expression arguments: (_) @arguments) @call
(call_expression function: (_) @callee arguments: (argument_list (_))
  (#match? @callee "^([a-z]\\w?[.](Error|Fatal)f?|panic)$")) @check
; Whatever is handed the test can fail it.
(call_expression arguments: (argument_list (identifier) @test) (#any-of? @test "t" "tb")) @check
[(interpreted_string_literal) (raw_string_literal) (rune_literal) (int_literal) (float_literal)
 (true) (false)] @literal
(comment) @comment

[(function_declaration) (method_declaration) (func_literal)] @scope
[(continue_statement) (break_statement)] @exit
((return_statement) @exit (#eq? @exit "return"))

(if_statement condition: (_) @never consequence: (_) @muted
  (#match? @never "^false( &&|$)|&& false$"))
((expression_statement) @muted (#match? @muted "^\\w+[.]True[(]t, true[)]"))
