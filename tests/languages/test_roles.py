import pytest

from patchwarden.config.settings import Layout
from patchwarden.languages.roles import role_of
from patchwarden.review.plan import topics_of


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("tests/data/a b.txt", "test"),
        ("pkg/test_a.py", "test"),
        ("src/a.spec.ts", "test"),
        ("a_test.go", "test"),
        ("FooTest.java", "test"),
        ("App.Tests/Login.cs", "test"),
        ("web/login.cy.ts", "test"),
        ("unit_tests/helpers.py", "test"),
        ("lib/parser_unittest.cc", "test"),
        ("tests/sample/src/main/java/FooTest.java", "test"),
        ("core/src/main/java/shop/ABTest.java", "source"),
        ("Contest.java", "source"),
        ("pkg/spec/schema.go", "source"),
        ("api_spec.py", "source"),
        ("pkg/testing/helpers.py", "source"),
        ("src/contest.py", "source"),
        ("requirements.txt", "source"),
        ("docs/conf.py", "source"),
        ("CHANGES.txt", "docs"),
        ("pkg/history/models.py", "source"),
        ("NEWS/feed.py", "source"),
        ("news/views.py", "source"),
        ("news/12.bugfix", "docs"),
    ],
)
def test_the_proof_and_the_review_agree_on_what_is_a_test(path, role):
    assert role_of(path, Layout()) == role
    assert (topics_of(path, [], Layout()) == {"test"}) == (role == "test")


def test_a_default_role_can_be_taken_back():
    assert role_of("pkg/test/client.py", Layout(tests=("!/pkg/test/**",))) == "source"
