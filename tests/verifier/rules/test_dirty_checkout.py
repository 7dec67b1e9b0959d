import pytest

POINTER = "version https://git-lfs.github.com/spec/v1\n"
LFS = {".gitattributes": "*.csv filter=lfs -text\n", "old.csv": POINTER}


@pytest.mark.parametrize("path", ["old.csv", "data/new é.csv"])
def test_a_file_of_lfs_is_refused_by_name(verdict, path):
    (finding,) = verdict({path: "a,b\n"}, LFS).findings
    assert (finding.rule, finding.severity) == ("dirty-checkout", "error")
    assert "Git LFS" in finding.message


def test_a_pointer_may_move_or_go(found):
    assert found({"old.csv": None, "new.csv": POINTER}, LFS) is None


def test_a_nearer_file_of_attributes_wins(found):
    assert found({"small/a.csv": "a\n"}, {**LFS, "small/.gitattributes": "* -filter\n"}) is None


@pytest.mark.parametrize(
    ("given", "content", "severity"),
    [
        ("text", "a\r\n", "error"),
        ("eol=crlf", "a\r\n", "error"),
        ("text", "a\n", None),
        ("text=auto", "a\r\n", None),
        ("-text eol=lf", "a\r\n", None),
        ("ident", "$Id: 12 $\n", "error"),
        ("filter=strip", "a\n", "warning"),
    ],
)
def test_what_git_would_convert(found, given, content, severity):
    assert found({"a.txt": content}, {".gitattributes": f"*.txt {given}\n"}) == severity
