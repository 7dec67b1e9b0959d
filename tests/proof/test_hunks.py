import pytest

from patchwarden.proof.hunks import source_hunks
from tests.support.repos import candidate_with


@pytest.mark.parametrize("name", ["a.txt", "a b/c d.txt", 'é "q".txt'])
def test_each_hunk_can_be_taken_back_alone(repository_of, name):
    repository = repository_of({name: b"1\r\n2\r\n3\x0c\r\n-- 4\r\n5\xff"})
    candidate = candidate_with(repository, {name: b"0\r\n1\r\n2\r\n3\x0c\r\n5\xff\r\n"})
    trees = [repository.edit(candidate.tree, h.undo) for h in source_hunks(repository, candidate)]
    assert [repository.read(tree, name) for tree in trees] == [
        b"1\r\n2\r\n3\x0c\r\n5\xff\r\n",
        b"0\r\n1\r\n2\r\n3\x0c\r\n-- 4\r\n5\xff",
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "inert"),
    [
        ("a.py", "x = (1)\n", "x = 1  # one\n", True),
        ("a.py", 'x = "# a"\n', 'x = "# b"\n', False),
        ("a.js", "f()\n", "// why\nf() /* how */\n", True),
        ("a.js", "f(`a\n`)\n", "f(`a\n\n`)\n", False),
        ("a.go", "package a\n", "//go:build linux\npackage a\n", False),
        ("a.c", "#include <a.h>\n", "#include <b.h>\n", False),
        ("a.unknown", "x\n", "x \n", False),
    ],
)
def test_comments_and_layout_are_inert(repository_of, name, old, new, inert):
    repository = repository_of({name: old})
    hunks = source_hunks(repository, candidate_with(repository, {name: new}))
    assert [hunk.inert for hunk in hunks] == [inert]
