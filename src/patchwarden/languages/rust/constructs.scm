[(identifier) (field_identifier) (self)] @word
[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string
[(integer_literal) (float_literal)] @number
(attribute_item) @prose
(field_expression value: (_) @member.owner field: (_) @member.field) @member
(scoped_identifier path: (_) @member.owner name: (_) @member.field) @member
(index_expression . (_) @index.owner . (_) @index.key) @index
(call_expression function: [(generic_function function: (_) @call.callee)
  (identifier) @call.callee (scoped_identifier) @call.callee (field_expression) @call.callee]) @call
(call_expression arguments: (arguments (_) @call.argument)) @call
(macro_invocation macro: (_) @call.callee) @call
(macro_invocation (token_tree) @call.argument @table) @call
(binary_expression left: (_) @operation.operand right: (_) @operation.operand) @operation
(unary_expression (_) @operation.operand) @operation
(negative_literal (_) @operation.operand) @operation
(parenthesized_expression (_) @operation.operand) @operation
[(array_expression) (tuple_expression)] @table
(let_declaration pattern: (_) @binding.target value: (_) @binding.value) @binding
(const_item name: (_) @binding.target value: (_) @binding.value) @binding
(static_item name: (_) @binding.target value: (_) @binding.value) @binding
(assignment_expression left: (_) @binding.target right: (_) @binding.value) @binding
(compound_assignment_expr left: (_) @binding.target right: (_) @binding.value) @binding

(function_item name: (_) @function.name body: (_) @function.body) @function
(function_item parameters: (parameters (parameter pattern: (_) @function.parameter))) @function
(closure_expression) @function
((source_file (function_item name: (_) @_name) @private)
  (#match? @private "^(pub[(]\\w+[)] )?(const |async )?fn ") (#not-eq? @_name "main"))
(return_expression) @return
(function_item body: (block (_expression) @return .))
(if_expression condition: (_) @branch.condition consequence: (_) @branch.then) @branch
(while_expression condition: (_) @branch.condition body: (_) @branch.then) @branch
(match_expression value: (_) @branch.condition) @branch
(match_arm pattern: (_) @branch.condition value: (_) @branch.then) @branch @case

(use_declaration) @import
(use_declaration argument: (scoped_identifier name: (_) @alias) @alias.from)
(use_declaration argument: (use_as_clause path: (_) @alias.from alias: (_) @alias))
(use_declaration argument: (use_wildcard (_) @alias.from) @alias)
(scoped_use_list path: (_) @alias.from list: (use_list [
  (identifier) @alias @alias.name
  (scoped_identifier name: (_) @alias) @alias.name
  (use_as_clause path: (_) @alias.name alias: (_) @alias)]))

(([(call_expression function: (identifier) @_f) (macro_invocation macro: (_) @_f)] @failure)
  (#match? @_f "^(Err|panic|bail|ensure|assert(_eq|_ne)?)$"))
((call_expression function: (field_expression field: (_) @_f)) @failure (#match? @_f "^ok_or"))
(try_expression) @relay
((call_expression function: (field_expression field: (_) @_f)) @relay (#any-of? @_f "unwrap" "expect"))
((match_arm pattern: (match_pattern . (tuple_struct_pattern type: (_) @_type . (identifier)? @handler.error) .)
  value: (_) @handler.body) @handler (#eq? @_type "Err"))
((if_expression condition: (let_condition pattern: (tuple_struct_pattern type: (_) @_type . (identifier)? @handler.error))
  consequence: (_) @handler.body) @handler (#eq? @_type "Err"))
((let_declaration pattern: (tuple_struct_pattern type: (_) @_type) alternative: (_) @handler.body) @handler
  (#eq? @_type "Ok"))
((call_expression function: (field_expression field: (_) @_f) @dropped)
  (#match? @_f "^(ok|unwrap_or(_default|_else)?|map_or|flatten|(saturating|wrapping)_\\w+)$"))
((call_expression function: (field_expression value: (call_expression function: (_) @_source) field: (_) @_f) @lossy)
  (#match? @_f "^unwrap_or(_default)?$") (#match? @_source "(parse\\w*(::<\\w+>)?|try_(from|into)|from_(str|utf8)\\w*|checked_\\w+|[.]ok)$"))
((let_declaration value: (call_expression)) @dropped (#match? @dropped "^let _ ="))
((let_condition pattern: (tuple_struct_pattern type: (_) @_type)) @dropped (#eq? @_type "Ok"))
((call_expression function: (_) @_f) @lossy (#match? @_f "^(\\w+::)*catch_unwind$"))

((impl_item trait: (_) @_trait body: (_ (function_item name: (_) @equality.name) @equality))
  (#match? @_trait "\\bPartialEq\\b"))
((attribute_item) @skipped (#match? @skipped "^#\\[ignore\\b"))
((attribute_item) @_mark . (function_item) @decorated (#not-match? @_mark "^#\\[(allow|inline|must_use)"))
