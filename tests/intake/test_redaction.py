import pytest

from patchwarden.host.secrets import Secrets
from patchwarden.intake.redaction import redact


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("used own-value-0123", "used [redacted]"),
        ("DB_PASSWORD=hunter2 next", "DB_PASSWORD=[redacted] next"),
        ('{"api_key": "a b c", "n": 1}', '{"api_key": [redacted], "n": 1}'),
        ("GET /x?access_token=abc&page=2", "GET /x?access_token=[redacted]&page=2"),
        ("Authorization: Basic YTpi", "Authorization: [redacted]"),
        ("Set-Cookie: id=1; Secure", "Set-Cookie: [redacted]"),
        ("eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln", "[redacted]"),
        ("postgres://app:p@ss@db/x", "postgres://[redacted]@db/x"),
        ("login --password hunter2", "login --password [redacted]"),
        ("to ann.lee+x@mail.example.com.", "to [email]."),
        ("from 203.0.113.9:443, ip=198.51.100.7.", "from [ip]:443, ip=[ip]."),
        ("from 2001:db8::8a2e:370:7334", "from [ip]"),
        ("paid by 4111 1111 1111 1111", "paid by [card]"),
        ("078-05-1120, +44 20 7946 0958, (202) 555-0143", "[ssn], [phone], [phone]"),
        ("/home/ann/app/x.py", "/home/[user]/app/x.py"),
    ],
)
def test_secrets_and_personal_data_go(text, expected):
    assert redact(text, Secrets(["own-value-0123"])) == expected


@pytest.mark.parametrize(
    "text",
    [
        "token = next(tokens)",
        "if token == other and password is None:",
        "login(password=None, token=self.token)",
        "max_tokens=100",
        "2026-03-04T10:00:00+01:00 took 1772618400000 ms",
        "tests/test_a.py::TestB::test_c at 10:00:00",
        "pkg==1.2.3.4 on 127.0.0.1, left-pad@1.3.0",
        "/home/runner/work/x.py",
    ],
)
def test_what_a_diagnosis_needs_stays(text):
    assert redact(text, Secrets()) == text
