"""A toy language that keeps tests in its source files, added as any language is: by one row."""

import random
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import patchwarden
from patchwarden.config.settings import Layout
from patchwarden.languages import table
from patchwarden.languages.base import FileKind, Language, RunnerTerms
from patchwarden.languages.places import REPORT
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.roles import base_with, part_of, role_of
from patchwarden.languages.suite import SuiteCommand, conclude
from patchwarden.records.suite import CaseResult
from patchwarden.verifier.checks.hunks import source_hunks
from tests.support.repos import candidate_with, commit
from tests.support.scripts import scripted, writing

# A toy file is a shell script, and each of its lines `check NAME CONDITION...` is a test.
RUN = """check() {{ name=$1; shift; test "$@"; echo "{file} $name $?" >>{report}; }}
. ./{file}
"""


def checks(content):
    lines = enumerate(content.split(b"\n"))
    return [range(number, number + 1) for number, line in lines if line.startswith(b"check ")]


def detect(project, settings):
    return Recipe(ecosystem="toy", runner="sh", command="toy", image="patchwarden-base/python:3.11")


def suite_command(recipe, project, selection):
    def read(report, exit_code):
        cases = [
            CaseResult(id=name, file=file, group=name, status="failed" if int(code) else "passed")
            for file, name, code in map(str.split, report.decode().splitlines())
            if name in (selection.ids or [name])
        ]
        return conclude(cases, [], int(any(case.status == "failed" for case in cases)), {})

    files = selection.files or [path for path in project.files if path.endswith(".toy")]
    runs = "".join(RUN.format(file=shlex.quote(file), report=REPORT) for file in files)
    return SuiteCommand(command=f": >{REPORT}\n{runs}", read=read)


TOY = Language(
    name="toy",
    suffixes=(".toy",),
    files={FileKind.TEST: "*_checks.toy"},
    markers=("toy.mod",),
    detect=detect,
    suite_command=suite_command,
    runners=RunnerTerms(programs="toy", filters="--only"),
    inline_tests=checks,
)


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setattr(table, "LANGUAGES", (*table.LANGUAGES, TOY))


def content_with(repository, *parts):
    """Return a.toy as it is on the base with each (candidate, role)."""
    changes = [change for patch, role in parts for change in part_of(repository, patch, role)]
    content = repository.read(base_with(repository, parts[0][0].base.tree, changes), "a.toy")
    return None if content is None else content.decode()


@pytest.mark.parametrize(
    ("old", "new", "with_tests", "with_source"),
    [
        ("a\n\ncheck 1\n", "b\n\ncheck 1\ncheck 2\n", "a\n\ncheck 1\ncheck 2\n", "b\n\ncheck 1\n"),
        ("a\ncheck 1\n", "b\ncheck 2\n", "a\ncheck 2\n", "b\ncheck 1\n"),
        ("a", "b\ncheck 1", "a\ncheck 1", "b\n"),
        (None, "a\ncheck 1\n", "check 1\n", "a\n"),
        ("a\ncheck 1\n", None, "a\n", "check 1\n"),
        ("a\n", None, "a\n", None),
        ("\0\ncheck 1\n", "b\0\ncheck 2\n", "\0\ncheck 2\n", "b\0\ncheck 1\n"),
    ],
    ids=["apart", "one hunk", "no last newline", "added", "removed", "no tests", "binary"],
)
def test_a_file_with_both_roles_is_split(repository_of, old, new, with_tests, with_source):
    repository = repository_of({"toy.mod": ""} if old is None else {"a.toy": old})
    patch = candidate_with(repository, {"a.toy": new})
    assert content_with(repository, (patch, "test")) == with_tests
    assert content_with(repository, (patch, "source")) == with_source


@pytest.mark.parametrize("seed", range(5))
def test_each_part_has_its_own_new_lines_and_the_others_old_ones(repository_of, seed):
    choose = random.Random(seed).choices
    old, new = ("".join(choose(["a\n", "b\n", "check 1\n", "check 2\n"], k=40)) for _ in "12")
    repository = repository_of({"a.toy": old})
    patch = candidate_with(repository, {"a.toy": new})

    def lines(text, tests):
        return [line for line in text.splitlines() if line.startswith("check") == tests]

    for role, tests in (("test", True), ("source", False)):
        part = content_with(repository, (patch, role))
        assert lines(part, tests) == lines(new, tests)
        assert lines(part, not tests) == lines(old, not tests)


def test_one_patchs_source_meets_anothers_tests_in_one_file(repository_of):
    repository = repository_of({"a.toy": "a\ncheck old\n"})
    fix = candidate_with(repository, {"a.toy": "b\ncheck old\ncheck own\n"})
    exam = candidate_with(repository, {"a.toy": "c\ncheck old\ncheck exam\n"})
    both = content_with(repository, (fix, "source"), (exam, "test"))
    assert both == "b\ncheck old\ncheck exam\n"


def test_only_source_hunks_are_taken_back_and_the_new_tests_stay(repository_of):
    repository = repository_of({"a.toy": "a\n\nb\ncheck 1\n"})
    patch = candidate_with(repository, {"a.toy": "check 0\nA\n\nB\ncheck 2\n"})
    found = {
        hunk.line: repository.read(repository.edit(patch.tree, hunk.undo()), "a.toy")
        for hunk in source_hunks(repository, patch)
    }
    assert found == {2: b"check 0\na\n\nB\ncheck 2\n", 4: b"check 0\nA\n\nb\ncheck 2\n"}
    assert not source_hunks(repository, candidate_with(repository, {"a.toy": "a\n\nb\n"}))


def test_other_files_keep_the_role_of_their_path(repository_of, monkeypatch):
    repository = repository_of({"toy.mod": ""})
    patch = candidate_with(repository, {"a_checks.toy": "a\n", "b.toy": "a\ncheck 1\n"})
    assert role_of("a_checks.toy", Layout()) == "test"
    assert [c.path for c in part_of(repository, patch, "source")] == ["b.toy"]
    monkeypatch.setattr(
        table, "LANGUAGES", (*table.LANGUAGES[:-1], replace(TOY, inline_tests=None))
    )
    assert [c.path for c in part_of(repository, patch, "test")] == ["a_checks.toy"]


def doubling(body, *more, zero="0"):
    tests = (f"zero $(double 0) = {zero}", *more)
    return {"a.toy": f"double() {{ echo $(({body})); }}\n" + "".join(f"check {t}\n" for t in tests)}


@pytest.mark.engine
@pytest.mark.slow
def test_a_fix_and_its_tests_in_one_file_are_proved_and_cross_checked(tmp_path):
    repo = commit(tmp_path / "repo", {"toy.mod": "", **doubling("$1 * $1")})
    (tmp_path / "issue.md").write_text("# Doubling is wrong\n\nTwice 3 comes out as 9.\n")
    three = "three $(double 3) = 6"
    # The first attempt passes its own tests, because it rewrites the old one that it breaks.
    # The examiner did not foresee that.
    attempts = [doubling("$1 + 3", three, zero="3"), doubling("$1 * 2", three)]
    exam = doubling("$1 * $1", "five $(double 5) = 10")
    model = scripted(tmp_path, fixer=list(map(writing, attempts)), examiner=[writing(exam)])
    result = patchwarden.fix(repo, tmp_path / "issue.md", model)
    assert (result.outcome, result.grade, result.attempts) == ("verified", "cross-checked", 2)
    records = (path.read_text() for path in Path(result.run).rglob("*.json*"))
    assert any("zero expects something else now" in text for text in records)
