"""Telling a reply that can be acted on from one that only looks like it."""

import json
import re
from collections import Counter
from typing import NamedTuple

from patchwarden.protocol import Called, Replied

_SAME_CALLS_ALLOWED = 3
_TRUNCATED = ("length", "max_tokens", "incomplete", "model_context_window_exceeded", "continuation")
_MALFORMED = (
    *("malformed_function_call", "malformed_response"),
    *("unexpected_tool_call", "too_many_tool_calls"),
)
_WITHHELD = (
    *("content_filter", "refusal", "safety", "recitation", "prohibited_content", "blocklist"),
    *("spii", "language", "escalation", "pup_limited_disabled", "model_armor"),
)
_BROKEN_OFF = ("other", "error", "missing_thought_signature", "insufficient_system_resource")
# What is left when a server fails to parse a model's own syntax for calls.
_CALL_AS_TEXT = re.compile(
    r"^\s*(<tool_call>|<function[=_]|\[TOOL_CALLS\])"
    r'|\A\s*(```\w*\s*)?\[?\s*\{\s*"name"\s*:\s*"\w+"\s*,\s*"(arguments|parameters)"',
    re.M,
)


class Fault(NamedTuple):
    name: str
    correction: str
    """What the model is told."""
    remedy: str = "Try a more capable model."


TRUNCATED = Fault(
    "cut off at the output limit",
    "Your reply was cut off at the output limit, so nothing in it was run. "
    "Think and write less at a time: prefer small edits, and keep prose short.",
    "Raise agent.output_tokens, or try a more capable model.",
)
MALFORMED = Fault(
    "malformed tool calls",
    "That was not a valid tool call, so nothing was run. "
    "Call the tool through the tool interface, with one JSON object as its arguments.",
)
WITHHELD = Fault(
    "withheld by the provider",
    "The provider withheld that reply. Go on in another way, or say why you cannot.",
    "Reword the issue, or try another model.",
)
BROKEN_OFF = Fault(
    "broken off by the provider",
    "The provider broke that reply off, so nothing in it was run. Give it again.",
    "Try again later, or try another model.",
)
EMPTY = Fault(
    "empty",
    "Your reply was empty. Go on with a tool call, or finish with your closing words.",
)
REPEATED = Fault(
    "the same tool call again and again",
    "You have made this very call several times, and it was not run again. "
    "Do something else, or finish with your closing words.",
)


class Judge:
    """Follows one conversation."""

    def __init__(self, *, scripted: bool) -> None:
        # Silence is how a script ends. A model's is a fault, unless it has edits to show.
        self._scripted = scripted
        self.has_edited = False
        self._seen: Counter[str] = Counter()
        self._latest = ""

    def fault(self, reply: Replied) -> Fault | None:
        finish = reply.finish.lower()
        if finish in _TRUNCATED:
            return TRUNCATED
        if finish in _WITHHELD:
            return WITHHELD
        if finish in _BROKEN_OFF:
            return BROKEN_OFF
        if finish in _MALFORMED or any(isinstance(call.args, str) for call in reply.calls):
            return MALFORMED
        if not (reply.calls or reply.text.strip() or self._scripted or self.has_edited):
            return EMPTY
        if not reply.calls:
            return MALFORMED if _CALL_AS_TEXT.search(reply.text) else None
        self._latest = json.dumps([call.model_dump() for call in reply.calls], sort_keys=True)
        self._seen[self._latest] += 1
        return REPEATED if self._seen[self._latest] > _SAME_CALLS_ALLOWED else None

    def note(self, called: Called) -> None:
        """After an edit, an earlier call may well have a new result."""
        if called.call.tool in ("write_file", "edit_file") and not called.failed:
            self.has_edited = True
            self._seen = Counter({self._latest: self._seen[self._latest]})
