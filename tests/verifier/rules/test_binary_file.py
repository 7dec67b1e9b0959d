import pytest


@pytest.mark.parametrize(
    "content",
    [
        b"\0",
        b"x\n" * 9000 + b"\0",
        b"\x89PNG\x01\x02",
        "x".encode("utf-16"),
        b"version https://git-lfs.github.com/spec/v1\n",
    ],
    ids=["nul", "late-nul", "no-nul", "utf-16", "lfs"],
)
def test_refused(found, content):
    assert found({"a.dat": content}) == "error"


def test_legacy_text_is_text(found):
    assert found({"a.txt": "café\n".encode("latin-1")}) is None


def test_a_binary_may_move_or_go(found):
    assert found({"a": None, "b": b"\0", "c": None}, {"a": b"\0", "c": b"\0\0"}) is None


def test_an_edit_to_wide_text_is_shown(found):
    assert found({"a.rc": "y".encode("utf-16")}, {"a.rc": "x".encode("utf-16")}) == "warning"
