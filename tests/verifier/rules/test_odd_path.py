import pytest


@pytest.mark.parametrize(
    "path",
    [
        "a\nb.py",
        "a\u202eb.py",
        "a\u200b.py",
        ".git./x",
        "GIT~1/x",
        "\uff0egit/x",
        "a\\b.py",
        "-rf",
        "a /b",
        "nul.txt",
        "$(x).py",
        "a" * 300,
    ],
)
def test_refused(found, path):
    assert found({path: "x\n"}) == "error"


@pytest.mark.parametrize(
    "path", ["tests/data/café march.txt", "pages/[...slug].tsx", "app/(auth)/$id.ts", "数据/表.txt"]
)
def test_allowed(found, path):
    assert found({path: "x\n"}) is None


@pytest.mark.parametrize("path", ["app/Money.py", "App/other.py", "cafe\u0301.txt"])
def test_collision(found, path):
    assert found({path: ""}, {"app/money.py": "", "caf\u00e9.txt": ""}) == "error"


def test_a_change_of_case_is_no_collision(found):
    assert found({"Notes.md": None, "notes.md": "x"}, {"Notes.md": "x"}) is None


def test_what_the_base_had_is_not_blamed(found):
    assert found({"a:b/new.py": "", "X": "2"}, {"a:b/old.py": "", "x": "", "X": "1"}) is None
