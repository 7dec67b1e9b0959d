import pytest

from patchwarden.host.text import load_toml
from tests.support.cli import patchwarden

NESTED = "".join(["{" + "a." * 50 + "a = "] * 100) + "1" + "}" * 100


@pytest.mark.parametrize(
    "text",
    [
        "a." * 2000 + "a = 1",
        "[" + '"a.b" . ' * 5000 + "a]",
        "a = " + "[" * 5000 + "]" * 5000,
        f"a = {NESTED}",
        "a = " + "9" * 5000,
        "a = 0x" + "f" * 9000,
    ],
    ids=["dots", "quoted", "lists", "tables", "decimal", "hexadecimal"],
)
def test_a_configuration_that_would_exhaust_the_reader_is_invalid(ledger, tmp_path, text):
    (tmp_path / "c.toml").write_text(text)
    ran = patchwarden("dump-policy", "--repo", ledger, "--config", tmp_path / "c.toml", "--json")
    assert (ran.code, ran.rules("error")) == (2, {"invalid-input"})
    assert len(ran.stdout) < 2000


def test_prose_with_many_full_stops_is_read():
    prose = "Use it. Then stop. " * 500 + "." * 500
    assert load_toml(f'a.b = "{prose}"') == {"a": {"b": prose}}
