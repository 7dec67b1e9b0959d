"""A LangGraph graph that waits for the approval of a fix.

It has no authority: its state only says which run to decide on, and with what. Every check, and the
single use, are those of `patchwarden approve`, so a replayed or edited checkpoint gains nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import interrupt
from pydantic import ValidationError

from patchwarden.approval.contract import AlreadyDecided, Lapsed, RejectedBefore
from patchwarden.capabilities.calls import CallRefused
from patchwarden.errors import InvalidInput
from patchwarden.fixing.approve import decide_locally
from patchwarden.fixing.flow import fix
from patchwarden.host.secrets import Secrets
from patchwarden.issues.load import Intake, from_files
from patchwarden.kinds import MODEL_KINDS, require_kind
from patchwarden.records.approval import Decision
from patchwarden.records.result import Result
from patchwarden.runs.context import Options
from patchwarden.runs.lifecycle import failure

_FINAL = {error.rule for error in (AlreadyDecided, Lapsed, RejectedBefore, CallRefused)}


class State(TypedDict, total=False):
    """What a checkpoint holds."""

    issue: str
    evidence: list[str]
    proposed: dict[str, Any]
    """The result of the run that made the proposal."""
    answer: Any
    result: dict[str, Any]
    """The result of the latest step."""


Graph = CompiledStateGraph[State, None, State, State]


@contextmanager
def open_graph(checkpoints: Path, options: Options) -> Iterator[Graph]:
    """Yield the compiled graph, whose checkpoints go to an SQLite file."""
    try:
        from langgraph.checkpoint.sqlite import SqliteSaver
    except ImportError as error:
        raise ImportError(
            "For the approval graph, run `pip install '.[graph]'` in your clone of Patchwarden."
        ) from error
    nodes = _Nodes(options)
    graph = StateGraph(State)
    # A resumed node starts over, so the one that waits does nothing else.
    graph.add_node("propose", nodes.propose)
    graph.add_node("wait", nodes.wait)
    graph.add_node("decide", nodes.decide)
    graph.add_edge(START, "propose")
    graph.add_conditional_edges("propose", _after_proposing, ["wait", END])
    graph.add_edge("wait", "decide")
    graph.add_conditional_edges("decide", _after_deciding, ["wait", END])
    with SqliteSaver.from_conn_string(str(checkpoints)) as saver:
        yield graph.compile(checkpointer=saver)


@dataclass(frozen=True)
class _Nodes:
    options: Options

    def propose(self, state: State) -> State:
        try:
            require_kind(self.options.kind, MODEL_KINDS)
        except InvalidInput as error:
            return {"result": failure(error, Secrets()).model_dump(mode="json")}
        required = {**self.options.overrides, "approval": {"required": True}}
        result = fix(replace(self.options, overrides=required), _intake(state))
        return {
            "proposed": result.model_dump(mode="json"),
            "result": result.model_dump(mode="json"),
        }

    def wait(self, state: State) -> State:
        asked = {**state["proposed"]["details"], "findings": state["result"]["findings"]}
        return {"answer": interrupt(asked)}

    def decide(self, state: State) -> State:
        return {"result": self._decided(state).model_dump(mode="json")}

    def _decided(self, state: State) -> Result:
        ours = {"format": 1, "via": "embedded", "at": datetime.now(UTC)}
        try:
            decision = Decision.model_validate({**state["answer"], **ours})
        except (TypeError, ValidationError):
            shape = 'Resume with {"verdict": "approve" or "reject", "digest": DIGEST, "by": NAME}.'
            return failure(InvalidInput("That is not a decision.", shape), Secrets())
        run = Path(state["proposed"]["run"])
        return decide_locally(run, decision, self.options, _intake(state))


def _intake(state: State) -> Intake:
    return from_files(Path(state["issue"]), [Path(path) for path in state.get("evidence", ())])


def _after_proposing(state: State) -> str:
    return "wait" if state["result"]["outcome"] == "awaiting_approval" else END


def _after_deciding(state: State) -> str:
    """Wait again after a mistake, such as a wrong digest, which leaves the proposal open."""
    result = Result.model_validate(state["result"])
    is_over = "decision" in result.details or any(f.rule in _FINAL for f in result.findings)
    return END if is_over else "wait"
