"""The controller's rulings, with no worker."""

from dataclasses import replace

import pytest

from patchwarden.attempt.conversation import Conversation
from patchwarden.attempt.launch import relay
from patchwarden.attempt.meter import Meter
from patchwarden.attempt.providers import SUGGESTED_MODEL
from patchwarden.errors import Halted, OutOfTime, ProviderError
from patchwarden.host import process
from patchwarden.host.secrets import Secrets
from patchwarden.protocol import Asking, Call, Called, Ended, Failed, Replied, Ruling, Spent
from patchwarden.records.settings.root import Settings

SECRET = 'a "secret" value 0123'
LIST = Call(tool="ls", args={"path": "/"})


@pytest.fixture
def talk(scope):
    def start(model="openai:gpt-4o", seconds=600, **limits):
        settings = Settings(agent={"model": model, "retries": 2}, limits=limits)
        own = replace(scope, secrets=Secrets([SECRET]), deadline=scope.deadline.child(seconds))
        return Conversation(own, settings, Meter(settings), lambda call: None)

    return start


@pytest.mark.parametrize(
    "reply",
    [
        Replied(text="The cause is", finish="length"),
        Replied(calls=(LIST,), finish="MAX_TOKENS"),
        Replied(calls=(LIST, Call(tool="ls", args="{"))),
        Replied(finish="MALFORMED_FUNCTION_CALL"),
        Replied(finish="refusal"),
        Replied(text="\n", finish="stop"),
        Replied(text='Let me look.\n<tool_call>{"name": "ls"}</tool_call>'),
        Replied(text='```json\n{"name": "ls", "arguments": {"path": "/"}}\n```'),
    ],
)
def test_a_bad_reply_is_corrected_three_times_and_never_an_answer(talk, reply):
    conversation = talk()
    assert all(conversation.hear(reply).correction for _ in range(3))
    answer = conversation.hear(reply)
    assert (answer.ending, answer.text, answer.findings[0].rule) == ("stuck", "", "stuck")


@pytest.mark.parametrize(
    "text", ['{"cause": "x", "name": "y"}', "The parser dropped `<tool_call>` tags."]
)
def test_closing_text_is_an_answer(talk, text):
    conversation = talk()
    assert conversation.hear(Replied(text=text, finish="stop")) == Ruling()
    assert conversation.hear(Ended(reason="answered")).text == text


def test_silence_is_an_answer_after_an_edit_and_from_a_script(talk):
    conversation = talk()
    conversation.hear(Called(call=Call(tool="edit_file"), result="", failed=False))
    assert conversation.hear(Replied()) == talk("scripted:x").hear(Replied()) == Ruling()


def test_a_loop_of_calls_is_noticed(talk):
    conversation = talk()
    loop = [Replied(calls=(LIST,)), Replied(calls=(Call(tool="glob"),))]
    assert [conversation.hear(reply) for reply in loop * 3] == [Ruling()] * 6
    assert [conversation.hear(reply) for reply in loop * 2][-1].ending == "stuck"


def test_reading_again_after_each_edit_is_no_loop(talk):
    conversation = talk()
    for number in range(6):
        edit = Call(tool="edit_file", args={"new_string": number})
        assert conversation.hear(Replied(calls=(LIST,))) == Ruling()
        assert conversation.hear(Replied(calls=(edit,))) == Ruling()
        conversation.hear(Called(call=edit, result="", failed=False))


def test_the_same_write_again_and_again_is_a_loop(talk):
    conversation, write = talk(), Call(tool="write_file")
    for _ in range(3):
        conversation.hear(Replied(calls=(write,)))
        conversation.hear(Called(call=write, result="", failed=False))
    assert conversation.hear(Replied(calls=(write,))).correction


@pytest.mark.parametrize(
    "reply",
    [
        Replied(text=f"It is {SECRET}", finish="length"),
        Replied(calls=(Call(tool="write_file", args={"content": [{"deep": SECRET}]}),)),
        Replied(calls=(Call(tool="write_file", args={SECRET: 1}),)),
        Replied(calls=(Call(tool="write_file", args="{" + SECRET),)),
    ],
)
def test_a_secret_anywhere_in_a_reply_halts(talk, reply):
    with pytest.raises(Halted):
        talk().hear(reply)


def test_a_result_is_redacted_before_it_is_shortened(talk):
    conversation = talk()
    conversation.hear(Called(call=LIST, result="x" * 990 + SECRET + "x" * 99, failed=False))
    assert conversation.hear(Ended(reason="answered")).calls[0].result.endswith("x[redacted]")


@pytest.mark.parametrize("status", [None, 408, 429, 500, 529])
def test_a_passing_failure_is_retried_a_bounded_number_of_times(talk, status):
    conversation, failure = talk(), Failed(message="No", status=status, retry_after="0")
    assert [conversation.hear(failure), conversation.hear(failure)] == [Ruling(), Ruling()]
    with pytest.raises(ProviderError):
        conversation.hear(failure)


@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_a_refusal_is_not_retried(talk, status):
    with pytest.raises(ProviderError, match=f"HTTP {status}: No."):
        talk().hear(Failed(message="No", status=status))


def test_waiting_to_retry_ends_with_the_run(talk):
    with pytest.raises(OutOfTime):
        talk(seconds=0.05).hear(Failed(message="No", status=429, retry_after="50"))


def test_cached_tokens_cost_less():
    meter = Meter(Settings(agent={"model": SUGGESTED_MODEL}))
    read, plain, written = (
        meter.charge(Spent(input_tokens=1000, **cache)).cost_usd
        for cache in ({"cache_read_tokens": 5000}, {}, {"cache_write_tokens": 1000})
    )
    assert 0 < read < plain < written
    assert (meter.usage.cost_usd, meter.notes) == (pytest.approx(read + plain + written), ())


def test_a_model_with_no_price_says_so_and_is_bounded_by_tokens(talk):
    assert Meter(Settings(agent={"model": "openai:m"})).notes[0].rule == "unknown-price"
    conversation = talk("openai:m", max_tokens=100)
    conversation.hear(Spent(input_tokens=90, output_tokens=9))
    assert conversation.hear(Asking()) == Ruling()
    conversation.hear(Spent(output_tokens=1))
    answer = conversation.hear(Asking())
    assert (answer.ending, answer.usage.cost_usd) == ("out_of_money", None)


def test_a_request_with_no_token_counts_is_not_taken_for_free():
    meter = Meter(Settings(agent={"model": "openai:gpt-4o"}, limits={"max_cost": 0.01}))
    meter.charge(Spent())
    assert (meter.usage.cost_usd, meter.notes[0].rule) == (None, "unknown-usage")
    meter.charge(Spent(input_tokens=10_000))
    assert "max-cost" in meter.exhausted()


def relayed(scope, conversation, *lines):
    command = ["/usr/bin/env", "printf", r"%s\n", *lines]
    with process.start(scope, "worker", command, {}, scope.scratch) as worker:
        return relay(scope, worker, conversation)


@pytest.mark.parametrize("line", ["hello", "{}", '{"event": {"kind": "asking", "more": 1}}'])
def test_a_line_outside_the_protocol_is_an_error(scope, talk, line):
    with pytest.raises(ProviderError, match="outside its protocol"):
        relayed(scope, talk(), line)


def test_half_a_surrogate_pair_is_mended(scope, talk):
    reply = r'{"event": {"kind": "replied", "text": "a\ud83d"}}'
    end = '{"event": {"kind": "ended", "reason": "answered"}}'
    assert relayed(scope, talk(), reply, end).text == "a?"
