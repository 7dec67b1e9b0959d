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
        result = handler(request)
        if isinstance(result, ToolMessage) and isinstance(result.content, str):
            result.content = _CUT_PAGE.sub(_way_on, result.content)
        return result


def _way_on(cut: re.Match[str]) -> str:
    """The SDK advises a shell command, and gives no offset past a line that fills a page."""
    if not cut["in_line"]:
        return cut["span"]
    onward = f" | next offset {cut['last']}" if cut["last"] != cut["total"] else ""
    notice = f"[Line {cut['last']} is too long to show whole. grep shows the text round a match.]"
    return f"{notice}\n{cut['span']}{onward}{cut['in_line']}"
