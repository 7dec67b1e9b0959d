import pytest


@pytest.mark.parametrize(
    "text",
    [
        "# \u202e",
        "# \u2066",
        "x = 'a\u200bb'",
        "x = 'a\u200db'",
        "# \U000e0041",
        "x = 1\n\ufeff",
        "# a\ufe01",
        "# \U0001f600\ufe0f\ufe01",
        "x = '\u3164'",
        "# a\rx = 1",
        "# \x1b[2K",
        "# a\u200f",
        "# coding: utf-7\n",
        "p\u0430rse = 1",
    ],
)
def test_refused(found, text):
    assert found({"a.py": text}) == "error"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffx = 1\n",
        "x = 1\r\ny = 2\r\n",
        "x = '\U0001f468\u200d\U0001f469 \u2764\ufe0f\u200d\U0001f525 1\ufe0f\u20e3'",
        "x = '\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645'",
        "x = '\u05d0\u200f'",
        "x = '1\u00a0000 \u0438\u043c\u044f'",
        "x = '\\u202e'",
        "# coding: latin-1\nx = 'é'".encode("latin-1"),
        "\u0394t = 1",
    ],
)
def test_allowed(found, text):
    assert found({"a.py": text}) is None


def test_docs_are_checked_too(found):
    assert found({"README.md": "Hello\U000e0041"}) == "error"


def test_what_the_base_had_is_not_blamed(found):
    assert found({"a.py": "y = '\u200b'\n"}, {"a.py": "x = '\u200b'\n"}) is None
