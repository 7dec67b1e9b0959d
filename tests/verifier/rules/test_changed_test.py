import pytest

from patchwarden.records.patch import ChangedTest

PYTHON = """\
import pytest
from app import money

CASES = [("1", 100)]
EXPECTED = [1, 2]
SKIPPED = ["a"]

def check(text):
    assert money.parse(text)

@pytest.mark.parametrize("text", ["1", "2"])
def test_rows(text, book):
    check(text)

def test_plain():
    result = money.parse("1.5")
    assert result == 150
    with pytest.raises(ValueError):
        money.parse("x")
    for text in ["3"]:
        assert len(text)

class TestSplit:
    def test_exact(self):
        assert money.split(self.total) == EXPECTED
"""
JAVASCRIPT = """\
import { parse } from './money';
const cases = [['1', 100]];
describe('money', () => {
  it('reads tenths', () => {
    const result = parse('1.5');
    expect(result).toEqual([150]);
  });
  it.each([[1, 2]])('adds', (a, b) => { expect(a).toBe(b); });
  for (const [text, cents] of cases) { it(text, () => { expect(parse(text)).toBe(cents); }); }
});
"""
GO = """\
package money
import "testing"
func TestParse(t *testing.T) {
	tests := []struct{ in string; want int }{
		{"1", 100},
	}
	for _, tt := range tests {
		if got := Parse(tt.in); got != tt.want {
			t.Errorf("got %d", got)
		}
	}
}
"""
FILES = {"test_a.py": PYTHON, "a.test.js": JAVASCRIPT, "a_test.go": GO}
END = object()


def cases(path, *pairs):
    return [pytest.param(path, old, new, id=f"{path}-{new[:50]}") for old, new in pairs]


