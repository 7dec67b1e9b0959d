import re

import pytest

from patchwarden.conventions.template import find_template
from patchwarden.publish.payloads import pull_request
from patchwarden.records.conventions import Conventions, Template
from tests.publish.page import CLOSES, PARSER, prose
from tests.publish.reports import finding, verified_story

OURS = pull_request(verified_story()).body


def rest_of_body(text):
    template = Template(path="pull_request_template.md", text=text)
    body = pull_request(verified_story(conventions=Conventions(template=template))).body
    assert body.startswith(OURS)
    return body.removeprefix(OURS)


@pytest.mark.parametrize("folder", ["", ".github/", "docs/"])
@pytest.mark.parametrize(
    "name",
    [
        *("pull_request_template.md", "PULL_REQUEST_TEMPLATE", "Pull_Request_Template.txt"),
        "PULL_REQUEST_TEMPLATE/only.md",
    ],
)
def test_it_is_found_wherever_github_looks(files_with, folder, name):
    assert find_template(files_with({folder + name: "Why?"}), "fix").text == "Why?"


def test_of_several_the_kind_of_work_chooses(files_with):
    names = ("bug_fix.md", "feature.md", "release.md")
    files = files_with({f".github/PULL_REQUEST_TEMPLATE/{name}": name for name in names})
    assert [find_template(files, kind).text for kind in ("fix", "feature")] == list(names[:2])
    assert find_template(files, "docs") is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_reads_as_windows_saves_it(files_with, encoding):
    files = files_with({"pull_request_template.md": "# Café\r\n- [ ] a\r\n".encode(encoding)})
    assert find_template(files, "fix").text == "# Café\n- [ ] a"


def test_it_keeps_its_form_and_no_box_is_ticked():
    text = "## Checks\n<!-- Say why. -->\n- [ ] I signed [the CLA](https://example.com/@a/cla#1)\n"
    rest = rest_of_body(f"{text}- [x] I ran it\n  1. [X] twice\n> * [x] by hand")
    assert f"{text}- [ ] I ran it\n  1. [ ] twice\n> * [ ] by hand" in rest


def test_it_closes_pings_and_skips_nothing():
    link = "https://example.com/o/r/issues/5"
    rest = rest_of_body(
        f"<!-- e.g. Fixes #123 -->\nCloses: o/r#4, resolves\n{link}\n"
        "cc @ann, _@org/team_ or a@example.com, for `@scope/x` [skip ci]"
    )
    assert not CLOSES.search(rest) and "[skip ci]" not in rest
    assert "@ann" not in prose(rest) and "@org" not in prose(rest)
    assert all(kept in rest for kept in (link, "a@example.com", "`@scope/x`"))


@pytest.mark.parametrize(
    "text", ["<!-- open", "```\nopen", "~~~~\n~~~", "```\n" + "é line\n" * 9000]
)
def test_however_long_or_broken_it_hides_nothing(text):
    rest = rest_of_body(text)
    assert len((OURS + rest).encode()) <= 65_536 - 2048
    assert PARSER.render(f"{rest}\nafter").endswith("<p>after</p>\n")


def test_neither_a_template_nor_a_long_summary_lengthens_the_first_screen():
    changed = finding(rule="changed-expectation", message="test_sum\n-1\n+2")
    template = Template(path="pull_request_template.md", text="Promise!\n" * 200)
    summary = "The sign came first.\n\n" + "And more.\n" * 200
    told = verified_story(
        conventions=Conventions(template=template), summary=summary, findings=(changed,)
    )
    body = pull_request(told).body
    unfolded = re.sub("<details>.*?</details>", "", body, flags=re.S).split("### Evidence")[0]
    assert body.startswith("**This changes what existing tests expect")
    assert "The sign came first." in unfolded and unfolded.count("\n") < 30
    assert body.count("And more.") == 200
