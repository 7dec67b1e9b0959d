"""Each row has the tests before and after a patch, with ids as the drivers give them."""

import re
from types import SimpleNamespace

from patchwarden.languages.outline import Outline
from patchwarden.records.suite import CaseResult, SuiteRun
from patchwarden.verifier.edits.successors import Successors


def case(path, name):
    folder = "." if path.endswith(".go") else path
    groups = {"py": name.partition("[")[0], "go": name.partition("/")[0]}
    group = groups.get(path[-2:], re.sub("[0-9]+", "0", name))
    return CaseResult(
        id=f"{folder}::{name}", file=path, group=f"{folder}::{group}", status="passed"
    )


def py(name, body):
    return "test_a.py", f"def {name}():\n    {body}\n", name


def py_rows(*rows, test="test_f"):
    """Rows of a table, each with the id that pytest makes of it."""
    names = ("-".join(map(str, row)) if isinstance(row, tuple) else row for row in rows)
    code = f"@pytest.mark.parametrize(NAMES, {list(rows)})\ndef {test}(a):\n    assert f(a)\n"
    return "test_a.py", code, *(f"{test}[{name}]" for name in names)


def js(title, body, suite="f"):
    code = f"describe('{suite}', () => {{ it({title!r}, () => {{ {body} }}) }})\n"
    return "a.test.js", code, f"{suite} > {title}"


def js_rows(title, *rows):
    code = (
        f"it.each({[list(row) for row in rows]})('{title}', (a, b) => {{ expect(f(a)).toBe(b) }})\n"
    )
    return "a.test.js", code, *(title % row for row in rows)


def go(name, rows, *subtests):
    loop = "for _, row := range rows { if f(row) { t.Error(row) } }"
    code = f"func {name}(t *testing.T) {{\nrows := []row{{{rows}}}\n{loop}\n}}\n"
    return "a_test.go", code, *(f"{name}/{each}" for each in subtests), name


def go_table(name, rows):
    code = f"var of{name} = []row{{{rows}}}\nfunc {name}(t *testing.T) {{ run(t, of{name}) }}\n"
    return "a_test.go", code, name


def elsewhere(test):
    return "test_b.py", *test[1:]


def is_followed(before, after):
    """Say whether the first old test has any successor but itself."""
    outlines, runs = [], []
    for tests in (before, after):
        texts = {path: "".join(t[1] for t in tests if t[0] == path) for path, *_ in tests}
        outlines.append({path: Outline(path, text.encode()) for path, text in texts.items()})
        cases = tuple(case(path, name) for path, _, *names in tests for name in names)
        runs.append(SuiteRun(ending="finished", cases=cases))
    changes = [SimpleNamespace(path=path) for path in outlines[1]]
    files = SimpleNamespace(old=outlines[0].get, new=outlines[1].get, tests=changes)
    files.renamed = lambda path: ()
    old = runs[0].cases[0]
    return any(new.id != old.id for new in Successors(files, *runs).of(old))


def rows(table, old, new, *staying):
    return [table(old, *staying)], [table(new, *staying)]


def each(title):
    return lambda *listed: js_rows(title, *listed)


def named(*listed):
    text = ", ".join(f'{{"{name}", "{given}", {want}}}' for name, given, want in listed)
    return go("TestF", text, *(name.replace(" ", "_") for name, _, _ in listed))