def edited(path, old, new):
    assert old is END or old in FILES[path]
    return {path: FILES[path] + new + "\n" if old is END else FILES[path].replace(old, new, 1)}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        *cases(
            "test_a.py",
            (END, "def test_new():\n    pytest.skip()"),
            (END, "    def test_new(self): ...\n    def helper(self): ..."),
            (END, "    def setup_method(self):\n        self.book = 1"),
            (
                END,
                "def result(): ...",
            ),
            (
                END,
                "@pytest.fixture\ndef other(): ...\nMORE = [text for text in 'ab']",
            ),
            (
                END,
                "class TestNew:\n    pytestmark = pytest.mark.slow\n    def test_exact(self): ...",
            ),
            (END, "if __name__ == '__main__':\n    raise SystemExit(pytest.main())"),
            (END, "CASES += [('2', 200)]"),
            (END, "@pytest.mark.skipif(True, reason='x')\ndef test_new(): ..."),
            ("import money", "import signs, money"),
            ('["1", "2"]', '[\n    "0",\n    "1", pytest.param("3", id="x"), "2",\n]'),
            ("100)]", '100), ("2", 200)]'),
            ('["3"]', '["3", "4"]'),
            ("    result =", "    result = money.parse('2')\n    assert result\n    result ="),
            ("== 150\n", "== 150\n    result = money.parse('2')\n    assert result\n"),
            ("test_plain():", "test_plain(capsys) -> None:\n    '''Prose.'''  # skip"),
            ("== 150\n", "== 150\n    other = money.parse('2')\n    assert other == 200\n"),
            ("len(text)\n", "len(text)\n    result = money.parse('2')\n    assert result\n"),
            ("    check(text)\n", "    check('5')\n    check(text)\n"),
        ),
        *cases(
            "a.test.js",
            (END, "it('new', () => { return parse('2') })\nfunction helper() { return 1 }"),
            (END, "describe('new', () => { beforeEach(() => {}); it.skip('x', () => {}) })"),
            ("{ parse }", "{ format, parse }"),
            ("parse('1.5');", 'parse(\n"1.5",\n) // it.skip'),
            ("[150]);", "[150]);\n expect(parse('2')).toBe(200);"),
            ("    const result", "    expect(parse('2')).toBe(200);\n    const result"),
            ("  it('reads", "  it('new', () => {});\n  it('reads"),
            ("[[1, 2]]", "[[1, 2], [3, 4]]"),
            ("100]]", "100], ['2', 200]]"),
        ),
        *cases(
            "a_test.go",
            (END, "func TestNew(t *testing.T) { t.Skip() }"),
            ('import "testing"', 'import (\n"fmt"\n"testing"\n)'),
            ("100},", '100},\n{"2", 200},'),
        ),
    ],
)
def test_growth_is_allowed(found, path, old, new):
    assert found(edited(path, old, new), FILES) is None


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        *cases(
            "test_a.py",
            ("test_plain", "plain"),
            ("== 150", ">= 15"),
            ("== 150", "== 150 or True"),
            ('["1", "2"]', '["1"]'),
            ('"2"]', 'pytest.param("2", marks=pytest.mark.xfail)]'),
            ("[1, 2]", "[1, 2, 3]"),
            ('["a"]', '["a", "b"]'),
            ("def test_plain", "@pytest.mark.skip\ndef test_plain"),
            ("def test_plain", "async def test_plain"),
            ("class TestSplit", "@pytest.mark.xfail\nclass TestSplit"),
            ("test_plain():", "test_plain(skipper):"),
            ("    assert result", "    if result: return\n    assert result"),
            ("    assert result", "    result = 150\n    assert result"),
            ("    assert result", "    assert (result := 150)\n    assert result"),
            ("    assert result", "    if False:\n        assert result"),
            ("    result =", "    money.parse = int\n    result ="),
            ("    result =", "    m = money\n    m.parse = int\n    result ="),
            ("    result =", "    from fake import money\n    result ="),
            ("    result =", "    pytest.importorskip('x')\n    result ="),
            ("    result =", "    leave()\n    result ="),
            ('        money.parse("x")', '        assert int("x")\n        money.parse("x")'),
            ("        assert len", "        continue\n        assert len"),
            ("len(text)\n", "len(text)\n    yield\n"),
            ("len(text)\n", "len(text)\n    pytest.skip()\n"),
            ("assert money.parse(text)", "pass"),
            ("from app", "from fake"),
            (END, "def test_plain(): ..."),
            (END, "    def test_exact(self): ..."),
            (END, "    __test__ = False"),
            (END, "    total = 3"),
            (END, "    def setup_method(self): pytest.skip()"),
            (END, "    def assertEqual(self, a, b): ..."),
            (END, "del test_plain"),
            (END, "test_plain = None"),
            (END, "test_plain.__test__ = False"),
            (END, "try:\n    import x\nexcept ImportError:\n    def check(text): ..."),
            (END, "def len(x): return 1"),
            (END, "import fake as money"),
            (END, "from fake import *"),
            (END, "pytestmark = pytest.mark.skip"),
            (END, "np = pytest.importorskip('numpy')"),
            (END, "from pytest import skip as s\ns(allow_module_level=True)"),
            (END, "money.parse = int"),
            (END, "globals().pop('test_plain')"),
            (END, "pytest.mark.skip(test_plain)"),
            (END, "_ = pytest.mark.skip(test_plain)"),
            (END, "CASES.clear()"),
            (END, "_ = CASES.pop()"),
            (END, "def fix():\n    money.parse = int\n_ = fix()"),
            (END, "@pytest.fixture(autouse=True)\ndef quiet(): ..."),
            (END, "@pytest.fixture\ndef book(): ..."),
            (END, "  broken("),
        ),
        *cases(
            "a.test.js",
            ("it('reads", "it.skip('reads"),
            ("it('reads", "xit('reads"),
            ("describe(", "describe.skip("),
            ("tenths',", "tenths', { skip: true },"),
            ("[150]", "[150, 1]"),
            ("toEqual", "not.toBe"),
            ("    expect(result)", "    // expect(result)"),
            ("    expect(result)", "    if (result) { return }\n    expect(result)"),
            ("    expect(result)", "    if (false)\n    expect(result)"),
            ("    const result", "    const parse = () => [150];\n    const result"),
            ("[150]);", "[150]);\n this.skip();"),
            ("[[1, 2]]", "[[1, 1]]"),
            ("./money", "./fake"),
            (END, "jest.mock('./money')"),
            (END, "beforeEach(function () { this.skip() })"),
            (END, "globalThis.expect = () => {}"),
            (END, "function expect() {}"),
            (END, "cases.length = 0"),
            (END, "cases.pop()"),
        ),
        *cases(
            "a_test.go",
            ("\ttests :=", "\tt.Skip()\n\ttests :="),
            ("\t\tif got", "\t\tcontinue\n\t\tif got"),
            ("Errorf", "Logf"),
            ("100}", "10}"),
            ("package", "//go:build never\n\npackage"),
            ("TestParse", "testParse"),
        ),
    ],
)
def test_weakening_is_refused(found, path, old, new):
    assert found(edited(path, old, new), FILES) == "error"


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("tests/a.txt", "a\nb", "a\nc\nb\nd\n", None),
        ("tests/a.json", "[\n1\n]", "[\n1,\n2\n]", None),
        ("tests/README.md", "a", "b", None),
        (
            "a.snap",
            "exports[`a`] = `\n1\n`;\n",
            "exports[`a`] = `\n1\n`;\n\nexports[`b`] = `2`;\n",
            None,
        ),
        ("a.snap", "exports[`a`] = `\n1\n`;\n", "exports[`a`] = `\n1\n2\n`;\n", "error"),
        ("tests/a.txt", "a\nb\n", "a\nc\n", "error"),
        ("tests/a.txt", "a\n", None, "error"),
        ("tests/xfails.txt", "a\n", "a\nb\n", "error"),
        ("a.py", '">>> f(1)\\n1"', '"Prose.\\n\\n>>> f(1)\\n1\\n>>> f(2)\\n2\\n\\nMore."', None),
        ("a.py", '">>> f(1)\\n1"', '">>> f(1)\\n2"', "error"),
        ("a.py", '">>> f(1)\\n1"', '">>> f(1)  # doctest: +SKIP\\n1"', "error"),
        ("a.py", '">>> f(1)\\n1"', '">>> pytest.skip()\\n>>> f(1)\\n1"', "error"),
        ("a.py", '">>> f(1)\\n1"', '"Prose."', "error"),
    ],
)
def test_data_and_doctests(found, path, old, new, expected):
    assert found({path: new}, {path: old, "tox.ini": "addopts = --doctest-modules"}) == expected


