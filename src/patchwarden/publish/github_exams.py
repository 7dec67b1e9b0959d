"""The examiner's tests for an issue, kept where only a token that can push may write.

refs/patchwarden/exams/issue-N    a commit, on no branch, that holds the newest as `exam.json`

A fork's run can upload an artifact and fill its own cache, and any app can write a comment.
"""

from contextlib import suppress

from pydantic import ValidationError

from patchwarden.errors import GitHubError
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.host.repository import FILE, Entry
from patchwarden.records.base import indented
from patchwarden.records.exam import WrittenExam

_FILE = "exam.json"
_MOST_KB = 256


def read_exam(github: GitHubRepository, issue: int) -> WrittenExam | None:
    """Return the tests that are kept for an issue, whichever text of it they were written from."""
    if commit := github.mark(_name(issue)):
        with suppress(ValidationError):
            return WrittenExam.model_validate_json(github.small_file(commit, _FILE))
    return None


def keep_exam(github: GitHubRepository, issue: int, exam: WrittenExam) -> None:
    """Put them in place of any that were kept before."""
    content, name = indented(exam), _name(issue)
    if len(content) > _MOST_KB * 1024:
        raise GitHubError(f"They are larger than {_MOST_KB} KB.")
    tree = github.store_tree(None, {_FILE: Entry(FILE, github.store_blob(content), len(content))})

    def look_then_write() -> None:
        old = github.mark(name)
        if old and github.commit(old).tree.sha == tree:
            return
        message = f"Keep the examiner's tests for issue {issue}\n"
        commit = github.store_commit(message, tree, [old] if old else [])
        (github.advance_mark if old else github.create_mark)(name, commit)

    github.persist(look_then_write)


def _name(issue: int) -> str:
    return f"exams/issue-{issue}"
