import pytest

TESTS = {
    "test_a.py": "def test_a():\n    {}\n",
    "a.test.js": "test('a', () => {{ {} }})\n",
    "a_test.go": "func TestA(t *testing.T) {{\n{}\n}}\n",
    "tests/a.rs": "#[test]\nfn a() {{ {} }}\n",
    "ATest.java": "class ATest {{ @Test void a() {{ {} }} }}\n",
}
FIX = {"a.py": "x = 1"}


@pytest.mark.parametrize(
    ("path", "weak", "strong"),
    [
        ("test_a.py", "f(1)", "assert f(1) == 2"),
        ("test_a.py", "assert f(1) is not None", "assert f(1) is None"),
        ("test_a.py", "assert isinstance(f(1), str)", "with pytest.raises(Bad): f(1)"),
        ("a.test.js", "expect(() => f(1)).not.toThrow()", "expect(() => f(1)).toThrow()"),
        ("a.test.js", "assert.equal(typeof f(1), 'string')", "assert.equal(f(1), 'string')"),
        ("a_test.go", "if err := f(); err != nil { t.Fatal(err) }", "if f() != 2 { t.Fatal(1) }"),
        ("a_test.go", "require.NotNil(t, f())", "require.Equal(t, 2, f())"),
        ("tests/a.rs", "assert!(f(1).is_ok());", "assert!(f(1).is_err());"),
        ("tests/a.rs", "f(1).unwrap();", "assert_eq!(f(1).unwrap(), 2);"),
        ("ATest.java", "assertDoesNotThrow(() -> f(1));", "assertEquals(2, f(1));"),
    ],
)
def test_the_new_tests_must_expect_something(found, path, weak, strong):
    assert found({**FIX, path: TESTS[path].format(weak)}) == "warning"
    assert found({**FIX, path: TESTS[path].format(strong)}) is None


def test_an_unchanged_helper_may_hold_the_check(found):
    base = {"test_a.py": "def same(a, b):\n    assert a == b\n"}
    edits = {"test_a.py": base["test_a.py"] + "def test_a():\n    same(f(1), 2)\n"}
    assert found({**FIX, **edits}, base) is None


def test_one_strong_test_is_enough(found):
    code = "def test_a():\n    f(1)\ndef test_b():\n    assert f(2) == 3\n"
    assert found({**FIX, "test_a.py": code}) is None


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("test_a.py", "@pytest.mark.skip(reason='slow')\ndef test_a(): ...", "warning"),
        ("test_a.py", "@pytest.mark.skipif(WINDOWS, reason='')\ndef test_a(): ...", None),
        ("a.test.js", "it.skip('a', () => {})", "warning"),
        ("a_test.go", "func TestA(t *testing.T) {\nt.Skip()\nf()\n}", "warning"),
        ("tests/a.rs", "#[test]\n#[ignore]\nfn a() {}", "warning"),
        ("ATest.java", "class ATest { @Disabled @Test void a() {} }", "warning"),
    ],
)
def test_a_test_that_never_runs(found, path, code, expected):
    assert found({path: code}) == expected


def test_a_helper_is_no_test_whatever_its_name(found):
    code = "func testRouter() { f() }\nfunc BenchmarkA(b *testing.B) { testRouter() }\n"
    assert found({**FIX, "a_test.go": code}) is None