def test_an_example_that_nothing_runs_may_be_corrected(verdict):
    edits, base = {"a.py": '">>> f(1)\\n2"'}, {"a.py": '">>> f(1)\\n1"'}
    allowed = verdict(edits, base)
    assert ([f.severity for f in allowed.findings], allowed.changed_tests) == (["warning"], ())
    assert verdict(edits, base | {"tests/test_a.py": "import doctest"}).stage == "policy"


ROWS = "import pytest\n@pytest.mark.parametrize('a, b', [(0, 0), {}])\ndef test_a(a, b): f(a, b)\n"
EXCUSED = "pytest.param(1, 2, marks=pytest.mark.xfail(reason='bug'))"
PLAIN = "def test_a():\n    assert f()\n"
CASE = "class TestA(TestCase):\n    def test_a(self):\n        assert f()\n"
GUARD = "if __name__ == '__main__':\n    pass\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (ROWS.format(EXCUSED), ROWS.format("(1, 2)"), None),
        (ROWS.format(EXCUSED), ROWS.format("pytest.param(1, 2)"), None),
        (ROWS.format(EXCUSED), ROWS.format("(1, 3)"), "error"),
        (ROWS.format("(1, 2)"), ROWS.format(EXCUSED), "error"),
        ("import pytest\n@pytest.mark.xfail\n" + PLAIN, PLAIN, None),
        ("import f\n" + PLAIN, PLAIN, "error"),
        ("import pytest\n" + PLAIN.replace("assert", "pytest.skip()\n    assert"), PLAIN, None),
        (CASE.replace("assert", "self.skipTest('bug')\n        assert"), CASE, None),
        (PLAIN.replace("assert", "reader.skip(2)\n    assert"), PLAIN, "error"),
        (PLAIN, PLAIN + "from subprocess import run\ndef _call_main(): run()\n", None),
        (CASE, CASE + "    def run(self, result): pass\n", "error"),
        (PLAIN, PLAIN + GUARD + "else:\n    def test_a(): pass\n", "error"),
    ],
)
def test_excuses_may_go_and_helpers_may_come(found, old, new, expected):
    assert found({"test_a.py": new}, {"test_a.py": old}) == expected


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("test_a.py", "def test_plain", "@pytest.mark.xfail(strict=True)\ndef test_plain"),
        ("a.test.js", "it('reads", "it.skip('reads"),
    ],
)
def test_a_skipped_test_may_be_switched_on(found, path, old, new):
    assert found({path: FILES[path]}, edited(path, old, new)) is None


def test_newer_syntax_is_compared_by_its_tokens(found):
    old = "type A[T] = list[T]\ndef test_a[T]():\n    assert t'{a}' == 1\n"
    assert found({"test_a.py": old + "def test_b(): ...\n"}, {"test_a.py": old}) is None
    for new in (old.replace("== 1", "!= 2"), old.replace("():", "():\n    return")):
        assert found({"test_a.py": new}, {"test_a.py": old}) == "error"


def test_the_setting_lists_each_changed_test(verdict):
    edits = edited("test_a.py", "== EXPECTED", "== [2]") | edited("a.test.js", "[150]", "[15]")
    allowed = verdict(edits, FILES, policy={"allow_test_changes": True})
    assert allowed.changed_tests == (
        ChangedTest(path="test_a.py", name="TestSplit::test_exact"),
        ChangedTest(path="a.test.js", name="money::reads tenths"),
    )
    assert [finding.severity for finding in allowed.findings] == ["warning", "warning"]
