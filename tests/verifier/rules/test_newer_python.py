import pytest

MATCH = "match a:\n    case 1:\n        pass\n"
OLD = {"pyproject.toml": '[project]\nrequires-python = ">=3.9"\n'}


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        (MATCH, "warning"),
        ("def f(a: int | None): ...", "warning"),
        ("from __future__ import annotations\ndef f(a: int | None): ...", None),
        ("import tomllib", "warning"),
        ("isinstance(a, int | str)", "warning"),
        ("def f(a: Annotated[int, re.I | re.M]): ...", None),
        ("try:\n    zip(a, b, strict=True)\nexcept ValueError:\n    pass", "warning"),
        ("import sys\nif sys.version_info >= (3, 11):\n    import tomllib", None),
        ("import datetime as d\nd.UTC", "warning"),
        ("zip(a, b, strict=True)", "warning"),
        ("(a := b.removeprefix('c'))", None),
    ],
)
def test_against_python_3_9(found, code, severity):
    assert found({"app/a.py": code}, OLD) == severity


@pytest.mark.parametrize(
    ("base", "severity"),
    [
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.10"\n'}, None),
        ({"pyproject.toml": '[project]\nrequires-python = "<4,>=3.9.2"\n'}, "warning"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.8"\n'}, "warning"),
        ({"setup.cfg": "[options]\npython_requires = >=3.8\n"}, "warning"),
        ({"setup.py": "setup(python_requires='>=3.8')\n"}, "warning"),
        ({}, None),
    ],
)
def test_where_the_oldest_version_is_declared(found, base, severity):
    assert found({"app/a.py": MATCH}, base) == severity
