"""One Python test or helper, before and after."""

import ast

from patchwarden.languages.python.pytest_terms import (
    BUILT_IN_FIXTURES,
    executed,
    fixture_of,
    interferes,
    is_test,
    stops,
)
from patchwarden.languages.python.tree import (
    Definition,
    Function,
    Import,
    Module,
    altered_by,
    bound_by,
    is_prose,
    names_in,
    shape,
)
from patchwarden.verifier.existing.align import align
from patchwarden.verifier.existing.python_rows import (
    ReliedOn,
    gains_rows,
    is_excuse,
    last_name,
    same_decorators,
)

_LEAVES = ast.Return | ast.Break | ast.Continue | ast.Raise
_UNRUNS = ast.Yield | ast.YieldFrom | ast.Global
_ALTERED = "has a statement altered or removed"
_DISTURBED = "gains a statement that can skip or change what it checks"
_SWALLOWS = ("raises", "warns", "suppress")


class FunctionChange:
    """Two versions of one test or helper, compared statement by statement."""

    def __init__(self, module: Module, old: Function, new: Function, usage: ReliedOn) -> None:
        """`module` holds the new version, and `usage` describes the old file."""
        self._module, self._old, self._new, self._usage = module, old, new, usage
        self._is_test = is_test(new.name) and not fixture_of(module, new)
        self._names = names_in(old) | {name for n in ast.walk(old) for name in bound_by(n)}
        nested = [
            n for n in ast.walk(old) if n is not old and isinstance(n, Definition | ast.Lambda)
        ]
        # A nested function may read a variable at any later time.
        self._variables = {
            name for node in ast.walk(old) if isinstance(node, ast.Name) for name in bound_by(node)
        }.difference(*map(names_in, nested))
        self._iterated = {
            last_name(part)
            for loop in ast.walk(old)
            if isinstance(loop, ast.For | ast.comprehension)
            for part in ast.walk(loop.iter)
        }

    def harm(self) -> str | None:
        """Say how the function now checks less, or something else, if it does."""
        old, new = self._old, self._new
        if not same_decorators(self._module, old.decorator_list, new.decorator_list):
            return "has its decorators or existing parameter rows changed"
        if type(old) is not type(new) or not self._same_arguments():
            return "has its signature changed"
        return self._block(old.body, new.body, is_last=True)

    def _same_arguments(self) -> bool:
        old, new = self._old.args, self._new.args
        known = {argument.arg for argument in old.args}
        spare = BUILT_IN_FIXTURES - known if self._is_test else frozenset()
        kept = [argument for argument in new.args if argument.arg not in spare]
        return shape(old) == shape(ast.arguments(**{**dict(ast.iter_fields(new)), "args": kept}))

    def _block(self, old: list[ast.stmt], new: list[ast.stmt], is_last: bool) -> str | None:
        old, new = ([s for s in block if not is_prose(s)] for block in (old, new))
        remaining = set(map(shape, new))
        old = [s for s in old if shape(s) in remaining or not self._is_skip(s)]
        position = 0
        places = align(old, new, shape, heading)
        for statement, index, spare in zip(old, places, self._spare(old, is_last), strict=True):
            if index is None:
                return _ALTERED
            if not all(self._may_insert(added, spare) for added in new[position:index]):
                return _DISTURBED
            if harm := self._statement(statement, new[index]):
                return harm
            position = index + 1
        if is_last and self._is_test:
            return None if all(map(self._may_append, new[position:])) else _DISTURBED
        return (
            None if all(self._may_insert(added, set()) for added in new[position:]) else _DISTURBED
        )

    def _is_skip(self, statement: ast.stmt) -> bool:
        """A fix may well let a test run that used to skip itself."""
        return (
            isinstance(statement, ast.Expr)
            and is_excuse(statement.value)
            and stops(self._module.name(statement.value))
        )

    def _spare(self, block: list[ast.stmt], is_last: bool) -> list[set[str]]:
        """Return, for each statement, the variables whose value from before it is never read."""
        spare = set(self._variables) if is_last else set()
        found = []
        for statement in reversed(block):
            if isinstance(statement, ast.Assign):
                targets = {name for target in statement.targets for name in bound_by(target)}
                spare = spare - names_in(statement) | targets - names_in(statement.value)
            else:
                spare = spare - names_in(statement)
            found.append(spare & self._variables)
        return found[::-1]

    def _statement(self, old: ast.stmt, new: ast.stmt) -> str | None:
        """Compare two statements that have the same heading."""
        if shape(old) == shape(new):
            return None
        match old, new:
            case ast.Assign([target], before), ast.Assign(_, after):
                name = last_name(target)
                is_table = name in self._iterated and self._usage.may_grow(name)
                if is_table and gains_rows(before, after):
                    return None
            case ast.For() as a, ast.For() as b:
                if gains_rows(a.iter, b.iter) and shape(a.orelse) == shape(b.orelse):
                    return self._block(a.body, b.body, is_last=False)
            case ast.If() as c, ast.If() as d:
                harm = self._block(c.body, d.body, is_last=False)
                return harm or self._block(c.orelse, d.orelse, is_last=False)
            case ast.With() | ast.AsyncWith() as e, ast.With() | ast.AsyncWith() as f:
                # Inside `raises`, an added statement could raise in place of the old one.
                if not any(word in shape(e.items).lower() for word in _SWALLOWS):
                    return self._block(e.body, f.body, is_last=False)
        return _ALTERED

    def _may_append(self, statement: ast.stmt) -> bool:
        """Everything old has run by now, so only a skip, or becoming a generator, undoes it."""
        return not any(
            isinstance(part, _UNRUNS) or any(map(stops, self._module.meanings(part)))
            for part in executed(statement)
        )

    def _may_insert(self, statement: ast.stmt, spare: set[str]) -> bool:
        if interferes(self._module, statement):
            return False
        for part in executed(statement):
            if isinstance(part, _LEAVES | _UNRUNS) or self._rebinds(part) - spare:
                return False
            if isinstance(part, ast.Expr) and not self._is_harmless_call(part):
                return False
            if altered_by(part) and not self._is_own(part):
                return False
        return self._is_test or isinstance(statement, ast.Assign | ast.Assert | Import)

    def _rebinds(self, node: ast.AST) -> set[str]:
        parent = self._module.parents.get(node)
        is_local = isinstance(node, ast.arg) or isinstance(parent, ast.comprehension)
        return set() if is_local else self._names.intersection(bound_by(node))

    def _is_own(self, target: ast.AST) -> bool:
        """Say whether a target is a new attribute of the test case, or belongs to a new object."""
        root = altered_by(target)
        if isinstance(target, ast.Attribute) and last_name(target.value) in ("self", "cls"):
            return target.attr not in self._usage.attributes and "assert" not in target.attr
        return isinstance(root, ast.Name) and self._is_new_local(root)

    def _is_new_local(self, name: ast.Name) -> bool:
        return name.id not in self._names and not self._module.is_imported(name)

    def _is_harmless_call(self, statement: ast.Expr) -> bool:
        """A call for its effect may be an assertion, or must not touch what the old code uses."""
        call = statement.value.value if isinstance(statement.value, ast.Await) else statement.value
        if not isinstance(call, ast.Call):
            return True
        name = last_name(call.func).lower().lstrip("_")
        if name.startswith(("assert", "check", "verify", "expect", "print", "raises", "fail")):
            return True
        if self._is_checking_helper(call):
            return True
        if isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Name):
            return self._is_new_local(call.func.value)
        manager = self._module.parents[statement]
        return isinstance(manager, ast.With) and "raises" in shape(manager.items).lower()

    def _is_checking_helper(self, call: ast.Call) -> bool:
        """A test that ends by calling a helper checks by that helper."""
        match self._old.body[-1]:
            case ast.Expr(ast.Call(func=helper)):
                return shape(helper) == shape(call.func)
        return False


def heading(statement: ast.stmt) -> str:
    """Return what identifies a statement whose inner parts may grow."""
    match statement:
        case ast.Assign(targets=part) | ast.With(items=part) | ast.AsyncWith(items=part):
            return type(statement).__name__ + shape(part)
        case ast.AnnAssign(target=head) | ast.For(target=head) | ast.If(test=head):
            return type(statement).__name__ + shape(head)
    return f"def {statement.name}" if isinstance(statement, Definition) else shape(statement)
