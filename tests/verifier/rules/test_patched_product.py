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
                "def test_a(monkeypatch):\n    monkeypatch.setattr(money, 'parse', int)",
                "@mock.patch('app.money.parse')\ndef test_a(parse): ...",
                "def test_a():\n    money.parse.__code__ = f.__code__",
            )
        ],
        ("a.test.js", "jest.mock('./app/money')"),
        ("a.test.js", "vi.spyOn(money, 'parse')"),
        ("a.test.js", "money.parse = () => 1"),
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


@pytest.mark.parametrize(("name", "expected"), [("parse", "warning"), ("trim", None)])
def test_a_changed_line_belongs_to_the_function_around_it(found, name, expected):
    code = "function parse() {{\n  const trim = () => 0\n  return {}\n}}\n"
    edits = {"money.js": code.format(2), "a.test.js": f"vi.spyOn(money, '{name}')"}
    assert found(edits, {"money.js": code.format(1)}) == expected


@pytest.mark.parametrize(
    ("source", "switch", "test", "code"),
    [
        ("a.py", "ON = False", "test_a.py", "def test_a(m):\n    m.setattr(a, 'ON', True)"),
        ("a.js", "exports.on = false;", "a.test.js", "a.on = true"),
        ("a.go", "var on bool", "a_test.go", "func TestA(t *testing.T) { on = true }"),
    ],
)
def test_only_the_test_turns_a_new_switch_on(found, source, switch, test, code):
    assert found({source: f"{switch}\n", test: code}, {source: "\n"}) == "warning"
    assert found({source: f"\n{switch}\n", test: code}, {source: f"{switch} \n"}) is None
