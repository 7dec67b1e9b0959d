"""The rulings on failed requests, by a clock that only sleeping moves."""

from dataclasses import replace
from email.utils import formatdate

import pytest

from patchwarden.agent import failures
from patchwarden.agent.conversation import Conversation
from patchwarden.agent.usage_meter import UsageMeter
from patchwarden.config.settings import Settings
from patchwarden.errors import Cancelled, InvalidInput, ProviderError
from patchwarden.host import deadline
from patchwarden.protocol import Asking, Call, Called, Ended, Failed, Ruling, Spent

OVERLOADED = Failed(message="Overloaded", status=529)
EDIT = Called(call=Call(tool="edit_file"), result="", failed=False)


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    time = monotonic

    def sleep(self, seconds):
        self.now += max(seconds, 1e-6)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in (failures, deadline):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.fixture
def talk(scope, clock):
    def start(budget=2700, answered=True, ends=None, **agent):
        agent = {"model": "openai:m", "base_url": "http://localhost", **agent}
        settings = Settings(agent=agent, limits={"budget_seconds": budget})
        own = replace(scope, deadline=ends or deadline.Deadline(budget))
        conversation = Conversation(own, settings, UsageMeter(settings), lambda call: None)
        if answered:
            conversation.hear(Spent(input_tokens=1))
        return conversation

    return start


def until_given_up(conversation, failure, clock, lasting=0):
    """Return how often the request was sent again, and the error."""
    for retries in range(100):
        conversation.hear(Asking())
        clock.sleep(lasting)
        try:
            assert conversation.hear(failure) == Ruling()
        except ProviderError as error:
            return retries, error
    pytest.fail("It never gave up.")


@pytest.mark.parametrize("retry_after", [None, "0", "20"])
@pytest.mark.parametrize("status", [None, 408, 429, 500, 503, 529])
def test_overload_is_waited_out_for_ten_minutes(talk, clock, status, retry_after):
    failure = Failed(message="Busy", status=status, retry_after=retry_after)
    retries, _ = until_given_up(talk(), failure, clock)
    assert 560 < clock.now <= 601 and retries < 40


def test_patience_begins_anew_after_each_answer(talk, clock):
    conversation = talk(retries=2)
    for _ in range(3):
        assert [conversation.hear(OVERLOADED) for _ in range(2)] == [Ruling()] * 2
        conversation.hear(Spent(input_tokens=1))
    retries, error = until_given_up(conversation, OVERLOADED, clock)
    assert (retries, error.remedy) == (2, "Try again later.")


@pytest.mark.parametrize(
    ("said", "seconds"),
    [
        ({"retry_after": "90"}, 90),
        ({"retry_after": "2.5"}, 2.5),
        ({"retry_after": formatdate(75, usegmt=True)}, 75),
        ({"retry_after": "soon"}, 1),
        ({"message": "{'@type': 'google.rpc.RetryInfo', 'retryDelay': '41s'}"}, 41),
        ({"message": 'Please retry in 41.7s. [{"retryDelay":"41s"}]'}, 41.7),
    ],
)
def test_the_wait_that_is_asked_for_is_kept(talk, clock, said, seconds):
    talk().hear(Failed(**{"message": "Slow down", "status": 429, **said}))
    assert clock.now == pytest.approx(seconds, abs=0.01)


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        *((Failed(message="No", status=s), f"HTTP {s}: No.") for s in (400, 401, 403, 404)),
        (Failed(message="No", status=422), "Check the model's name"),
        (Failed(message="insufficient_quota", status=429), "Add credit"),
        (Failed(message="No", status=429, retry_after="7200"), "a wait of 7200 s"),
    ],
)
def test_what_waiting_cannot_mend_is_not_waited_for(talk, clock, failure, words):
    retries, error = until_given_up(talk(), failure, clock)
    assert retries == 0 and words in str(error)


def test_an_endpoint_that_never_answered_is_soon_given_up(talk, clock):
    assert until_given_up(talk(answered=False), Failed(message="Refused"), clock)[0] == 3
    assert until_given_up(talk(answered=False), OVERLOADED, clock)[0] > 10


@pytest.mark.parametrize("lasting", [0, 60])
def test_waiting_leaves_time_to_prove_the_edits(talk, clock, lasting):
    conversation = talk(budget=400)
    conversation.hear(EDIT)
    until_given_up(conversation, OVERLOADED, clock, lasting)
    assert 200 < clock.now <= 300


def test_a_signal_ends_the_wait(talk):
    ends = deadline.Deadline()
    ends.cancel()
    with pytest.raises(Cancelled):
        talk(ends=ends).hear(OVERLOADED)


@pytest.mark.parametrize(
    ("option", "event"),
    [
        ({"temperature": 0}, Failed(message="ValueError: `temperature` is not supported for m")),
        ({"temperature": 0}, Failed(message="Unsupported value: 'temperature'", status=400)),
        ({"top_p": 0.5}, Failed(message="Error: topP is not supported")),
        ({"extra_body": {"top_k": 1}}, Failed(message="Unknown field top_k", status=422)),
        ({"temperature": "hot"}, Ended(reason="error", message="temperature: not a number")),
    ],
)
def test_a_refused_option_is_named_at_once(talk, option, event):
    with pytest.raises(InvalidInput, match=f"Remove or change {next(iter(option))} under"):
        talk(answered=False, options=option).hear(event)


def test_an_option_that_has_worked_is_not_blamed(talk):
    conversation = talk(model="anthropic:m", options={"thinking": {"type": "adaptive"}})
    with pytest.raises(ProviderError):
        conversation.hear(Failed(message="Invalid signature in thinking block", status=400))


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: 32000. This model supports at most 4096 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]",
        "It has a maxOutputTokens value of 32000 but the supported range is from 1 to 4097",
    ],
)
def test_the_bound_on_a_reply_shrinks_unless_it_was_set(talk, message):
    conversation, failure = talk(), Failed(message=message, status=400)
    sizes = [conversation.hear(failure).client.arguments["max_tokens"] for _ in range(3)]
    assert sizes == [16384, 8192, 4096]
    for refused in (conversation, talk(output_tokens=32000)):
        with pytest.raises(ProviderError, match=r"agent\.output_tokens"):
            refused.hear(failure)


def test_a_full_context_shrinks_the_reply_once_and_then_the_history(talk):
    said = "The maximum context length is 32768 (9000 in the messages, 32000 in the completion)"
    conversation, failure = talk(), Failed(message=said, status=400)
    assert conversation.hear(failure).client.arguments["max_tokens"] == 16384
    assert conversation.hear(failure) == Ruling(summarise=True)
