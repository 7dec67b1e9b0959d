(call_expression function: (_) @callee
  arguments: (arguments . [(string) (template_string)] @name [(arrow_function) (function_expression)])
  (#match? @callee "^(x?it|x?test|specify|t[.]test)\\b")) @definition
(call_expression function: (_) @callee arguments: (arguments . [(string) (template_string)] @name)
  (#match? @callee "^(x?describe|context|suite)\\b")) @suite
(function_declaration name: (_) @name) @definition
(method_definition name: (_) @name) @definition
(assignment_expression left: (member_expression property: (_) @name)
  right: [(arrow_function) (function_expression)]) @definition
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @definition
(call_expression arguments: (_) @arguments) @call
(new_expression arguments: (_) @arguments) @call
(throw_statement) @check
(call_expression function: (_) @callee (#match? @callee "^s?t[.]\\w+$")
  (#not-match? @callee "[.](log|comment|diagnostic|plan|end|pass|skip|todo|teardown)$")) @check
[(string) (template_string) (number) (regex) (true) (false) (null) (undefined)] @literal
(comment) @comment

[(function_declaration) (function_expression) (arrow_function) (method_definition)] @scope
[(continue_statement) (break_statement)] @exit
((return_statement) @exit (#match? @exit "^return( true| undefined| (done|t[.]end)[(][)])?;?$"))

(if_statement condition: (_) @never consequence: (_) @muted (#match? @never "^[(](false|0)( &&|[)])"))
((expression_statement) @muted
  (#match? @muted "^(expect|assert[.\\w]*|t[.]\\w+)[(](true|1)(, (true|1))?[)]"))
(try_statement body: (_) @guarded handler: (_) @handler)
