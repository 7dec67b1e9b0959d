"""What a worker is told. With no shell, it depends on what the controller hands over."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from patchwarden.agent.prompts import (
    ROOM,
    cut_notice,
    joined,
    outline,
    prompts_in,
    scale_for,
)
from patchwarden.agent.providers import context_tokens
from patchwarden.agent.workspace import visible_files
from patchwarden.config.settings import Settings
from patchwarden.conventions.changelog import find_changelog
from patchwarden.conventions.files import Files
from patchwarden.conventions.guidance import guidance
from patchwarden.fixing.excerpts import Finder
from patchwarden.fixing.feedback import Edits, Feedback
from patchwarden.fixing.search import Query
from patchwarden.host.repository import Repository
from patchwarden.kinds import TESTED_KINDS
from patchwarden.languages.recipe import Recipe
from patchwarden.records.approval import FixPlan
from patchwarden.records.attempt import Question
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Base, Kind
from patchwarden.sandbox.interpreter import interpreter_of

_PROMPTS = Path(__file__).with_name("prompts")
_OUTLINE, _CODE, _TESTS = 8000, 14_000, 8000
_EVIDENCE, _REPORT_AND_EVIDENCE = 56_000, 96_000
_MOST_TOLD = 20


class Redo(Record):
    """Why the examiner is asked a second time."""

    fault: str
    tree: str | None
    """Its first tests, unless policy refused them."""


class AgentTask(Record):
    """What the fixer or the examiner is to do in one attempt."""

    role: Literal["fixer", "examiner"]
    kind: Kind = "fix"
    prompt: str = ""
    """The file that holds the system prompt, if it is not named after the role."""
    number: int
    """The attempt, from 1."""
    incident: Incident
    base: Base
    test_command: str
    interpreter: str = ""
    """The version of the language, where it is known."""
    failing_tests: tuple[str, ...] = ()
    """For a failing-CI incident, what the baseline reproduced."""
    plan: FixPlan | None = None
    """From a diagnosis, if there was one. Only the fixer is shown it."""
    approved: bool = False
    """Whether the plan's paths bind."""
    feedback: Feedback | None = None
    redo: Redo | None = None

    @property
    def origin(self) -> str:
        """What the first attempt starts from. The examiner sees no patch, not even an old one."""
        revision = self.incident.revision
        return revision.tree if revision and self.role == "fixer" else self.base.tree

    @property
    def kept(self) -> Edits | None:
        return self.feedback.kept if self.feedback and self.role == "fixer" else None

    @property
    def tree(self) -> str:
        """What this worker starts from."""
        if self.redo and self.redo.tree:
            return self.redo.tree
        return self.kept.tree if self.kept else self.origin


def first_task(base: Base, recipes: Sequence[Recipe], incident: Incident) -> AgentTask:
    """Return what any worker is told of the issue, and of how the tests are run."""
    told = recipes[:_MOST_TOLD]
    commands = [recipe.command_from_top if told[1:] else recipe.command for recipe in told]
    return AgentTask(
        role="fixer",
        number=1,
        incident=incident,
        base=base,
        test_command="\n".join(commands),
        interpreter="\n".join(dict.fromkeys(filter(None, map(interpreter_of, told)))),
    )


def write_brief(task: AgentTask, repository: Repository, settings: Settings) -> Question:
    """Gather what the worker needs into one question, cut to the model's context."""
    incident, base, tree = task.incident, task.base, task.tree
    revision = incident.revision if task.role == "fixer" else None
    scale = scale_for(context_tokens(settings.agent))
    files = visible_files(repository, tree, base.hidden)
    finder = Finder(repository, files, settings.layout, Query(incident.title, _clues(task)))
    excerpts = finder.excerpts(int(_CODE * scale), int(_TESTS * scale) * (task.kind != "docs"))
    trusted = Files(repository, base.tree, base.hidden)
    # An approved plan names every path, and a revision has its entry.
    is_news = task.role == "fixer" and task.kind in TESTED_KINDS and not (task.approved or revision)
    changelog = find_changelog(trusted) if is_news and settings.pull_request.changelog else None
    prompts = prompts_in(_PROMPTS, scale)
    message = prompts.get_template("brief.md").render(
        task=task,
        incident=incident,
        comments=joined(incident.comments),
        evidence=_evidence(incident),
        evidence_room=_evidence_room(incident),
        revision=revision,
        review=joined(revision.comments) if revision else "",
        plan=task.plan if task.role == "fixer" else None,
        feedback=task.feedback if task.role == "fixer" else None,
        guidance=settings.agent.guidance,
        conventions=guidance(trusted),
        changelog=changelog.place if changelog else "",
        outline=outline(files, int(_OUTLINE * scale)),
        excerpts=excerpts,
    )
    allow_test_changes, tested = settings.policy.allow_test_changes, task.kind in TESTED_KINDS
    system_prompt = prompts.get_template(task.prompt or f"{task.role}.md").render(
        task=task,
        allow_test_changes=allow_test_changes,
        may_overturn=tested and allow_test_changes is not False,
        takes_snapshots=task.kind != "docs",
    )
    return Question(
        role=task.role,
        number=task.number,
        system_prompt=system_prompt,
        message=message,
        tree=tree,
        hidden=base.hidden,
    )


def evidence_cuts(incident: Incident, settings: Settings) -> Iterator[Finding]:
    """Tell the user if the brief has no room for all the evidence."""
    if message := cut_notice("evidence", _evidence(incident), _evidence_room(incident), settings):
        remedy = "Give only the part that matters, or lower evidence.total_kb."
        yield Finding(rule="evidence-cut", severity="note", message=message, remedy=remedy)


def _evidence_room(incident: Incident) -> int:
    # The SDK takes a message of over 200,000 characters out of the conversation.
    return min(_EVIDENCE, _REPORT_AND_EVIDENCE - min(len(incident.body), ROOM["report"]))


def _clues(task: AgentTask) -> str:
    incident = task.incident
    comments = [comment.body for comment in incident.comments]
    parts = (*comments, _evidence(incident), *task.failing_tests, incident.body)
    return "\n".join((*parts, incident.title))


def _evidence(incident: Incident) -> str:
    items = (item for item in incident.evidence if item.in_scope)
    return "\n\n".join(f"[{e.id}] {e.category} from {e.source}\n{e.text}" for e in items)
