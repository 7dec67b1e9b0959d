"""The model's side of a run, as the rest of the product sees it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from patchwarden.attempt.brief import write_brief
from patchwarden.attempt.conversation import Conversation
from patchwarden.attempt.failures import RequestFailed
from patchwarden.attempt.launch import launch, relay
from patchwarden.attempt.meter import Meter
from patchwarden.attempt.providers import client_of, context_tokens, parse_model
from patchwarden.attempt.script import load_script, turns_for
from patchwarden.attempt.workspace import Workspace
from patchwarden.errors import HostError, OutOfTime, UnusablePatch
from patchwarden.host.repository import Repository
from patchwarden.host.scope import Scope
from patchwarden.protocol import Client, Script, ToolName, WorkerRequest
from patchwarden.records.attempt import Answer, Assignment, Proposal, Question, ToolCall
from patchwarden.records.finding import Finding
from patchwarden.records.settings.root import Settings
from patchwarden.records.usage import Usage

ALL_TOOLS: tuple[ToolName, ...] = get_args(ToolName)
READING_TOOLS: tuple[ToolName, ...] = ("ls", "read_file", "glob", "grep")

# The controller's deadline comes first, so that running out of time is not taken for a crash.
_GRACE_SECONDS = 2
_LONGEST_LIFE = 7 * 24 * 3600


class Agent:
    """One for each run. Its workers may run at the same time, and share one budget."""

    def __init__(
        self,
        scope: Scope,
        repository: Repository,
        settings: Settings,
        on_tool_call: Callable[[str, ToolCall], None],
    ) -> None:
        """`on_tool_call` gets a label such as "fixer-1", on the thread that awaits the worker."""
        self._scope = scope
        self._repository = repository
        self._settings = settings
        self._on_tool_call = on_tool_call
        self._provider, self._name = parse_model(settings.agent)
        self._scripts = {} if self._provider else load_script(Path(self._name))
        self._meter = Meter(settings)

    @property
    def usage(self) -> Usage:
        """All that has been spent so far, also by workers that failed or were killed."""
        return self._meter.usage

    @property
    def notes(self) -> tuple[Finding, ...]:
        return self._meter.notes

    def propose(self, assignment: Assignment, scope: Scope | None = None) -> Proposal:
        """Let a fresh worker edit a fresh copy, and return the tree that it makes."""
        scope = scope or self._scope
        question = write_brief(assignment, self._repository, self._settings)
        with self._workspace(scope, question.tree) as workspace:
            answer = self._converse(scope, question, workspace, ALL_TOOLS)
            tree, findings = None, answer.findings
            try:
                tree = workspace.edited_tree()
            except UnusablePatch as error:
                findings += (Finding.of(error),)
        return Proposal(
            ending=answer.ending,
            summary=answer.text,
            tree=tree,
            findings=findings,
            usage=answer.usage,
        )

    def ask(self, question: Question, scope: Scope | None = None) -> Answer:
        """Put a question to a fresh worker that can only read."""
        scope = scope or self._scope
        with self._workspace(scope, question.tree) as workspace:
            return self._converse(scope, question, workspace, READING_TOOLS)

    @contextmanager
    def _workspace(self, scope: Scope, tree: str) -> Iterator[Workspace]:
        """Yield an empty workspace, in a folder that also takes the worker's other files."""
        scope.deadline.check()
        try:
            folder = scope.folder("worker").resolve()
            try:
                for name in ("workspace", "notes"):
                    (folder / name).mkdir()
                yield Workspace(self._repository, tree, folder / "workspace")
            finally:
                shutil.rmtree(folder, ignore_errors=True)
        except OSError as error:
            raise HostError(
                f"The worker's files could not be kept: {error.strerror}.",
                "Check that the disk has room.",
            ) from error

    def _converse(
        self, scope: Scope, question: Question, workspace: Workspace, tools: tuple[ToolName, ...]
    ) -> Answer:
        def record(call: ToolCall) -> None:
            self._on_tool_call(f"{question.role}-{question.number}", call)

        conversation = Conversation(scope, self._settings, self._meter, record)
        if stopped := conversation.over_budget():
            return stopped
        request = self._request(scope, question, workspace.root, tools)
        if request.model == Script(turns=()):
            return Answer(ending="answered", text="")
        with launch(scope, self._settings.agent, request, workspace.root.parent) as worker:
            # The worker loads its SDK meanwhile, and then waits for leave to ask the model.
            displaced = (question.folder,) if question.files else ()
            workspace.fill((*question.hidden, *displaced), scope.deadline)
            workspace.add(question.folder, question.files)
            try:
                return relay(scope, worker, conversation)
            except (RequestFailed, OutOfTime) as error:
                if not conversation.has_edited:
                    raise
                return conversation.interrupted(error)

    def _request(
        self, scope: Scope, question: Question, root: Path, tools: tuple[ToolName, ...]
    ) -> WorkerRequest:
        def clean(text: str) -> str:
            return scope.secrets.redact(text).encode(errors="replace").decode()

        return WorkerRequest(
            workspace=str(root),
            notes=str(root.with_name("notes")),
            tools=tools,
            system_prompt=clean(question.system_prompt),
            message=clean(question.message),
            model=self._model(question),
            context_tokens=context_tokens(self._settings.agent),
            request_seconds=self._settings.agent.request_seconds,
            seconds=min(scope.deadline.remaining() + _GRACE_SECONDS, _LONGEST_LIFE),
        )

    def _model(self, question: Question) -> Client | Script:
        if self._provider:
            return client_of(self._provider, self._name, self._settings.agent)
        return Script(turns=turns_for(self._scripts, question.role, question.number))
