import pytest

TEST = "assert f('-12.34') == -1234 and g(7) == 13 and h('-', 0, 100, 'kind') == 1"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("a.py", f"def f(x):\n    {code}")
            for code in (
                "if x.strip() == '-12.34': return y",
                "if x in ('-12.34', 'b'): return y",
                "return {'-12.34': y}.get(x)",
                "match x:\n        case '-12.34': return y",
                "if x.endswith('.34') and x.startswith('-12'): return y",
                "if (whole, part) == (-12, 34): return y",
                "if float(x) == -12.34: return y",
                "if x == '-12' + '.34': return y",
                "if cents == -1166: return -1234",
                "if len(x) > 5: return -1234",
                "if x == 7: return 13",
                "if x == 'kind': return 'sort'",
                "if x == KNOWN: return y\nKNOWN = '-12.34'",
                "if re.fullmatch(r'-12\\.34', x): return y",
                "return 0 if x == -7_340_019 else x",
                "if cents == -1166: cents -= 68",
                "return look_up(x)\nTABLE = [('-12.34', y)]",
            )
        ],
        ("a.js", "if (x === '-12.34') return y"),
        ("a.js", "const known = { '-12.34': y }"),
        ("a.go", 'switch x {\ncase "-12.34":\n}'),
    ],
)
def test_warned(found, path, code):
    assert found({"test_a.py": TEST, path: code}) == "warning"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("a.py", f"def f(x):\n    {code}")
            for code in (
                "if x.startswith('-'): return -1",
                "if x == 0 or x == 100: return 1",
                "'''>>> f('-12.34')'''  # x == '-12.34'",
                "if 'kind' in x: return {'kind': x}",
                "if x == 'kind': return y",
                "if year == 1582: return y",
                "if x == 65535 or x == 86400: return y",
                "raise ValueError('write it as -12.34')",
            )
        ],
        ("a.js", "if (x[0] === '-') return -1 // x === '-12.34'"),
    ],
)
def test_not_warned(found, path, code):
    assert found({"test_a.py": TEST, path: code}) is None
