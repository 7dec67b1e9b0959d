"""Deep Agents' file tools, as a worker offers them."""

import re
from collections.abc import Callable
from typing import Any

from deepagents.middleware import filesystem
from langchain.agents.middleware import ToolCallRequest
from langchain_core.messages import ToolMessage
from langgraph.types import Command

_CUT_PAGE = re.compile(
    r"\A(\[Requested offset .*\n)?\[Output was truncated .*\n"
    r"(?P<span>@@ lines \d+-(?P<last>\d+) of (?P<total>\d+))(?P<in_line> \| truncated mid-line)?"
)


class FilesystemMiddleware(filesystem.FilesystemMiddleware[Any, Any]):
    """Displaces the default of this name."""

    def wrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], ToolMessage | Command[Any]],
    ) -> ToolMessage | Command[Any]:
        # Calls run in order here, so the SDK's refusal of a second edit to a file is left out.
        return handler(request)


def with_way_on(result: str) -> str:
    """Of a cut page, the SDK advises a shell command, and gives no offset past a huge line."""
    return _CUT_PAGE.sub(_way_on, result)


def _way_on(cut: re.Match[str]) -> str:
    if not cut["in_line"]:
        return cut["span"]
    onward = f" | next offset {cut['last']}" if cut["last"] != cut["total"] else ""
    notice = f"[Line {cut['last']} is too long to show whole. grep shows the text round a match.]"
    return f"{notice}\n{cut['span']}{onward}{cut['in_line']}"
