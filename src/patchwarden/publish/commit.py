"""The title and the commit message. The model's words stay out of the repository's history."""

from collections.abc import Sequence

from patchwarden.conventions import titles
from patchwarden.publish.markdown import fit, plain
from patchwarden.records.incident import Incident
from patchwarden.records.patch import VerifiedPatch
from patchwarden.records.result import RunReport

KIND_TRAILER = "Patchwarden-Kind"
ACTIONS_SIGNER = "github-actions[bot] <41898282+github-actions[bot]@users.noreply.github.com>"
"""The author of a commit that is made with GITHUB_TOKEN."""

TITLE_LENGTH = 120
_SUBJECT_LENGTH = 72
_TESTS_IN_COMMIT = 10
_LINE, _LINTED_LINE = 200, 96
"""Characters of a test's name. commitlint refuses a line of over 100."""
_SHOWN = {
    "refactor": "The suite passes. No test shows what the change does.",
    "docs": "Only documents, comments and docstrings changed.\nNothing checked what they say.",
    "dependencies": "The suite passes with the changed dependencies installed.",
}
"""What a commit says of a kind that has no failing test."""


def commit_message(report: RunReport) -> str:
    """Return only what was proved. A sign-off by the commit's author is the sender's to add."""
    verified = verified_in(report)
    proof, candidate = verified.proof, verified.allowed.candidate
    width = _LINTED_LINE if report.conventions.style.form == "conventional" else _LINE
    lines = [title(report, _SUBJECT_LENGTH)]
    lines += _tests("The old version of these tests no longer passes:", proof.overturned, width)
    red = [test.id for test in proof.red]
    lines += _tests("These tests failed before, and now pass:", red, width)
    if not proof.red:
        lines += ["", _SHOWN[proof.kind]]
    if closing := closes(report):
        lines += ["", closing]
    lines += [
        "",
        f"{KIND_TRAILER}: {proof.kind}",
        f"Patchwarden-Grade: {verified.grade}",
        f"Patchwarden-Base: {candidate.base.commit}",
        f"Patchwarden-Tree: {candidate.tree}",
    ]
    return "\n".join(lines) + "\n"


def signed(message: str, sign_off: bool | str, author: str = ACTIONS_SIGNER) -> str:
    """Add the last trailer, if the settings ask for one."""
    signer = author if sign_off is True else sign_off
    return f"{message}Signed-off-by: {signer}\n" if signer else message


def title(report: RunReport, limit: int = TITLE_LENGTH) -> str:
    """Return one line, by the configured pattern or else in the history's style."""
    verified, style = verified_in(report), report.conventions.style
    kind, changes = verified.proof.kind, verified.allowed.candidate.changes
    paths = [change.path for change in changes]
    sources = [change.path for change in changes if change.role == "source"] or paths
    is_order = False
    if report.incident:
        words = " ".join(fit(report.incident.title, 4 * TITLE_LENGTH).split())
    elif test := next(iter(verified.proof.red), None):
        words, is_order = f"Make {test.id} pass", kind == "fix"
    else:
        words = f"Change {''.join(paths[:1])}" + f" and {len(paths) - 1} more" * (len(paths) > 1)
    if pattern := report.conventions.title:
        values = {
            "type": plain(titles.type_of(style, kind)),
            "scope": plain(titles.scope_of(style, sources)),
            "number": str(issue_number(report.incident) or ""),
        }
        # The words give way, so that the end of the pattern is kept.
        room = max(20, limit - len(titles.filled(pattern, values | {"title": "…"})) + 1)
        line = titles.filled(pattern, values | {"title": fit(plain(titles.bare(words)), room)})
        return fit(line or plain(words), TITLE_LENGTH)
    line = titles.styled(style, kind, words, sources, is_order=is_order)
    return fit(plain(line + "." * (style.full_stop and line[-1] not in ".?!")), limit)


def closes(report: RunReport) -> str:
    """Return the words that close the issue, if there is one."""
    verb = "Fixes" if verified_in(report).proof.kind == "fix" else "Closes"
    return f"{verb} #{number}" if (number := issue_number(report.incident)) else ""


def verified_in(report: RunReport) -> VerifiedPatch:
    """Return the patch, without which there is no commit."""
    if report.verified is None:
        raise ValueError("only a verified patch can become a commit or a pull request")
    return report.verified


def issue_number(incident: Incident | None) -> int | None:
    """Return nothing for a failed run, or for an issue file with no number."""
    return incident.number if incident and incident.kind == "issue" else None


def _tests(heading: str, ids: Sequence[str], width: int) -> list[str]:
    lines = [f"- {fit(plain(name), width)}" for name in ids[:_TESTS_IN_COMMIT]]
    if len(ids) > _TESTS_IN_COMMIT:
        lines.append(f"- and {len(ids) - _TESTS_IN_COMMIT} more")
    return ["", heading, *lines] if ids else []
