import pytest

from patchwarden.languages.linters import Complaint, placed
from patchwarden.verifier.project_checks.complaints import only_new


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a/b c.py:3: [F401] unused", ("a/b c.py", 3, "[F401] unused")),
        ("./a.py:3:80: E501 too long", ("./a.py", 3, "E501 too long")),
        ("  /repo/a.py:3:1 - error: no (reportX)", ("/repo/a.py", 3, "error: no (reportX)")),
        ("app/(x)/a.ts(3,7): error TS2322: no", ("app/(x)/a.ts", 3, "error TS2322: no")),
        ("vet: ./a.go:3:2: undefined: x", ("./a.go", 3, "undefined: x")),
        ("a.py:3: note: See the docs", None),
        ("Found 1 error in 1 file", None),
    ],
)
def test_a_line_is_read(line, expected):
    assert next(placed(line), None) == expected


@pytest.mark.parametrize(
    ("before", "now", "new"),
    [
        ([("a", 1, "bad", "x")], [("a", 9, "bad", "x")], []),
        ([("a", 1, "bad", "x")], [("b", 9, "bad", "x")], []),
        ([("a", 1, "too long (90)", "x")], [("a", 1, "too long (95)", "xy")], []),
        ([("a", 1, "got A [arg-type]", "x")], [("a", 1, "got B [arg-type]", "x")], []),
        ([("a", 5, "bad", "x")], [("a", 1, "bad", "y"), ("a", 6, "bad", "x")], [1]),
        ([("a", 5, "bad", "x")], [("a", 5, "bad", "x"), ("a", 6, "bad", "x")], [6]),
        ([("a", 1, "bad", "x")], [("b", 2, "bad", "y")], [2]),
        ([("a", 1, "[E1] one", "x")], [("a", 1, "[F401] other", "x")], [1]),
    ],
)
def test_only_what_is_new_is_blamed(before, now, new):
    old, said = ({Complaint(*row[:3]): row[3] for row in rows} for rows in (before, now))
    assert [each.line for each in only_new(list(said), list(old), said.get, old.get)] == new
