import pytest

FIXTURE = "import pytest\n\n@pytest.fixture\ndef rows():\n    return []\n"


@pytest.mark.parametrize("old", [None, "import pytest\n"])
def test_a_fixture_is_allowed_with_this_note_alone(verdict, old):
    result = verdict({"tests/conftest.py": FIXTURE}, {"tests/conftest.py": old})
    assert [(f.rule, f.severity) for f in result.findings] == [("shared-fixture", "note")]


def test_a_comment_is_not_worth_one(found):
    assert found({"conftest.py": "# Note\n" + FIXTURE}, {"conftest.py": FIXTURE}) is None
