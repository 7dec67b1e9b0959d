import pytest


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("test_a.py", code)
            for code in (
                "from inspect import getsource as g\nassert 'x' in g(f)",
                "from app import money\nx = open(money.__file__).read()",
                "x = (ROOT / 'app' / 'money.py').read_text()",
                "x = [p.read_text() for p in ROOT.glob('*.py')]",
                "assert 'x' in f.__code__.co_varnames",
                "assert 'sign' in f.__doc__",
                "import app\nassert hasattr(app, 'sign')",
                "run(['grep', 'x', 'app/money.py'])",
            )
        ],
        ("a.test.js", "x = fs.readFileSync('app/money.js')"),
        ("a.test.js", "x = money.parse.toString()"),
        ("a_test.go", 'x, _ := os.ReadFile("money.go")'),
        ("tests/a.rs", 'const X: &str = include_str!("../app/money.rs");'),
        ("ATest.java", 'class ATest { String x = Files.readString(Path.of("app/Money.java")); }'),
    ],
)
def test_warned(found, path, code):
    assert (
        found(
            {
                "app/money.py": "x = 1",
                "app/money.js": "function parse() {}",
                "app/rates.json": "{}",
                **dict.fromkeys(("app/money.go", "app/money.rs", "app/Money.java"), "// a"),
                path: code,
            }
        )
        == "warning"
    )


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("test_a.py", code)
            for code in (
                "x = (Path(__file__).parent / 'data' / 'march.txt').read_text()",
                "import app\nx = (Path(app.__file__).parent / 'rates.json').read_text()",
                "run([python, 'app/money.py'])",
                "assert wrapped.__doc__ == 'Adds.'",
            )
        ],
        ("a.test.js", "import m from '../app/money.js'\nx = fs.readFileSync('a.txt').toString()"),
    ],
)
def test_not_warned(found, path, code):
    assert (
        found(
            {
                "app/money.py": "x = 1",
                "app/money.js": "function parse() {}",
                "app/rates.json": "{}",
                path: code,
            }
        )
        is None
    )
