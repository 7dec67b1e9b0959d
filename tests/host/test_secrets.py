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


def test_an_installation_token_goes_whole():
    token = "gh" + "s_1234567_" + "eyJhbGciOiJSUzI1NiJ9.eyJpc3Mi-OiJ4_In0.c2ln-bmF0_dXJl"
    assert Secrets().redact(f"use {token}.") == "use [redacted]."


@pytest.mark.parametrize(
    "name",
    [
        "sk-loading-spinner-size-24",
        "sk-button__icon--2xl-primaryDark",
        "npm_package_dependencies_base64_js",
        "pypi-publish-workflow-for-v2",
        "xoxb-your-token-here",
    ],
)
def test_a_name_that_begins_like_a_token_stays(name):
    assert Secrets().redact(name) == name


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("CACHE_KEY", "parse_amount", False),
        ("TOKEN_LIMIT", "10000000", False),
        ("SORT_KEY", "createdAt", False),
        ("AUTH_BACKEND", "django.contrib.auth.ModelBackend", False),
        ("PASSWORD_RESET_TIMEOUT", "86400000", False),
        ("STRIPE_KEY", "x7Kq2Zp9x7Kq", True),
        ("TOKEN_STAGING", "3f9a8b7c6d5e4f30", True),
        ("DB_PASSWORD", "correct-horse-battery", True),
        ("DB_PASSWORD_PROD", "Winter2024", True),
    ],
)
def test_a_setting_is_no_secret_and_a_secret_is_named(name, value, is_secret):
    assert Secrets.from_environ({name: value}).found_in(value) == (name if is_secret else None)
