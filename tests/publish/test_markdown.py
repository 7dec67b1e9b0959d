import pytest
from hypothesis import given

from patchwarden.publish.markdown import block, code, fit, inline, plain, quote
from tests.publish.page import ACTS, CLOSES, HOSTILE, PARSER, SEEDED, kinds, prose, tokens

PARAGRAPH = {"paragraph_open", "paragraph_close", "inline", "text"}
LISTS = {
    f"{name}_{end}"
    for name in ("bullet_list", "ordered_list", "list_item")
    for end in ("open", "close")
}


def assert_inert(markdown):
    assert not ACTS.search(prose(markdown))
    assert not CLOSES.search(markdown)
    assert "<!--" not in markdown
    assert "[skip ci]" not in markdown


@SEEDED
@given(HOSTILE)
def test_inline_text_is_only_text_and_code(text):
    assert kinds(inline(text)) <= PARAGRAPH | {"code_inline"}
    assert_inert(inline(text))


@SEEDED
@given(HOSTILE)
def test_a_code_span_is_never_left(text):
    assert [token.type for token in PARSER.parse(code(text))[1].children] == ["code_inline"]
    assert_inert(code(text))


@SEEDED
@given(HOSTILE)
def test_a_block_is_never_left(text):
    parsed = PARSER.parse(f"{block(text)}\nafter")
    assert (parsed[0].type, len(parsed), parsed[2].content) == ("fence", 4, "after")
    assert_inert(block(text))


@SEEDED
@given(HOSTILE)
def test_a_quote_is_never_left(text):
    page = f"{quote(text)}\n\nafter"
    top = [token.type for token in PARSER.parse(page) if token.level == 0]
    assert top == ["blockquote_open", "blockquote_close", "paragraph_open", "paragraph_close"]
    assert kinds(page) <= PARAGRAPH | LISTS | {*top, "code_inline", "softbreak", "fence"}
    assert_inert(page)


@SEEDED
@given(HOSTILE)
def test_plain_text_is_one_line_that_does_nothing(text):
    assert len(plain(text).splitlines()) <= 1
    assert not ACTS.search(plain(text))
    assert "[skip ci]" not in plain(text)


@pytest.mark.parametrize("text", ["a_b(c) - 1.5, *d* <e> & [f]", "1. x", "# y", "@ann fixes #1"])
def test_escaped_text_reads_as_it_did(text):
    assert prose(inline(text)).replace("\u200b", "") == text


def test_ordinary_code_is_exact():
    source = "@mark.skip  # see #12\nassert f('<b>') == 'https://example.com'"
    assert PARSER.parse(block(source))[0].content == source + "\n"


def test_a_models_markdown_stays_readable():
    summary = "## Cause\n**Sign:** `f_x` lost it.\n```python\nx = -1\n```"
    assert quote(summary).split("\n")[:2] == ["> Cause", "> Sign: `f_x` lost it."]
    assert [token.content for token in tokens(quote(summary)) if token.type == "fence"] == [
        "x = -1\n"
    ]


def test_fit_marks_a_cut():
    assert (fit("abcd", 4), fit("abcde", 4)) == ("abcd", "abc…")


def test_a_models_list_is_a_list_and_still_inert():
    page = quote("Changes:\n- `f` asks @ann\n    * [x](y) fixes #1\n\n1. Run it")
    opened = [token.tag for token in tokens(page) if token.type.endswith("list_open")]
    assert opened == ["ul", "ul", "ol"]
    assert "link_open" not in kinds(page)
    assert_inert(page)


@pytest.mark.parametrize("show", [code, block, inline])
def test_a_test_id_cannot_switch_off_ci(show):
    assert "[skip ci]" not in show("`test_title[skip ci]`")
