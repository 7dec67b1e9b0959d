"""The controller's side of one worker's conversation: it rules on every step."""

import time
from collections.abc import Callable

from pydantic import JsonValue

from patchwarden.attempt.meter import Meter
from patchwarden.attempt.providers import parse_model
from patchwarden.attempt.replies import Judge
from patchwarden.errors import Halted, ProviderError
from patchwarden.host.deadline import POLL_SECONDS, Deadline
from patchwarden.host.scope import Scope
from patchwarden.protocol import Asking, Call, Called, Ended, Event, Failed, Replied, Ruling, Spent
from patchwarden.records.attempt import Answer, Ending, ToolCall
from patchwarden.records.finding import Finding
from patchwarden.records.settings.root import Settings
from patchwarden.records.usage import Usage

_CORRECTIONS_IN_A_ROW = 3
_RESULT_KEPT = 1000
_LONGEST_PAUSE = 60
_REMEDIES = {
    400: "Check the model's name, agent.options and agent.output_tokens.",
    401: "Check the provider's key.",
    403: "Check that the provider's key may use this model.",
    404: "Check the model's name and the base URL.",
    429: "Check the account's quota, or try again later.",
}
_USUAL_REMEDY = "Check the endpoint and agent.request_seconds, or try again later."


class Conversation:
    def __init__(
        self, scope: Scope, settings: Settings, meter: Meter, record: Callable[[ToolCall], None]
    ) -> None:
        self._scope = scope
        self._settings = settings
        self._meter = meter
        self._record = record
        self._judge = Judge(scripted=parse_model(settings.agent)[0] is None)
        self._usage = Usage()
        self._calls: list[ToolCall] = []
        self._text = ""
        self._failures = 0
        self._corrections = 0

    def hear(self, event: Event) -> Ruling | Answer | None:
        """Return what to tell the worker, if it is waiting, or the answer if it is to stop."""
        match event:
            case Asking():
                return self.over_budget() or Ruling()
            case Spent():
                self._usage += self._meter.charge(event)
            case Replied():
                return self._rule_on(event)
            case Called():
                self._judge.note(event)
                self._keep(event.call, event.result, event.failed)
            case Failed():
                self._pause_or_give_up(event)
                return Ruling()
            case Ended():
                return self._end(event)
        return None

    def over_budget(self) -> Answer | None:
        if limit := self._meter.exhausted():
            return self._stop("out_of_money", f"The run reached {limit}.", "Raise that limit.")
        if self._usage.requests >= (turns := self._settings.limits.max_turns):
            message = f"The model used all its {turns} turns."
            return self._stop("out_of_turns", message, "Raise max-turns, or narrow the issue.")
        return None

    def _rule_on(self, reply: Replied) -> Ruling | Answer:
        if any(map(self._scope.secrets.found_in, _texts(reply.model_dump(mode="json")))):
            for call in reply.calls:
                self._keep(call, "Not run: the reply held a secret.", failed=True)
            raise Halted(
                "The value of a secret appeared in the model's reply.",
                "Replace that secret, and find out how the model came to know it.",
            )
        self._failures = 0
        if (fault := self._judge.fault(reply)) is None:
            self._corrections, self._text = 0, reply.text
            return Ruling()
        for call in reply.calls:
            self._keep(call, fault.correction, failed=True)
        self._corrections += 1
        if self._corrections > _CORRECTIONS_IN_A_ROW:
            message = f"The model's replies stayed unusable: {fault.name}."
            return self._stop("stuck", message, fault.remedy)
        return Ruling(correction=fault.correction)

    def _pause_or_give_up(self, failure: Failed) -> None:
        status = failure.status
        passing = status is None or status in (408, 409, 429) or status >= 500
        if not passing or self._failures >= self._settings.agent.retries:
            how = f"answered HTTP {status}" if status else "gave no usable answer"
            raise ProviderError(
                f"{self._settings.agent.model} {how}: {self._brief(failure.message)}",
                _REMEDIES.get(status or 0, _USUAL_REMEDY),
            )
        asked = failure.retry_after or ""
        pause = Deadline(
            min(int(asked) if asked.isdecimal() else 2**self._failures, _LONGEST_PAUSE)
        )
        self._failures += 1
        self._scope.report(f"The provider failed ({status or 'no answer'}); trying again")
        while pause.remaining():
            self._scope.deadline.check()
            time.sleep(min(POLL_SECONDS, pause.remaining()))

    def _end(self, ended: Ended) -> Answer:
        if ended.reason == "error":
            raise ProviderError(f"The worker failed: {self._brief(ended.message)}", _USUAL_REMEDY)
        if ended.reason == "overflow":
            return self._stop(
                "stuck",
                "The conversation does not fit the model's context, even when summarised.",
                "Set agent.context_tokens to the model's true size, or use a larger model.",
            )
        text = self._scope.secrets.redact(self._text).strip()
        return Answer(ending="answered", text=text, calls=tuple(self._calls), usage=self._usage)

    def _stop(self, ending: Ending, message: str, remedy: str) -> Answer:
        why = Finding(
            rule=ending.replace("_", "-"), severity="warning", message=message, remedy=remedy
        )
        return Answer(
            ending=ending, text="", calls=tuple(self._calls), findings=(why,), usage=self._usage
        )

    def _keep(self, call: Call, result: str, failed: bool) -> None:
        redact = self._scope.secrets.redact
        arguments = {"unparsed": call.args} if isinstance(call.args, str) else call.args
        kept = ToolCall(
            name=redact(call.tool),
            arguments={redact(key): _map_text(value, redact) for key, value in arguments.items()},
            result=redact(result)[:_RESULT_KEPT],
            failed=failed,
        )
        self._calls.append(kept)
        self._record(kept)

    def _brief(self, message: str) -> str:
        return " ".join(self._scope.secrets.redact(message).split())[:600].rstrip(".") + "."


def _map_text(value: JsonValue, change: Callable[[str], str]) -> JsonValue:
    if isinstance(value, dict):
        return {change(key): _map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _texts(value: JsonValue) -> list[str]:
    if isinstance(value, dict):
        return [*value, *_texts(list(value.values()))]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [str(value)]
