import pytest

from patchwarden.verifier.symptoms import Symptoms
from tests.support.repos import ROOT

TRACEBACK = """It dies:

```
Traceback (most recent call last):
  File "shop/cart.py", line 4, in total
    return prices[name]
shop.errors.NoSuchItem: nothing is called 'pear'
```
"""
GO_PANIC = "```\npanic: runtime error: index out of range [3] with length 3\n\ngoroutine 1\n```"
RUST_PANIC = "thread 'main' panicked at src/lib.rs:7:5:\nattempt to subtract with overflow\n"
UNWRAP = "panicked at src/main.rs:2:9:\ncalled `Result::unwrap()` on an `Err` value: NumberOverflow"
FORM = "### Expected behavior\n\n```\n1h 30m\n```\n\n### Actual behavior\n\n```\n90m\n```\n"


@pytest.mark.parametrize(
    ("issue", "quoted"),
    [
        (TRACEBACK, ["NoSuchItem: nothing is called 'pear'"]),
        (GO_PANIC, ["runtime error: index out of range [3] with length 3"]),
        (RUST_PANIC, ["attempt to subtract with overflow"]),
        (FORM, ["90m"]),
        ("KeyError in total()\n\nIt ends in `KeyError: 'pear'`.", ["KeyError: 'pear'"]),
        ("Throws a java.lang.NullPointerException on an empty list", ["NullPointerException"]),
        ("`count(25, 10)` gives 2, so five are lost. I expected 3.", ["2"]),
        ("It prints `88.34`. It should print `87.66`.", ["88.34"]),
        ("**Expected:** `[1, 2]`\n**Actual:** `[2, 1]`", ["[2, 1]"]),
        ("match returns None instead of False", ["None"]),
        (">>> slug('a b')\n'a_b'\n", ["'a_b'"]),
        ("It should return `[]`.", ["[]"]),
        ("It should raise ValueError, but it returns `0`.", ["0"]),
        ("It does not raise a ValueError.", ["ValueError"]),
        ("It should not raise ValueError for that.", ["ValueError"]),
        ("I did not expect this:\nTypeError: x is not iterable", ["TypeError: x is not iterable"]),
        ('It raises "IndexError: no key". Please raise a ValueError.', ["IndexError: no key"]),
        ('It fails with "time unit needed".', ["time unit needed"]),
        ("`loads` raises BadPayload.", ["BadPayload"]),
        ("It prints none of them. I expect lines below 35 to be hidden.", []),
        ("ParseError has the wrong offset", []),
        ("KeyError when the cart is empty", ["KeyError"]),
        (UNWRAP, ["NumberOverflow"]),
        ("It is slow since version 1.2.3, and I get 3 warnings.", []),
        ("My test ends in AssertionError: lists differ", []),
    ],
)
def test_what_an_issue_quotes(issue, quoted):
    assert list(Symptoms.of(issue).quoted) == quoted


WRONG = 'With `cents("-12.34")` I get `-1166`, and expected `-1234`.'
FAR = "With a line `Grocer;-12.34` it prints `88.34`. It should print `87.66`."
UNDEFINED = "It throws `TypeError: Cannot read property 'match' of undefined`."


@pytest.mark.parametrize(
    ("issue", "failure", "fit"),
    [
        ("It is wrong.", "assert 1 == 2", "shows"),
        (TRACEBACK, "shop.errors.NoSuchItem: nothing is called 'fig'", "shows"),
        (TRACEBACK, "shop.errors.NoSuchItem: the cart is empty", "differs"),
        (TRACEBACK, "assert total(['pear']) == 3", "differs"),
        (TRACEBACK, "TypeError: total() takes 1 argument", "differs"),
        ("It raises a KeyError.", "Failed: DID NOT RAISE <class 'KeyError'>", "differs"),
        ("It should raise KeyError.", "Failed: DID NOT RAISE <class 'KeyError'>", "shows"),
        ("It ends in `KeyError: 'pear'`.", "KeyError: 'HOME'", "differs"),
        (UNDEFINED, "TypeError: Cannot read properties of undefined (reading 'match')", "shows"),
        (UNDEFINED, "TypeError: join is not a function", "differs"),
        (GO_PANIC, "panic: runtime error: index out of range [0] with length 0", "shows"),
        (GO_PANIC, "panic: runtime error: invalid memory address", "differs"),
        (RUST_PANIC, "panicked at src/lib.rs:9:5:\nattempt to subtract with overflow", "shows"),
        (WRONG, "assert -1166 == -1234", "shows"),
        (WRONG, "assert 1166 == 7", "differs"),
        (WRONG, "assert -11660 == -1234", "differs"),
        (WRONG, "TypeError: cents('-12.34') needs a currency", "differs"),
        ("It returns `[1,2]`.", "Expected: []\nReceived: [1, 2]", "shows"),
        ("It returns `'a b'`.", 'left: "a b"\nright: "a-b"', "shows"),
        ("`f('1.5')` crashes. I expected `15`.", "ValueError: no number: '1.5'", "silent"),
        (UNWRAP, "left: Err(NumberOverflow)", "shows"),
        (UNWRAP, "called `Option::unwrap()` on a `None` value", "differs"),
        ("Error: NumberOverflow", "left: Err(NumberOverflow)", "shows"),
        ('Error: unknown command "rem"', 'for "rem": [remove remove], want [remove]', "silent"),
        ("It prints `undefined`.", "TypeError: Cannot read properties of undefined", "differs"),
        ('It throws "no such unit".', "RangeError: no such unit", "shows"),
        ("It gives 12.", "pages_test.go:12: got 7, want 8", "differs"),
        (FAR, "assert -1166 == -1234\n +  where -1166 = cents('-12.34')", "silent"),
        (FAR, "assert 100 == 7\n +  where 100 = cents('1.00')", "differs"),
    ],
)
def test_a_failure_is_held_against_it(issue, failure, fit):
    assert Symptoms.of(issue).fit(failure) == fit


def test_an_input_in_the_test_counts_but_an_import_does_not():
    symptoms = Symptoms.of(f"{FAR} I use the package ledger.")
    assert symptoms.fit("expected 1 to be 2", 'expect(cents("-12.34")).toBe(2)') == "silent"
    assert symptoms.fit("expected 1 to be 2", 'import { cents } from "ledger"') == "differs"


def test_an_exception_that_the_reporter_catches_is_not_the_symptom():
    issue = (ROOT / "benchmarks/bugs/itsdangerous-timestamp-out-of-range/issue.md").read_text()
    assert Symptoms.of(issue).quoted == ("ValueError: year 3541488 is out of range",)
