import pytest

# Joined here, so that this file holds the shape of no credential.
RANDOM = "q7Zx" + "3Lp9Vb2Kd8Rt5Wn1" + "Hy6Fc4Jm0Gs"
TOKEN = "gh" + "p_" + "FAKE" * 9
KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + RANDOM * 2 + "\n"


@pytest.mark.parametrize(
    "text",
    [
        f"# {TOKEN}",
        'key = "AK' + f'IA{RANDOM[:16].upper()}"',
        "sk" + f"-ant-api03-{RANDOM}",
        "S" + f"G.{RANDOM[:22]}.{(RANDOM * 2)[:43]}",
        f'aws_secret_key = "{(RANDOM * 2)[:40]}"',
        "gh" + f"s_1234567_eyJ{RANDOM}.{RANDOM}.{RANDOM}",
        KEY,
    ],
    ids=range(7),
)
@pytest.mark.parametrize("path", ["app/a.py", "tests/data/a.txt", "README.md"])
def test_refused(found, path, text):
    assert found({path: text}) == "error"


@pytest.mark.parametrize(
    "text", [f'API_KEY = "{RANDOM}"', f'"postgres://app:{RANDOM}@db/x"'], ids=range(2)
)
def test_a_random_password_is_shown(found, text):
    assert found({"a.py": text}) == "warning"


@pytest.mark.parametrize(
    "text",
    [
        'password = "hunter2"',
        'url = "https://user:password@example.com"',
        'token = "correct-horse-battery-staple"',
        'sha = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"',
        'key = "AK' + 'IAIOSFODNN7EXAMPLE"',
        'header = "-----BEGIN PRIVATE ' + 'KEY-----"',
        'style = "sk-fading-circle-spinner-12"',
    ],
)
def test_allowed(found, text):
    assert found({"tests/test_a.py": text}) is None


def test_what_the_base_had_is_not_blamed(found):
    assert found({"a.txt": f"b = {TOKEN}\n{KEY}x"}, {"a.txt": f"a = {TOKEN}\n{KEY}"}) is None


def test_no_finding_quotes_it(verdict):
    result = verdict({f"{TOKEN}.py": f"import os\nos.{TOKEN} = '{TOKEN}'"})
    assert result.findings
    assert TOKEN not in result.model_dump_json()
