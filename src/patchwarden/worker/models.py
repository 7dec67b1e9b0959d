"""The chat model of a request: a provider's client, or a script."""

import os
import time
import uuid
from collections.abc import Iterator
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.messages.tool import invalid_tool_call, tool_call
from langchain_core.outputs import ChatGeneration, ChatResult

from patchwarden.protocol import Script, Turn, WorkerRequest
from patchwarden.worker.channel import Channel
from patchwarden.worker.clients import supervised


class ScriptedModel(BaseChatModel):
    turns: Iterator[Turn]

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        turn = next(self.turns, Turn())
        time.sleep(turn.sleep)
        if turn.exit is not None:
            os._exit(turn.exit)
        finish = "length" if turn.truncated else "stop"
        reply = AIMessage(turn.say, response_metadata={"finish_reason": finish})
        for call in turn.calls:
            name, identity = call.tool, uuid.uuid4().hex
            if isinstance(call.args, str):
                malformed = invalid_tool_call(name=name, args=call.args, id=identity)
                reply.invalid_tool_calls.append(malformed)
            else:
                reply.tool_calls.append(tool_call(name=name, args=call.args, id=identity))
        return ChatResult(generations=[ChatGeneration(message=reply)])


def build_model(request: WorkerRequest, channel: Channel) -> BaseChatModel:
    model: BaseChatModel
    if isinstance(request.model, Script):
        model = ScriptedModel(turns=iter(request.model.turns))
    else:
        model = supervised(request.model, request.request_seconds, channel)
    if request.context_tokens:
        model.profile = {**(model.profile or {}), "max_input_tokens": request.context_tokens}
    return model
