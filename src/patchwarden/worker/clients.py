"""A provider's client, whose every request is bounded, and sent again as the controller rules."""

import asyncio
import importlib
from typing import Any, cast

from langchain_core.exceptions import ContextOverflowError, IncompleteStreamError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatResult

from patchwarden.protocol import Client, Failed
from patchwarden.worker.channel import Channel, describe

_LONGEST_BODY = 20_000


def supervised(client: Client, seconds: float, channel: Channel) -> BaseChatModel:
    """Return a subclass of the client: middleware does not see requests that write summaries."""
    # A client's own timeout is for each read, which a server that drips never lets pass.
    # Only an asynchronous request can be cut off, and its connection closed, at any point.
    loop = asyncio.new_event_loop()
    adapted: BaseChatModel | None = None

    class Supervised(_class_of(client)):  # type: ignore[misc]
        def _generate(
            self, messages: list[BaseMessage], run_manager: Any = None, **options: Any
        ) -> ChatResult:
            nonlocal adapted
            while True:
                try:
                    request = _send(adapted or self, messages, options, seconds)
                    return loop.run_until_complete(request)
                except Exception as error:
                    ruling = channel.ask(_failure(error))
                    if ruling.summarise:
                        # Deep Agents answers this error by summarising, and tries again.
                        raise ContextOverflowError(str(error)) from error
                if ruling.client:
                    adapted = _class_of(ruling.client)(**ruling.client.arguments)

    return cast(BaseChatModel, Supervised(**client.arguments))


def _class_of(client: Client) -> Any:
    return getattr(importlib.import_module(client.module), client.name)


async def _send(
    model: BaseChatModel, messages: list[BaseMessage], options: dict[str, Any], seconds: float
) -> ChatResult:
    try:
        async with asyncio.timeout(seconds):
            result = await model._agenerate(messages, **options)
    except TimeoutError:
        raise TimeoutError(f"no whole answer came in {seconds:g} s") from None
    ending = result.generations[0].generation_info or {}
    # Ollama's client streams unasked, and so escapes LangChain's own check.
    if model.require_finish_signal and not ending.get("done_reason"):
        raise IncompleteStreamError
    return result


def _failure(error: BaseException) -> Failed:
    overflow = isinstance(error, ContextOverflowError)
    link: BaseException | None = error
    while link:
        status = getattr(link, "status_code", None) or getattr(link, "code", None)
        if isinstance(status, int) and status >= 300:
            response = getattr(link, "response", None)
            wait = getattr(response, "headers", {}).get("retry-after")
            # A client's message leaves out a body that is not in its provider's shape.
            message = getattr(response, "text", "").strip()[:_LONGEST_BODY] or describe(error)
            return Failed(message=message, status=status, retry_after=wait, overflow=overflow)
        link = link.__cause__
    return Failed(message=describe(error), overflow=overflow)
