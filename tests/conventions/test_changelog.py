import json
from dataclasses import replace
from fnmatch import fnmatch

import pytest

from patchwarden.config.settings import Layout
from patchwarden.conventions.changelog import find_changelog
from patchwarden.conventions.news import News
from patchwarden.languages.roles import role_of

NEWS = News("fix", "Keep `cents`.", 7, ("packages/money/src/a.ts",))
OPEN = "# Changelog\n\n## [Unreleased]\n\n- Old.\n\n## [1.0.0]\n\n- Older.\n"


@pytest.fixture
def written(files_with):
    def write(files, news=NEWS):
        changelog = find_changelog(files_with(files), news.paths)
        return changelog and changelog.write(news)

    return write


# The lines that begin with ">" are added, and those with "<" go.
SECTIONS = {
    "flat.md": "## Unreleased\n\n* Old (#3)\n  goes on\n>* Keep `cents` (#7)\n\n## 1.0\n",
    "group.md": "## [Unreleased]\n### Fixed\n- A.\n>- Keep `cents`.\n\n### Added\n- B.\n",
    "new group.md": "## Unreleased\n>\n>### Fixed\n>\n>- Keep `cents`.\n"
    "\n## 1.0\n\n### Added\n\n- B.\n",
    "links.md": "## [Unreleased]\n\n- A.\n>- Keep `cents`.\n\n[Unreleased]: https://example.com\n",
    "placeholder.md": "## Unreleased\n\n<_Nothing yet._\n>- Keep `cents`.\n\n## 1.0\n\n- B.\n",
    "nested.md": "## Unreleased\n\n- A.\n  - B.\n>- Keep `cents`.\n",
    "example.md": "<!--\n## Unreleased\n-->\n## Next release\n"
    ">\n>- Keep `cents`.\n>\n## 1.0\n\n- B.\n",
    "under the version.rst": "Version 2.0\n-----------\n\nUnreleased\n\n-   A. :issue:`3`\n"
    ">-   Keep ``cents``. :issue:`7`\n\n\nVersion 1.0\n-----------\n",
    "labels.rst": "2.0 (unreleased)\n****************\n\nFeatures:\n\n- A (:issue:`3`).\n"
    ">\n>Bug fixes:\n>\n>- Keep ``cents`` (:issue:`7`).\n\n1.0\n***\n\nBug fixes:\n\n- B.\n",
}


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
@pytest.mark.parametrize("name", SECTIONS)
def test_an_entry_is_written_like_those_around_it(written, name, mark, end):
    def side(keep, drop):
        lines = [line for line in SECTIONS[name].split("\n") if line[:1] != drop or "<!" in line]
        return (mark + end.join(x if "<!" in x else x.removeprefix(keep) for x in lines)).encode()

    path = f"CHANGES.{name.split('.')[1]}"
    assert written({path: side("<", ">")}) == (path, side(">", "<"))


def test_other_bytes_and_a_missing_last_line_end_do_no_harm(written):
    old = b"## Unreleased\n\n- Caf\xe9."
    assert written({"NEWS.md": old}) == ("NEWS.md", old + b"\n- Keep `cents`.\n")
    assert not written({"NEWS.md": old}, replace(NEWS, text="Café."))


def test_a_package_has_its_own_changelog(written):
    own = "packages/money/CHANGELOG.md"
    assert written({"CHANGELOG.md": OPEN, own: OPEN})[0] == own


@pytest.mark.parametrize(
    "files",
    [
        {"CHANGELOG.md": "# Changelog\n\n## 1.0\n\n- A.\n\n## Unreleased\n"},
        {"CHANGELOG.md": OPEN.encode("utf-16")},
        {"release-please-config.json": "{}"},
        {"package.json": '{"scripts": {"release": "changelogen --release"}}'},
        {"pyproject.toml": "[tool.semantic_release]\n"},
        {"CONTRIBUTING.md": "Please do not\nedit the `CHANGELOG.md`."},
    ],
)
def test_none_where_it_is_closed_generated_or_not_for_contributors(written, files):
    assert written({"CHANGELOG.md": OPEN})
    assert not written({"CHANGELOG.md": OPEN} | files)


def package(name, **more):
    return json.dumps({"name": name, "version": "1.0.0", **more})


@pytest.mark.parametrize(
    ("files", "path", "content"),
    [
        (
            {"pyproject.toml": '[tool.towncrier]\npackage = "x"\npackage_dir = "src"\n'},
            "src/x/newsfragments/7.bugfix.rst",
            "Keep ``cents``.\n",
        ),
        (
            {
                "towncrier.toml": '[tool.towncrier]\ndirectory = "changes/"\nfilename = "N.md"\n'
                "[tool.towncrier.fragment.fixed]\n",
                "changes/7.fixed.md": "Taken.",
            },
            "changes/7.fixed.1.md",
            "Keep `cents`.\n",
        ),
        ({"news/3.feature.rst": "A."}, "news/7.bugfix.rst", "Keep ``cents``.\n"),
        (
            {"setup.cfg": "[scriv]\nformat = md\n"},
            "changelog.d/keep_cents_*.md",
            "### Fixed\n\n- Keep `cents`. (#7)\n",
        ),
        (
            {"releasenotes/notes/a-1.yaml": ""},
            "releasenotes/notes/keep-cents-*.yaml",
            "---\nfixes:\n  - |\n    Keep ``cents``.\n",
        ),
        (
            {
                ".changeset/config.json": "{}",
                "package.json": package("all", workspaces=["packages/*"]),
                "packages/money/package.json": package("@x/money"),
            },
            ".changeset/keep-cents-*.md",
            '---\n"@x/money": patch\n---\n\nKeep `cents`.\n',
        ),
    ],
)
def test_fragments_come_before_the_file_that_they_make(written, files, path, content):
    name, text = written({"CHANGELOG.md": OPEN} | files)
    assert fnmatch(name, path) and text.decode() == content
    assert role_of(name, Layout()) == "docs"


def test_towncrier_takes_an_orphan_and_other_kinds_of_work(written):
    files = {"pyproject.toml": '[tool.towncrier]\ndirectory = "news"\n'}
    assert fnmatch(written(files, replace(NEWS, number=None, kind="docs"))[0], "news/+*.doc.rst")


def test_no_changeset_names_a_package_that_is_not_released(written):
    files = {".changeset/config.json": "{}", "package.json": package("all", workspaces=["x"])}
    assert not written(files)


def test_settings_of_the_wrong_shape_are_passed_over(written):
    files = {"pyproject.toml": "[tool.towncrier]\ntype = 3\n", "setup.cfg": "[", "NEWS.md": OPEN}
    assert written(files)[0] == "NEWS.md"


def test_the_words_stay_words(written):
    news = replace(NEWS, text="See <img src=x> and [a](b) in `<p>`" + " - a" * 30)
    added = written({"NEWS.md": "## Unreleased\n"}, news)[1].decode()
    assert "See \\<img src=x> and \\[a](b) in `<p>`" in added
    assert [line[:2] for line in added.splitlines() if line.lstrip().startswith("-")] == ["- "]
