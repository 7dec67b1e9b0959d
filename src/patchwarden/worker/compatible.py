"""Chat completions, as servers other than OpenAI's speak them."""

from typing import Any

from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI

REASONING = "reasoning_fields"
"""Where a reply keeps, among its `additional_kwargs`, what its server may want back."""
_FIELDS = ("reasoning_content", "reasoning_details", "reasoning", "extra_content")


class ChatCompatible(ChatOpenAI):
    """LangChain drops every field that OpenAI's own API lacks."""

    output_field: str
    returns_reasoning: bool
    use_responses_api: bool | None = False

    def _create_chat_result(
        self, response: Any, generation_info: dict[str, Any] | None = None
    ) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        choices = response.model_dump(warnings=False)["choices"]
        for generation, choice in zip(result.generations, choices, strict=True):
            reply = choice["message"]
            calls = {call["id"]: _reasoning(call) for call in reply.get("tool_calls") or ()}
            kept = {"message": _reasoning(reply), "calls": calls}
            generation.message.additional_kwargs[REASONING] = kept
        return result

    def _get_request_payload(self, input_: Any, **options: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **options)
        payload[self.output_field] = payload.pop("max_completion_tokens")
        messages = self._convert_input(input_).to_messages()
        for message, sent in zip(messages, payload["messages"], strict=True):
            if self.returns_reasoning and (kept := message.additional_kwargs.get(REASONING)):
                sent.update(kept["message"])
                for call in sent.get("tool_calls", ()):
                    call.update(kept["calls"].get(call["id"], {}))
        return payload


def _reasoning(part: dict[str, Any]) -> dict[str, Any]:
    return {name: part[name] for name in _FIELDS if part.get(name) is not None}
