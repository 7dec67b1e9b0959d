"""The agent: Deep Agents, with the tools of the request and no others."""

from pathlib import Path
from typing import Any

from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend
from deepagents.middleware.filesystem import FilesystemMiddleware
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import HumanMessage
from langchain_core.tracers.langchain import wait_for_all_tracers

from patchwarden.protocol import Ended, WorkerRequest
from patchwarden.worker.channel import Channel
from patchwarden.worker.files import Files
from patchwarden.worker.models import build_model
from patchwarden.worker.supervision import Metering, Supervision, is_overflow

_NOTES = "/.worker-notes"
_NO_STEP_LIMIT = 2**31 - 1  # The controller counts turns.


class SubAgentMiddleware(AgentMiddleware):
    """Displaces the default of this name, and so its `task` tool."""


class TodoListMiddleware(AgentMiddleware):
    """Displaces the middleware that gives some models `write_todos`."""


def converse(request: WorkerRequest, channel: Channel) -> Ended:
    backend = CompositeBackend(
        default=Files(Path(request.workspace)),
        routes={f"{_NOTES}/": Files(Path(request.notes))},
        artifacts_root=_NOTES,
    )
    middleware: list[AgentMiddleware[Any, Any]] = [
        FilesystemMiddleware(
            backend=backend, tools=list(request.tools), human_message_token_limit_before_evict=None
        ),
        SubAgentMiddleware(),
        TodoListMiddleware(),
        Supervision(channel),
    ]
    agent = create_deep_agent(
        build_model(request),
        system_prompt=request.system_prompt,
        backend=backend,
        middleware=middleware,
    )
    # A tool that is merely hidden from the model can still be called, so ask what would run.
    tools = sorted(agent.nodes["tools"].bound.tools_by_name)  # type: ignore[attr-defined]
    if tools != sorted(request.tools):
        return Ended(reason="error", message=f"Deep Agents set up the wrong tools: {tools}.")
    try:
        agent.invoke(
            {"messages": [HumanMessage(request.message)]},
            {"callbacks": [Metering(channel)], "recursion_limit": _NO_STEP_LIMIT},
        )
    except Exception as error:
        if not is_overflow(error):
            raise
        return Ended(reason="overflow")
    finally:
        wait_for_all_tracers()
    return Ended(reason="answered")
