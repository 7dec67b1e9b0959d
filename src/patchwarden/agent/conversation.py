"""The controller's side of one worker's conversation: it rules on every step."""

from collections.abc import Callable

from pydantic import JsonValue

from patchwarden.agent.failures import Failures, RequestFailed
from patchwarden.agent.providers import parse_model
from patchwarden.agent.replies import Judge
from patchwarden.agent.usage_meter import UsageMeter
from patchwarden.config.settings import Settings
from patchwarden.errors import Halted, PatchwardenError
from patchwarden.host.scope import Scope
from patchwarden.protocol import Asking, Call, Called, Ended, Event, Failed, Replied, Ruling, Spent
from patchwarden.records.attempt import AgentEnding, Answer, ToolCall, Usage
from patchwarden.records.finding import Finding

_CORRECTIONS_IN_A_ROW = 3
_RESULT_KEPT = 1000


class Conversation:
    def __init__(
        self,
        scope: Scope,
        settings: Settings,
        meter: UsageMeter,
        record: Callable[[ToolCall], None],
    ) -> None:
        self._scope = scope
        self._settings = settings
        self._meter = meter
        self._record = record
        self._judge = Judge(scripted=parse_model(settings.agent)[0] is None)
        self._failures = Failures(scope, settings)
        self.usage = Usage()
        self._calls: list[ToolCall] = []
        self._text = ""
        self._corrections = 0

    def hear(self, event: Event) -> Ruling | Answer | None:
        """Return what to tell the worker, if it is waiting, or the answer if it is to stop."""
        match event:
            case Asking():
                self._failures.note_request()
                return self.over_budget() or Ruling()
            case Spent():
                self._failures.note_answer()
                self.usage += self._meter.charge(event)
            case Replied():
                return self._rule_on(event)
            case Called():
                self._judge.note(event)
                self._keep(event.call, event.result, event.failed)
            case Failed():
                answered = bool(self._meter.usage.requests)
                ruling = self._failures.rule_on(event, answered=answered, edited=self.has_edited)
                # Another worker may have spent the rest meanwhile.
                return self.over_budget() or ruling
            case Ended():
                return self._end(event)
        return None

    def over_budget(self) -> Answer | None:
        if limit := self._meter.exhausted():
            return self._stop("out_of_money", f"The run reached {limit}.", "Raise that limit.")
        if self.usage.requests >= (turns := self._settings.limits.max_turns):
            message = f"The model used all its {turns} turns."
            return self._stop("out_of_turns", message, "Raise max-turns, or narrow the issue.")
        return None

    @property
    def has_edited(self) -> bool:
        return self._judge.has_edited

    def interrupted(self, error: PatchwardenError) -> Answer:
        """End without closing words: the edits so far are paid for, and may be a whole fix."""
        why = Finding.of(error).model_copy(update={"severity": "warning"})
        return self._ended("interrupted", why)

    def _rule_on(self, reply: Replied) -> Ruling | Answer:
        if name := self._scope.secrets.found_in("\0".join(_texts(reply.model_dump(mode="json")))):
            for call in reply.calls:
                self._keep(call, "Not run: the reply held a secret.", failed=True)
            raise Halted(
                f"The value of {name} appeared in the model's reply.",
                "If that is a secret, replace it and find out how it got there. If not, unset it.",
            )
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

    def _end(self, ended: Ended) -> Answer:
        if ended.reason == "error":
            if not self.usage.requests:
                self._failures.check_options(ended.message)
            raise RequestFailed(
                f"The worker failed: {self._failures.brief(ended.message)}",
                "Try again, or try the other worker with --worker.",
            )
        if ended.reason == "overflow":
            return self._stop(
                "stuck",
                "The conversation does not fit the model's context, even when summarised.",
                "Set agent.context_tokens to the model's true size, or use a larger model.",
            )
        text = self._scope.secrets.redact(self._text).strip()
        return Answer(ending="answered", text=text, calls=tuple(self._calls), usage=self.usage)

    def _stop(self, ending: AgentEnding, message: str, remedy: str) -> Answer:
        why = Finding(
            rule=ending.replace("_", "-"), severity="warning", message=message, remedy=remedy
        )
        return self._ended(ending, why)

    def _ended(self, ending: AgentEnding, why: Finding) -> Answer:
        return Answer(
            ending=ending, text="", calls=tuple(self._calls), findings=(why,), usage=self.usage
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
