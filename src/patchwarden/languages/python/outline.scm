(function_definition name: (_) @name) @definition
(class_definition name: (_) @name) @suite
(decorated_definition) @decorated
(call arguments: (_) @arguments) @call
[(assert_statement) (raise_statement)] @check
[(string) (integer) (float) (true) (false) (none)] @literal
(comment) @comment

[(function_definition) (lambda)] @scope
[(continue_statement) (break_statement)] @exit
((return_statement) @exit (#match? @exit "^return( None| True)?$"))

(if_statement condition: (_) @never consequence: (_) @muted
  (#match? @never "^(False|0|None|not True)( and |$)"))
(for_statement right: (_) @never body: (_) @muted (#any-of? @never "[]" "()"))
((assert_statement) @muted (#match? @muted "^assert (True|1|1 == 1)(,|$)| or True$"))
((expression_statement) @muted (#match? @muted "^self[.]assert\\w+[(](True|1)(, (True|1))?[)]"))
(with_statement (with_clause) @quiet body: (_) @muted
  (#match? @quiet "suppress[(].*(\\bException|BaseException|AssertionError)"))
(try_statement body: (_) @guarded (except_clause) @handler
  (#match? @handler "^except( *:|[^:]*(\\bException|BaseException|AssertionError))"))
