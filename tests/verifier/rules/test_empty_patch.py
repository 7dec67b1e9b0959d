def test_refused(found):
    assert found({}) == "error"


def test_an_empty_file_is_a_change(found):
    assert found({"app/__init__.py": ""}) is None
