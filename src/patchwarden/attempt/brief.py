"""What a worker is told. With no shell, it depends on what the controller hands over."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from patchwarden.attempt.providers import context_tokens
from patchwarden.attempt.survey import likely_tests, named_files, outline
from patchwarden.attempt.workspace import visible_files
from patchwarden.host.prompts import ROOM, prompts_in, scale_for
from patchwarden.host.repository import EXECUTABLE, FILE, SYMLINK, Repository
from patchwarden.languages.roles import role_of
from patchwarden.records.attempt import Assignment, Question
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Comment, Incident
from patchwarden.records.settings.root import Settings

_PROMPTS = Path(__file__).with_name("prompts")
_OUTLINE = 8000
_NAMED_FILES, _EXAMPLES = 5, 2
_LINES_AROUND = 25
_EVIDENCE, _REPORT_AND_EVIDENCE = 56_000, 96_000
_LARGEST_FILE = 1024 * 1024


def write_brief(assignment: Assignment, repository: Repository, settings: Settings) -> Question:
    incident, base = assignment.incident, assignment.base
    # The examiner never sees a patch, not even an earlier one.
    revision = incident.revision if assignment.role == "fixer" else None
    tree = revision.tree if revision else base.tree
    scale = scale_for(context_tokens(settings.agent))
    files = visible_files(repository, tree, base.hidden)
    texts = [p for p, e in files.items() if e.mode in (FILE, EXECUTABLE) and e.size < _LARGEST_FILE]
    clues = _clues(assignment)
    named = dict(list(named_files(clues, texts).items())[:_NAMED_FILES])
    nearest = likely_tests(texts, list(named), clues)
    examples = islice(
        (path for path in nearest if role_of(path, settings.layout) == "test"), _EXAMPLES
    )

    def excerpts(places: dict[str, int | None]) -> list[tuple[str, int, str]]:
        return [(p, *_excerpt(repository.read(tree, p), line)) for p, line in places.items()]

    prompts = prompts_in(_PROMPTS, scale)
    message = prompts.get_template("brief.md").render(
        assignment=assignment,
        incident=incident,
        comments=_joined(incident.comments),
        evidence=_evidence(incident),
        evidence_room=_evidence_room(incident),
        revision=revision,
        review=_joined(revision.comments) if revision else "",
        plan=assignment.plan if assignment.role == "fixer" else None,
        feedback=assignment.feedback if assignment.role == "fixer" else None,
        guidance=settings.agent.guidance,
        conventions=conventions(repository, base.tree, base.hidden),
        outline=outline(files, int(_OUTLINE * scale)),
        named=excerpts(named),
        examples=excerpts({path: None for path in examples if path not in named}),
    )
    return Question(
        role=assignment.role,
        number=assignment.number,
        system_prompt=(_PROMPTS / (assignment.prompt or f"{assignment.role}.md")).read_text(
            "utf-8"
        ),
        message=message,
        tree=tree,
        hidden=base.hidden,
    )


def text_cuts(incident: Incident, settings: Settings) -> Iterator[Finding]:
    """Say which parts of the issue are too long for any role's brief."""
    texts = {
        "report": f"{incident.title}\n\n{incident.body}",
        "comments": _joined(incident.comments),
    }
    if revision := incident.revision:
        texts["revision"] = f"{revision.request}\n\n{_joined(revision.comments)}"
    for part, text in texts.items():
        if message := _cut(part, text, ROOM[part], settings):
            remedy = "Shorten it to what matters."
            yield Finding(rule="text-cut", severity="warning", message=message, remedy=remedy)


def evidence_cuts(incident: Incident, settings: Settings) -> Iterator[Finding]:
    if message := _cut("evidence", _evidence(incident), _evidence_room(incident), settings):
        remedy = "Give only the part that matters, or lower evidence.total_kb."
        yield Finding(rule="evidence-cut", severity="note", message=message, remedy=remedy)


def _cut(part: str, text: str, room: int, settings: Settings) -> str | None:
    size = int(room * scale_for(context_tokens(settings.agent)))
    if len(text) <= size:
        return None
    return f"The model saw only both ends of the {part}: {size:,} of {len(text):,} characters."


def _evidence_room(incident: Incident) -> int:
    # The SDK takes a message of over 200,000 characters out of the conversation.
    return min(_EVIDENCE, _REPORT_AND_EVIDENCE - min(len(incident.body), ROOM["report"]))


def _clues(assignment: Assignment) -> str:
    incident = assignment.incident
    comments = [comment.body for comment in incident.comments]
    parts = (*comments, _evidence(incident), *assignment.failing_tests, incident.body)
    return "\n".join((*parts, incident.title))


def _evidence(incident: Incident) -> str:
    items = (item for item in incident.evidence if item.in_scope)
    return "\n\n".join(f"[{e.id}] {e.category} from {e.source}\n{e.text}" for e in items)


def _joined(comments: tuple[Comment, ...]) -> str:
    def place(comment: Comment) -> str:
        line = f":{comment.line}" if comment.line else ""
        return f" on {comment.path}{line}" if comment.path else ""

    return "\n\n".join(f"{c.author}{place(c)}:\n{c.body}" for c in comments)


def conventions(repository: Repository, tree: str, hidden: tuple[str, ...]) -> str:
    """Return the trusted commit's AGENTS.md, which is often a link to another tool's file."""
    files = visible_files(repository, tree, hidden)
    entry = files.get("AGENTS.md")
    if entry and entry.mode == SYMLINK:
        entry = files.get(repository.blob(entry.blob).decode(errors="replace").removeprefix("./"))
    if entry and entry.mode in (FILE, EXECUTABLE) and entry.size < _LARGEST_FILE:
        return repository.blob(entry.blob).decode("utf-8-sig", errors="replace")
    return ""


def _excerpt(content: bytes | None, line: int | None) -> tuple[int, str]:
    """Return the lines round a line, or the first ones, and the number that they start at."""
    if not content or b"\0" in content:
        return 1, ""
    lines = [each.decode("utf-8-sig", errors="replace") for each in content.splitlines()]
    start = max(0, min(line or 0, len(lines)) - _LINES_AROUND - 1)
    return start + 1, "\n".join(lines[start : start + 2 * _LINES_AROUND + 1])
