"""Reading Markdown as GitHub would, and text that tries to be more than text."""

import re

from hypothesis import settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)

REFERENCE = r"(?:[\w.-]+/[\w.-]+)?#\d+|GH-\d+|https?://\S+/(?:issues|pull)/\d+"
CLOSES = re.compile(rf"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:{REFERENCE})", re.I)
ACTS = re.compile(rf"@\w|{REFERENCE}|https?://|www\.", re.I)

FRAGMENTS = [
    *"`*_~|\\[]()<>!#&$@-+=:. a1\n\r\t\x00\x1b\x85\u2028\u202e\u200d",
    *("```", "~~~", "\n\n", "    ", "\n```\n", "\n---\n", "1. ", "> ", "``", "\n# "),
    *("@octocat", "@org/team", "&#64;octocat", "&commat;", "Fixes ", "closes: ", "#12", "GH-3"),
    *("o/r#4", "https://example.com/o/r/issues/5", "www.example.com", "[skip ci]"),
    *("![x](https://example.com/x.png)", "<img src=x>", "</details>", "[x]: y", "|-|-|"),
    *("<!-- patchwarden:status -->", "<!--", "\n### Evidence\n"),
]
HOSTILE = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)


def tokens(markdown):
    for token in PARSER.parse(markdown):
        yield token
        yield from token.children or ()


def kinds(markdown):
    return {token.type for token in tokens(markdown)}


def prose(markdown):
    """Return the text in which GitHub looks for mentions and references."""
    return "\n".join(token.content for token in tokens(markdown) if token.type == "text")
