"""The controller's rulings, with no worker."""

from dataclasses import replace

import pytest

from patchwarden.agent.conversation import Conversation
from patchwarden.agent.launch import relay
from patchwarden.agent.providers import SUGGESTED_MODEL
from patchwarden.agent.usage_meter import UsageMeter
from patchwarden.config.settings import Settings
from patchwarden.errors import Halted, ProviderError
from patchwarden.host import process
from patchwarden.host.secrets import Secrets
from patchwarden.protocol import Asking, Call, Called, Ended, Replied, Ruling, Spent

SECRET = 'a "secret" value 0123'
LIST = Call(tool="ls", args={"path": "/"})


@pytest.fixture
def talk(scope):
    def start(model="openai:gpt-4o", **limits):
        settings = Settings(agent={"model": model}, limits=limits)
        own = replace(scope, secrets=Secrets([SECRET]))
        return Conversation(own, settings, UsageMeter(settings), lambda call: None)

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


def test_cached_tokens_cost_less():
    meter = UsageMeter(Settings(agent={"model": SUGGESTED_MODEL}))
    read, plain, written = (
        meter.charge(Spent(input_tokens=1000, **cache)).cost_usd
        for cache in ({"cache_read_tokens": 5000}, {}, {"cache_write_tokens": 1000})
    )
    assert 0 < read < plain < written
    assert (meter.usage.cost_usd, meter.notes) == (pytest.approx(read + plain + written), ())


def test_a_model_with_no_price_says_so_and_is_bounded_by_tokens(talk):
    assert UsageMeter(Settings(agent={"model": "openai:m"})).notes[0].rule == "unknown-price"
    conversation = talk("openai:m", max_tokens=100)
    conversation.hear(Spent(input_tokens=90, output_tokens=9))
    assert conversation.hear(Asking()) == Ruling()
    conversation.hear(Spent(output_tokens=1))
    answer = conversation.hear(Asking())
    assert (answer.ending, answer.usage.cost_usd) == ("out_of_money", None)


def test_cache_reads_weigh_a_tenth_against_the_token_bound():
    meter = UsageMeter(Settings(agent={"model": "openai:m"}, limits={"max_tokens": 1000}))
    meter.charge(Spent(input_tokens=9000, cache_read_tokens=8990, output_tokens=90))
    assert meter.exhausted() is None
    meter.charge(Spent(input_tokens=10, cache_read_tokens=10))
    assert "max_tokens" in meter.exhausted()


@pytest.mark.parametrize("model", ["anthropic:unlisted", "ollama:m", "openai:gpt-4o"])
@pytest.mark.parametrize(("cache", "cost"), [({}, 4.4), ({"cache_read": 1, "cache_write": 0}, 4.7)])
def test_a_configured_price_makes_max_cost_bind(model, cache, cost):
    agent = {"model": model, "price": {"input": 2, "output": 10, **cache}}
    meter = UsageMeter(Settings(agent=agent, limits={"max_cost": 4}))
    cached = {"cache_read_tokens": 1_000_000, "cache_write_tokens": 200_000}
    meter.charge(Spent(input_tokens=1_550_000, output_tokens=300_000, **cached))
    assert (meter.usage.cost_usd, meter.notes) == (pytest.approx(cost), ())
    assert "max-cost" in meter.exhausted()


@pytest.mark.slow
def test_of_geminis_finish_reasons_only_stop_ends_a_usable_reply(talk):
    from google.genai.types import FinishReason

    usable = [
        reason.value
        for reason in FinishReason
        if "IMAGE" not in reason.value
        and talk().hear(Replied(text="Half an", finish=reason.value)) == Ruling()
    ]
    assert usable == ["FINISH_REASON_UNSPECIFIED", "STOP"]


def test_a_request_with_no_token_counts_is_not_taken_for_free():
    meter = UsageMeter(Settings(agent={"model": "openai:gpt-4o"}, limits={"max_cost": 0.01}))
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
