(function_item name: (_) @name) @definition
(mod_item name: (_) @name body: (_)) @suite
(attribute_item) @attribute
((attribute_item) @kind . (attribute_item)* . (function_item) @marked (#match? @kind "test\\b"))
(call_expression arguments: (_) @arguments) @call
(macro_invocation (token_tree) @arguments) @call
(macro_invocation macro: (_) @macro (#match? @macro "^(panic|unreachable)$")) @check
; These fail a test too, but may be no more than its set-up.
(call_expression function: (field_expression field: (_) @method)
  (#match? @method "^unwrap(_err)?$")) @handed
(try_expression) @handed
[(string_literal) (raw_string_literal) (char_literal) (integer_literal) (float_literal)
 (boolean_literal)] @literal
[(line_comment) (block_comment)] @comment
(const_item name: (_) @variable value: (_) @table)
(static_item name: (_) @variable value: (_) @table)

[(function_item) (closure_expression)] @function
[(for_expression) (while_expression) (loop_expression)] @loop
(expression_statement [(continue_expression) (break_expression)]) @jump
((expression_statement (return_expression)) @return
  (#match? @return "^return( Ok[(][(][)][)])?;?$"))

(if_expression condition: (_) @never consequence: (_) @muted
  (#match? @never "^false( &&|$)|&& false$|^cfg![(]any[(][)][)]$"))
((macro_invocation) @muted (#match? @muted "^assert![(]true[,)]"))
((let_declaration) @muted (#match? @muted "^let _ = (\\w+::)*catch_unwind[(]"))

; Almost any result passes these.
((macro_invocation) @weak
  (#match? @weak "^assert![(]([^!].*[.]is_(ok|some)|!.*[.]is_empty)[(][)](, \".*)?[)]$"))
((let_declaration value: (call_expression function: (field_expression field: (_) @method)) @weak)
  (#any-of? @method "unwrap" "expect"))
((expression_statement (call_expression function: (field_expression field: (_) @method)) @weak)
  (#any-of? @method "unwrap" "expect"))
(try_expression) @weak
