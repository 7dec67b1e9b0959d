import pytest

from patchwarden.ci.expressions import UNKNOWN, filled, holds

CONTEXT = {"matrix": {"os": "ubuntu-24.04", "db": {"tag": "16"}, "slow": "false"}, "env": {}}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("matrix.db.tag", "16"),
        ("matrix['db']['tag']", "16"),
        ("matrix.absent || 'it''s usual'", "it's usual"),
        ("matrix.os == 'UBUNTU-24.04' && 'a' || 'b'", "a"),
        ("(startsWith(matrix.os, 'win') || matrix.slow) && 'a' || 'b'", "b"),
        ("format('py{0}', matrix.db.tag)", "py16"),
        ("contains(fromJSON('[16, 17]'), matrix.db.tag)", "true"),
        ("secrets.KEY", UNKNOWN),
        ("secrets.KEY || 'default'", UNKNOWN),
        ("format('{0}', github.token)", UNKNOWN),
        ("env.FROM_THE_RUNNER", UNKNOWN),
        ("hashFiles('a')", UNKNOWN),
        ("matrix.os ==", UNKNOWN),
        ("(" * 5000, UNKNOWN),
    ],
    ids=lambda text: text[:40],
)
def test_a_value_is_what_github_gives_or_else_unknown(expression, value):
    assert filled(f"<${{{{ {expression} }}}}>", CONTEXT) == f"<{value}>"


@pytest.mark.parametrize(
    ("condition", "answer"),
    [
        ("${{ !matrix.slow }}", True),
        ("failure()", False),
        ("github.event_name == 'push'", None),
        ("github.event_name == 'push' && matrix.os == 'windows'", False),
    ],
)
def test_a_condition_is_decided_only_where_the_commit_decides_it(condition, answer):
    assert holds(condition, CONTEXT) is answer
