from pathlib import Path

from patchwarden.conventions.guidance import ROOM, guidance

ALL = (
    *("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md", "docs/CONTRIBUTING.rst"),
    ".github/instructions/python.instructions.md",
)


def test_each_file_is_shown_under_its_name_however_long_the_others_are(files_with):
    shown = guidance(files_with({path: f"Of {path}.\n" + "word " * 9000 for path in ALL}))
    assert all(f"==> {path} <==\nOf {path}." in shown for path in ALL)
    assert len(shown) <= ROOM


def test_links_copies_and_includes_are_not_shown_twice(files_with):
    files = {"AGENTS.md": Path("notes/agents.txt"), "notes/agents.txt": "Use tabs."}
    files |= {"CLAUDE.md": "@AGENTS.md\n", ".github/copilot-instructions.md": "Use tabs.\r\n"}
    assert guidance(files_with(files)) == "==> AGENTS.md <==\nUse tabs."


def test_no_link_leads_to_a_hidden_file(files_with):
    files = {".github/CONTRIBUTING.md": Path("probes.toml"), ".github/probes.toml": "answer"}
    assert "answer" in guidance(files_with(files))
    assert guidance(files_with(files, hidden=(".github/probes.toml",))) == ""


def test_a_long_guide_keeps_what_it_says_of_the_code(files_with):
    filler = "word " * 4000
    guide = f"# Forking\n{filler}\n# Code style\nUse tabs.\n# Sponsors\n{filler}"
    shown = guidance(files_with({"CONTRIBUTING.md": guide}))
    assert "[left out]\n# Code style\nUse tabs." in shown
