import base64

import pytest

from patchwarden.host.secrets import Secrets

VALUE = "s3cr3t/value+42"


@pytest.mark.parametrize(
    "environ",
    [
        {"OPENAI_API_KEY": VALUE},
        {"GITHUB_TOKEN": f"{VALUE}\n"},
        {"PIP_INDEX_URL": "https://bot:s3cr3t%2Fvalue+42@index.invalid/simple"},
    ],
)
def test_a_secret_is_found_and_removed_in_each_form(environ):
    secrets = Secrets.from_environ(environ)
    for form in (VALUE, "s3cr3t%2Fvalue%2B42", base64.b64encode(VALUE.encode()).decode()):
        assert secrets.found_in(f"x {form} y".encode())
        assert secrets.redact(f"x {form} y") == "x [redacted] y"


def test_placeholders_and_pointers_are_not_secrets():
    environ = {"POSTGRES_PASSWORD": "postgres", "API_KEY": "1", "TOKEN_FILE": "/run/token.txt"}
    assert not Secrets.from_environ(environ).found_in("postgres 1 /run/token.txt")


def test_a_strangers_token_is_redacted_but_does_not_count_as_ours():
    token = "gh" + "p_" + "FAKE" * 9
    assert Secrets().redact(f"use {token}.") == "use [redacted]."
    assert not Secrets().found_in(token)
