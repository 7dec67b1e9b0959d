"""Showing each request, reply and tool call to the controller, and doing as it rules."""

import re
import uuid
from collections.abc import Callable
from typing import Any

from deepagents.middleware import filesystem
from langchain.agents.middleware import AgentMiddleware, AgentState, ToolCallRequest, hook_config
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.messages.tool import tool_call
from langchain_core.outputs import ChatGeneration, LLMResult
from langgraph.types import Command

from patchwarden.protocol import Asking, Call, Called, Replied, Spent, Wrote
from patchwarden.worker.channel import Channel

_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason", "status")
_WRITING = ("write_file", "edit_file")
_CUT_PAGE = re.compile(
    r"\A(\[Requested offset .*\n)?\[Output was truncated .*\n"
    r"(?P<span>@@ lines \d+-(?P<last>\d+) of (?P<total>\d+))(?P<in_line> \| truncated mid-line)?"
)


class Metering(BaseCallbackHandler):
    """A callback, because middleware does not see the requests that write summaries."""

    raise_error = True

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def on_chat_model_start(self, *_: Any, **__: Any) -> None:
        self._channel.ask(Asking())

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        self._channel.tell(_spent(response))


class Supervision(AgentMiddleware):
    """Lets a reply's calls run only with the controller's leave, and reports each result."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: AgentState[Any], runtime: Any) -> dict[str, Any] | None:
        reply = state["messages"][-1]
        assert isinstance(reply, AIMessage)
        correction = self._channel.ask(_replied(reply)).correction
        if correction is None:
            return None
        return {"messages": _corrected(reply, correction), "jump_to": "model"}

    def wrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], ToolMessage | Command[Any]],
    ) -> ToolMessage | Command[Any]:
        made = request.tool_call
        try:
            result = handler(request)
        except Exception as error:
            result = ToolMessage(f"Error: {error}", tool_call_id=made["id"], status="error")
        assert isinstance(result, ToolMessage)
        if not isinstance(result.content, str):
            # Deep Agents goes by the extension, and would send the file as an image or a PDF.
            result = ToolMessage("Error: not a text file", tool_call_id=made["id"], status="error")
        result.content = with_next_offset(result.text)
        if made["name"] in _WRITING and result.status != "error":
            remark = self._channel.ask(Wrote(path=made["args"]["file_path"])).remark
            result.content += f"\n{remark}" if remark else ""
        call = Call(tool=made["name"], args=made["args"])
        self._channel.tell(Called(call=call, result=result.text, failed=result.status == "error"))
        return result


def _spent(response: LLMResult) -> Spent:
    generation = response.generations[0][0]
    assert isinstance(generation, ChatGeneration) and isinstance(generation.message, AIMessage)
    if not (usage := generation.message.usage_metadata):
        return Spent()
    details: dict[str, Any] = dict(usage.get("input_token_details", {}))

    def count(*endings: str) -> int:
        # A service tier prefixes these names.
        return sum(tokens or 0 for name, tokens in details.items() if name.endswith(endings))

    return Spent(
        input_tokens=usage["input_tokens"],
        cache_read_tokens=count("cache_read"),
        cache_write_tokens=max(count("cache_creation"), count("m_input_tokens", "h_input_tokens")),
        output_tokens=usage["output_tokens"],
    )


def _replied(reply: AIMessage) -> Replied:
    calls = [Call(tool=call["name"], args=call["args"]) for call in reply.tool_calls]
    calls += [Call(tool=c["name"] or "", args=c["args"] or "") for c in reply.invalid_tool_calls]
    return Replied(text=reply.text, calls=tuple(calls), finish=_finish(reply))


def _finish(reply: BaseMessage) -> str:
    return str(next(filter(None, map(reply.response_metadata.get, _FINISH_KEYS)), ""))


def _corrected(reply: AIMessage, correction: str) -> list[BaseMessage]:
    """Return the reply in a form that a provider will take back, and our answer to it."""
    if reply.invalid_tool_calls or not (reply.tool_calls or reply.text.strip()):
        emptied = [
            tool_call(name=call["name"] or "unnamed", args={}, id=call["id"] or uuid.uuid4().hex)
            for call in reply.invalid_tool_calls
        ]
        calls = [*reply.tool_calls, *emptied]
        text = reply.text.strip() or "(no text)"
        kept = {"reasoning_fields": reply.additional_kwargs.get("reasoning_fields")}
        reply = AIMessage(text, tool_calls=calls, id=reply.id, additional_kwargs=kept)
    refusals = [
        ToolMessage(correction, tool_call_id=call["id"], name=call["name"], status="error")
        for call in reply.tool_calls
    ]
    return [reply, *refusals] if refusals else [reply, HumanMessage(correction)]


class FilesystemMiddleware(filesystem.FilesystemMiddleware[Any, Any]):
    """Displaces the default of this name."""

    def wrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], ToolMessage | Command[Any]],
    ) -> ToolMessage | Command[Any]:
        # Calls run in order here, so the SDK's refusal of a second edit to a file is left out.
        return handler(request)


def with_next_offset(result: str) -> str:
    """Of a cut page, the SDK advises a shell command, and gives no offset past a huge line."""
    return _CUT_PAGE.sub(_next_offset, result)


def _next_offset(cut: re.Match[str]) -> str:
    if not cut["in_line"]:
        return cut["span"]
    onward = f" | next offset {cut['last']}" if cut["last"] != cut["total"] else ""
    notice = f"[Line {cut['last']} is too long to show whole. grep shows the text round a match.]"
    return f"{notice}\n{cut['span']}{onward}{cut['in_line']}"
