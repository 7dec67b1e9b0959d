import pytest

from patchwarden.host.repository import SYMLINK

OLD, NEW = (SYMLINK, "old"), (SYMLINK, "new")


@pytest.mark.parametrize(
    ("old", "new"), [(None, NEW), (OLD, NEW), (OLD, None), (OLD, "text"), ("text", NEW)]
)
def test_refused(found, old, new):
    assert found({"a": new}, {"a": old}) == "error"


def test_an_untouched_one_is_not_blamed(found):
    assert found({"b": ""}, {"a": OLD}) is None
