import pytest

from patchwarden.host.repository import EXECUTABLE

SCRIPT = (EXECUTABLE, "x")


@pytest.mark.parametrize(("old", "new"), [("x", SCRIPT), (SCRIPT, "x"), (None, SCRIPT)])
def test_refused(found, old, new):
    assert found({"a": new}, {"a": old}) == "error"


@pytest.mark.parametrize("edits", [{"a": (EXECUTABLE, "y")}, {"a": None, "b": SCRIPT}])
def test_an_executable_may_be_edited_or_moved(found, edits):
    assert found(edits, {"a": SCRIPT}) is None
