import ast

import pytest

from patchwarden.errors import OutOfTime
from patchwarden.host.deadline import Deadline
from patchwarden.verifier.checks.hunks import source_hunks
from tests.support.repos import candidate_with

CLASS = "class A:\n    a = 1\n{1}b = 2  # {0}\n\n\nz = 3\n"


@pytest.mark.parametrize("name", ["a.txt", "a b/c d.txt", 'é "q".txt'])
def test_each_hunk_can_be_taken_back_alone(repository_of, name):
    repository = repository_of({name: b"1\r\n2\r\n3\x0c\r\n-- 4\r\n5\xff"})
    candidate = candidate_with(repository, {name: b"0\r\n1\r\n2\r\n3\x0c\r\n5\xff\r\n"})
    trees = [repository.edit(candidate.tree, h.undo()) for h in source_hunks(repository, candidate)]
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
        ("a.py", "#!/usr/bin/python\nx = 1\n", "#!/usr/bin/env python3\nx = 1\n", False),
        ("a.py", "x = 1\n", "# -*- coding: latin-1 -*-\nx = 1\n", False),
        ("a.py", "x = 1\n", "x = 1  # type: ignore\n", False),
        ("a.py", "# /// script\n# a = 1\n# ///\n", "# /// script\n# a = 2\n# ///\n", False),
        ("a.py", CLASS.format("b", "    "), CLASS.format("c", "    "), True),
        ("a.py", CLASS.format("b", "    "), CLASS.format("b", ""), False),
        ("a.py", 'x = """\n# a\n"""\n', 'x = """\n# b\n"""\n', False),
        ("a.sh", "#!/bin/sh\nls\n", "#!/bin/bash\nls\n", False),
        ("a.sh", "# a\nls\n", "# b\nls\n", True),
        ("a.sh", "cat <<E\n# a\nE\n", "cat <<E\n# b\nE\n", False),
        ("a.yml", "a: |\n  b\n  c\n", "a: |\n  b\n\n  c\n", False),
        ("a.rb", "x = 1\n", "# frozen_string_literal: true\nx = 1\n", False),
        ("a.ts", "f()\n", "// @ts-nocheck\nf()\n", False),
        ("a.ts", "f()\n", '/// <reference types="a" />\nf()\n', False),
        ("a.jsx", "/**\n * @jsx a\n */\nf()\n", "/**\n * @jsx b\n */\nf()\n", False),
        ("a.js", "/**\n * @param a\n */\nf()\n", "/**\n * @param b\n */\nf()\n", True),
        ("a.css", "a { b: url(http://c/d) }\n", "a { b: url(http://c/e) }\n", False),
        ("a.go", "//go:embed a\nvar s string\n", "//go:embed b\nvar s string\n", False),
        ("a.go", '// int a;\nimport "C"\n', '// int b;\nimport "C"\n', False),
        ("a.txt", "a\nb\n", "a\n\nb\n", False),
        ("a.html", "<pre>a\nb</pre>\n", "<pre>a\n\nb</pre>\n", False),
        ("a.unknown", "x\n", "x \n", False),
    ],
)
def test_comments_and_layout_are_inert(repository_of, name, old, new, inert):
    repository = repository_of({name: old})
    hunks = source_hunks(repository, candidate_with(repository, {name: new}))
    assert [hunk.inert for hunk in hunks] == [inert]


def test_code_that_two_hunks_comment_out_is_a_change(repository_of):
    repository = repository_of({"a.js": "f()\ng()\nh()\n"})
    candidate = candidate_with(repository, {"a.js": "f()\n/*\ng()\n*/\nh()\n"})
    assert [hunk.inert for hunk in source_hunks(repository, candidate)] == [False, False]


@pytest.mark.parametrize(("header", "indent"), [("", ""), ("class Rates:\n", "    ")])
def test_a_file_is_not_parsed_again_for_each_hunk(repository_of, monkeypatch, header, indent):
    def module(step):
        one = "{0}def rate_{1}(x):\n{0}    y = x + {2}\n{0}    return y * 2\n"
        return header + "".join(one.format(indent, n, n + step * (n % 4 == 1)) for n in range(400))

    repository = repository_of({"a.py": module(0)})
    candidate = candidate_with(repository, {"a.py": module(1)})
    sizes, parse = [], ast.parse
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", lambda text: sizes.append(len(text)) or parse(text))
        kinds = [(hunk.inert, hunk.is_routine) for hunk in source_hunks(repository, candidate)]
    assert kinds == [(False, False)] * 100
    assert sum(sizes) < 4 * len(module(0))


def test_the_budget_holds_while_hunks_are_read(repository_of):
    repository = repository_of({"a.py": "x = 1\n"})
    candidate = candidate_with(repository, {"a.py": "x = 2\n"})
    with pytest.raises(OutOfTime):
        source_hunks(repository, candidate, Deadline(0).check)
