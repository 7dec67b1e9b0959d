import pytest

from patchwarden.languages.names import covers
from patchwarden.languages.table import missing_name

ROW = "tests/test_a.py::TestSplit::test_exact[a::b/c-1]"
SUBTEST = "pkg/text::TestWrap/long_line"
TITLE = "src/a.test.ts::pages > adds 1 + 2"


@pytest.mark.parametrize(
    ("name", "test", "covered"),
    [
        (ROW, ROW, True),
        ("test_exact", ROW, True),
        ("/tests/test_a.py::TestSplit.test_exact", ROW, True),
        ("tests/test_a.py", ROW, False),
        ("tests/test_b.py::test_exact", ROW, False),
        ("test_exa", ROW, False),
        ("test_exact[other]", ROW, False),
        ("pkg/text/wrap_test.go::TestWrap", SUBTEST, True),
        ("pkg/text/wrap_test.go::TestWrap/long line", SUBTEST, True),
        ("wrap_test.go::TestWrap", ".::TestWrap", True),
        ("pkg/text/wrap_test.go::TestWrap/short", SUBTEST, False),
        ("CartTest#adds", "src/CartTest.java::adds[1]", True),
        ("CartTest.java::CartTest$Empty.adds()", "src/CartTest.java::Empty::adds", True),
        ("PriceTest#adds", "src/CartTest.java::adds", False),
        ("pkg/text", SUBTEST, False),
        ("src/a.test.ts > pages adds 1 + 2", TITLE, True),
        ("a.test.ts::adds %i + %i", TITLE, True),
        ("a.test.ts::adds 1 - 2", TITLE, False),
        ("a.test.ts::%s", TITLE, False),
        ("a.test.ts::GET", "a.test.ts::GET /users", False),
    ],
)
def test_a_name_covers_its_test_and_the_rows_of_that(name, test, covered):
    assert covers(name, test) == covered


@pytest.mark.parametrize(
    "message",
    [
        "./a_test.go:7:9: undefined: pager.Last",
        "./a_test.go:7:9: p.Last undefined (type Pager has no field or method Last)",
        "./a_test.go:7:9: unknown field Last in struct literal of type Pager",
        "TypeError: (0 , _pages.Last) is not a function",
        "SyntaxError: The requested module './a.js' does not provide an export named 'Last'",
        "Cannot find module '../lib/Last.js' from 'test/a.test.js'",
    ],
)
def test_a_missing_name_is_read_from_an_error(message):
    assert missing_name(message) == "Last"
