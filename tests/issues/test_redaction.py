import pytest

from patchwarden.host.secrets import Secrets
from patchwarden.issues.redaction import redact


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


@pytest.mark.parametrize(
    "spelling",
    [
        "password    = VALUE",
        "password:  VALUE",
        "password:\tVALUE",
        "DB_PASS=VALUE",
        "PGPASSWORD=VALUE psql",
        "SECRET_KEY_BASE=VALUE",
        "spring.datasource.password=VALUE",
        "<password>VALUE</password>",
        '<wsse:Password Type="text">VALUE</wsse:Password>',
        '<add key="ApiKey" value="VALUE"/>',
        "- name: DB_PASSWORD\n  value: VALUE",
        '{"name": "password", "value": "VALUE"}',
        "password: |\n  VALUE",
        "password=b'VALUE'",
        "password=SecretStr('VALUE')",
        "password: str = 'VALUE'",
        "password=ab;VALUE",
        "Server=db;Uid=sa;Pwd=VALUE;Encrypt=true",
        "next=%2Flogin%3Fpassword%3DVALUE",
        '{"password" : "VALUE"}',
        '{"password": "a\\"VALUE"}',
        '{"password": "VALUE',
        '"{\\"clientSecret\\":\\"VALUE\\"}"',
        ":password=>'VALUE'",
        "env['API_KEY'] = 'VALUE'",
        'setPassword("VALUE")',
        "headers=[('Authorization', 'Basic VALUE')]",
        "[(b'x-api-key', b'VALUE')]",
        '{"Authorization": ["Basic VALUE"]}',
        '{"Authorization": [\n  "Token VALUE"\n]}',
        "map[Authorization:[Basic VALUE]]",
        "curl -H 'Authorization: token VALUE' x",
        'Authorization: Digest username="a", response="VALUE"',
        "Cookie: a=1; sid=VALUE",
        "curl -su admin:VALUE https://x.example",
        "mysql -u root -pVALUE shop",
        "docker login -u bot -p VALUE",
        "deploy --client-secret VALUE",
        "['deploy', '--password', 'VALUE']",
        "get(url, auth=('bot', 'VALUE'))",
        "CREATE USER a IDENTIFIED BY 'VALUE'",
        "ALTER ROLE a WITH PASSWORD 'VALUE'",
        "machine x.example login bot password VALUE",
        "redis://:VALUE@cache",
        "postgres://u:a/VALUE@db/x",
        "root:VALUE@tcp(db:3306)/shop",
        "pwd=VALUE",
        "login failed with password 'VALUE'",
        "jdbc:oracle:thin:scott/VALUE@db",
        "ENV API_TOKEN VALUE",
    ],
)
@pytest.mark.parametrize("value", ["S3cr3tAaa1", "correcthorsebattery", "Winter(2024)Jjj"])
def test_a_credential_goes_however_it_is_spelled(spelling, value):
    result = redact("ERROR " + spelling.replace("VALUE", value), Secrets())
    assert "[redacted]" in result
    assert value[:6] not in result
    assert value[-3:] not in result


def test_a_key_of_an_unknown_vendor_goes():
    assert redact("sent acme_" + "x7Kq2Zp9" * 4 + ".", Secrets()) == "sent [redacted]."


@pytest.mark.parametrize(
    "text",
    [
        "SyntaxError: Unexpected token: identifier",
        "--- PASS: TestParse2 (0.00s)",
        "PWD=/srv/app cache_key=3f9a8b7c6d5e4f30 token_count=1234567",
        "connect(password=new_password, api_key=settings.KEY)",
        "def login(password: SecretStr | None) -> None:",
        "test_reset_password: AssertionError",
        "invalid password: must be longer",
        "fields = ['username', 'password', 'email']",
        "password: ${{ secrets.PASSWORD }}",
        "Basic authentication failed for ssh://git@host/x",
        "at AbstractSingletonProxyFactoryBean2.getHTTP2ConnectionForIPv6",
        "commit fe2f502a9adc39f3a5759afd99f26c40e6611ed2 in sk-loading-spinner-size-24",
        "request 123e4567-e89b-12d3-a456-426614174000",
    ],
)
def test_ordinary_names_stay(text):
    assert redact(text, Secrets()) == text
