import json
import os
import pty
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patchwarden.cli.terminal import harmless
from patchwarden.records.finding import Finding
from patchwarden.records.result import Result
from tests.support.cli import COMMAND

PIECES = ["\x1b[2J", "\x9b", "\r", "\n", "\u202e", "\x85", " ", "\xa0", ":", "::", "#", "##[", "["]
HOSTILE = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


def is_inert(text):
    lines = text.replace("\t", " ").split("\n")
    return (
        "##[" not in text
        and not any(line.lstrip().startswith("::") for line in lines)
        and not any(c < " " or "\x7f" <= c <= "\x9f" or c == "\u202e" for c in "".join(lines))
    )


@settings(derandomize=True, deadline=None)
@given(HOSTILE)
def test_no_text_can_command_a_terminal_or_a_runner(text):
    assert is_inert(harmless(text))
    result = Result(outcome="done", findings=(Finding(rule="r", severity="note", message=text),))
    assert is_inert(result.to_json().decode())
    assert json.loads(result.to_json())["findings"][0]["message"] == text


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_styled_only_on_a_terminal(terminal):
    ours, theirs = pty.openpty() if terminal else os.pipe()
    env = {k: v for k, v in os.environ.items() if "COLOR" not in k} | {"TERM": "xterm"}
    subprocess.run([*COMMAND, "demo", "prompt-injection", "--json"], stderr=theirs, env=env)
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"The model is scripted" in shown
    assert (b"\x1b[" in shown) is terminal