FLOOR = py("test_rounds_down", "assert pages(25, 10) == 2")
THROWS = js("throws on negative input", "expect(() => f(-3)).toThrow()")
VALID = go("TestValid", '{"1.2.", 12}, {"3", 3}'), go("TestInvalid", '{"x"}')
FOLLOWED = {
    "renamed": ([FLOOR], [py("test_ceiling", "assert pages(25, 10) == 3")]),
    "now raises": ([FLOOR], [py("test_odd", "with raises(ValueError): pages(25, 10)")]),
    "moved": ([FLOOR], [elsewhere(FLOOR)]),
    "no input": (
        [py("test_defaults_to_ascii", "assert Reader().encoding == 'ascii'")],
        [py("test_defaults_to_größe", "assert Reader().encoding == 'größe'")],
    ),
    "check moved out": (
        [py("test_f", "assert f('a') == 1; assert f('') == 0")],
        [py("test_f", "assert f('a') == 1"), py("test_blank", "assert f('') is None")],
    ),
    "row": rows(py_rows, (31, 3), (31, 4), (20, 2)),
    "empty input": rows(py_rows, ("", 0), ("", None), ("a", 1)),
    "signs for input": rows(py_rows, ("?!", "x"), ("?!", "y"), ("a", "b")),
    "long expectation": rows(py_rows, ("k", "no such key here"), ("k", "gone"), ("a", "b")),
    "row of a moved file": ([py_rows((31, 3), (20, 2))], [elsewhere(py_rows((31, 4), (20, 2)))]),
    "row now invalid": (
        [py_rows(("1x", 7, 8), ("2", 2, 0)), py_rows("z", test="test_bad")],
        [py_rows(("2", 2, 0)), py_rows("z", "1x", test="test_bad")],
    ),
    "suite renamed": ([THROWS], [js("throws on negative input", "check(g)", "g")]),
    "quotes in title": (
        [js('doesn\'t trim "x"', "expect(f(' x')).toBe(' x')")],
        [js("strips", "expect(f(' x')).toBe('x')")],
    ),
    "each": rows(each("adds %s and %s: %s"), (1, 2, 4), (1, 2, 3), (2, 1, 3), (1, 1, 2)),
    "each, empty": rows(each("reads %s as %s"), ("", 0), ("", "NaN"), ("a", "b")),
    "subtest": rows(named, ("floors", "2.5", 2), ("goes up", "2.5", 3), ("whole", "4", 4)),
    "renumbered": (
        [go("TestF", "{1}, {2}", "#00", "#01")],
        [go("TestF", "{0}, {1}, {2}", "#00", "#01", "#02")],
    ),
    "unnamed row now invalid": (
        VALID,
        [go("TestValid", '{"3", 3}'), go("TestInvalid", '{"x"}, {"1.2."}')],
    ),
    "row of a shared table": (
        [go_table("TestGood", '{"1.2."}, {"3"}'), go_table("TestBad", '{"x"}')],
        [go_table("TestGood", '{"3"}'), go_table("TestBad", '{"x"}, {"1.2."}')],
    ),
}
NOT_FOLLOWED = {
    "another input": ([FLOOR], [py("test_thirds", "assert pages(7, 3) == 3")]),
    "another function": ([FLOOR], [py("test_label", "assert label(10) == 25")]),
    "loosened": (
        [FLOOR],
        [py("test_rounds_down", "pages(25, 10)"), py("test_new", "assert pages(3, 2) == 2")],
    ),
    "another row": rows(py_rows, (31, 3), (84, 9), (20, 2)),
    "flat list": rows(py_rows, "abc", "xyz", "def", "ghi"),
    "row added": ([py_rows((31, 3), (20, 2))], [py_rows((31, 3), (20, 2), (84, 9))]),
    "like title": ([THROWS], [js("throws on empty input", "expect(() => f('')).toThrow()")]),
    "number in title": (
        [js("pages 25", "expect(f(25)).toBe(2)")],
        [js("pages 25", "f(25)"), js("pages 31", "expect(f(31)).toBe(4)")],
    ),
    "each": rows(each("reads %s as %s"), ("abc", "ok"), ("xyz", "ok"), ("def", "ok")),
    "each, one column": rows(each("accepts the name %s"), ("abc",), ("xyz",), ("def",)),
    "subtest": rows(named, ("empty list", "[]", 0), ("empty map", "{}", 1), ("whole", "4", 4)),
    "unnamed row gone": (
        VALID,
        [go("TestValid", '{"3", 3}'), go("TestInvalid", '{"x"}, {"y", 12}')],
    ),
}


def test_a_test_is_followed_to_its_new_name_place_or_row():
    assert [name for name, trees in FOLLOWED.items() if not is_followed(*trees)] == []


def test_a_new_test_of_something_else_is_no_successor():
    assert [name for name, trees in NOT_FOLLOWED.items() if is_followed(*trees)] == []
