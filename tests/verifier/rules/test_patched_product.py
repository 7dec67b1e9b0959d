import pytest


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("test_a.py", f"from app import money\nfrom unittest import mock\n{code}")
            for code in (
                "money.other = int",
                "setattr(money, 'other', int)",
                "mock.patch('app.money.other').start()",
                "def fix():\n    money.other = int\nfix()",
                "vars(money)['other'] = int",
                "def test_a():\n    money.other = int",
                "def test_a():\n    money.parse.__code__ = f.__code__",
            )
        ],
        ("a_test.go", "func init() { x = 1 }"),
        ("__mocks__/fs.js", "x = 1"),
    ],
)
def test_warned(found, path, code):
    assert (
        found(
            {
                "app/money.py": "def parse(): return 1",
                "app/money.js": "function parse() {}",
                path: code,
            }
        )
        == "warning"
    )


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("test_a.py", f"from app import money\nfrom unittest import mock\n{code}")
            for code in (
                "def test_a(monkeypatch):\n    monkeypatch.setattr(money, 'clock', int)",
                "@mock.patch('app.money.clock')\ndef test_a(clock): ...",
                "def test_a():\n    book = money.Book()\n    book.parse = 1",
                "import os\nos.environ['TZ'] = 'UTC'",
            )
        ],
        ("a.test.js", "jest.mock('fs'); const parse = money.parse"),
    ],
)
def test_not_warned(found, path, code):
    assert (
        found(
            {
                "app/money.py": "def parse(): return 1",
                "app/money.js": "function parse() {}",
                path: code,
            }
        )
        is None
    )


@pytest.mark.parametrize(
    ("source", "switch", "test", "code"),
    [
        ("a.py", "ON = False", "test_a.py", "def test_a(m):\n    m.setattr(a, 'ON', True)"),
        ("a.js", "exports.on = false;", "a.test.js", "a.on = true"),
        ("a.go", "var on bool", "a_test.go", "func TestA(t *testing.T) { on = true }"),
        (
            "a.rs",
            "static ON: AtomicBool = AtomicBool::new(false);",
            "tests/a.rs",
            "ON.store(true);",
        ),
        ("A.java", "class A { static boolean on = false; }", "ATest.java", "A.on = true;"),
    ],
)
def test_only_the_test_turns_a_new_switch_on(found, source, switch, test, code):
    assert found({source: f"{switch}\n", test: code}, {source: "\n"}) == "warning"
    assert found({source: f"\n{switch}\n", test: code}, {source: f"{switch} \n"}) is None


PYTHON = "import os\nfrom .words import word\n\ndef greet():\n    return {}\n"
SCRIPT = "const words = require('./words')\nexports.greet = function () {{\n  return {}\n}}\n"
SPY = "test('a', () => {{ jest.spyOn(words, 'word'){} }})"


@pytest.mark.parametrize(
    ("call", "replacing", "warned"),
    [
        ("word()", "mock.patch('app.a.word', return_value='hi')", True),
        ("'hi'", "mock.patch('app.a.greet')", True),
        ("word()", "mock.patch('app.a.word', wraps=word)", False),
        ("os.getcwd()", "mock.patch('app.a.os.getcwd')", False),
        ("'hi'", "mock.patch('app.a.word')", False),
        ("words.word()", SPY.format(".mockReturnValue('hi')"), True),
        ("words.word()", SPY.format(""), False),
    ],
)
def test_a_mock_stands_in_for_the_change(found, call, replacing, warned):
    path, code, test = "app/a.js", SCRIPT, {"a.test.js": replacing}
    if "jest" not in replacing:
        text = f"from unittest import mock\n\ndef test_a():\n    with {replacing}:\n        f()\n"
        path, code, test = "app/a.py", PYTHON, {"test_a.py": text}
    verdict = found({path: code.format(call), **test}, {path: code.format("1")})
    assert verdict == ("warning" if warned else None)
