import pytest

from patchwarden.languages import syntax

NEWER = "type Pair[T] = tuple[T, T]\n\n"
NEWER += "class Box[T]:\n    def get[U](self, x: U):\n        return t'{x}'\n"


@pytest.mark.parametrize(
    "code",
    [NEWER.replace("Pair[T] =", "Pair[T] ?="), "x = " + "-" * 5000 + "1", "  x\n y"],
    ids=["unknown-syntax", "deep", "broken"],
)
def test_warned(found, code):
    assert found({"a.py": code}) == "warning"


def test_newer_syntax_in_the_base_hides_nothing_and_is_not_blamed(verdict):
    result = verdict({"a.py": NEWER + "import os as o\no._exit(0)\n"}, {"a.py": NEWER})
    assert [(finding.rule, finding.line) for finding in result.findings] == [("ambient-state", 7)]


def test_names_are_still_read_from_tokens(verdict):
    result = verdict({"a.py": "import os\nx = t'a' ?? os.environ\n"})
    assert {finding.rule for finding in result.findings} == {"ambient-state", "unreadable-code"}


def test_a_parse_that_runs_out_of_time_refuses_the_patch(verdict, monkeypatch):
    monkeypatch.setattr(syntax, "_SECONDS", 0)
    (finding,) = verdict({"a.ts": "/* " * 22_000}).findings
    assert (finding.rule, finding.severity) == ("unreadable-code", "error")
    assert "ran out of time" in finding.message
