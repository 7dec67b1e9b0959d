import codecs

import pytest

from patchwarden.config.load import load_configuration, overrides
from patchwarden.config.settings import CONFIG_PATH
from patchwarden.errors import InvalidInput
from tests.support.repos import base_of

PROBE = '[[probe]]\nname = "sum"\ncommand = ["true"]\nstdout = "the answer"\n'


def load(repository, **options):
    return load_configuration(repository, base_of(repository).tree, **options)


def from_text(tmp_path, text):
    (tmp_path / "config.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_configuration(None, config=tmp_path / "config.toml")


def test_configuration_comes_from_the_commit_and_not_the_working_tree(repository_of):
    repository = repository_of({CONFIG_PATH: "[limits]\nmemory_mb = 300\n"})
    (repository.checkout / CONFIG_PATH).write_text("[limits]\nmemory_mb = 999\n")
    assert load(repository).settings.limits.memory_mb == 300


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[limits]\nmemroy_mb = 1", r"unknown key limits.memroy_mb. Did you mean memory_mb\?"),
        ("[limits]\nmax-turns = 1", r"Did you mean max_turns\?"),
        ("[limts]", r"Did you mean limits\?"),
        ("memory_mb = 100", r"memory_mb under \[limits\]"),
        ('[[probe]]\nname = "a"\ncomand = ["x"]', r"probe\[1\].comand. Did you mean command\?"),
        ("[limits]\nmemory_mb = true", "limits.memory_mb: input should be a valid integer"),
        ("[limits]\ntest_seconds = 0", "greater than 0"),
        ("[limits]\nmax_cost = nan", "max_cost"),
        ('[limits]\nmemory_mb = "256"', "without quotes"),
        ('[limits]\nmemory_mb = ""', "valid integer. Correct"),
        ('[[probe]]\nname = "a"', r"probe\[1\].command is missing. Add it."),
        ("```toml\n[limits]\n```", "Markdown fence"),
        ("[limits]\nmemory_mb =\xa0256", "no-break space"),
        ("[limits", "not valid TOML"),
        (b"# caf\xe9\n", "UTF-8"),
        (PROBE + 'files = { "../x" = "" }', "must be relative"),
        ('extends = ["nowhere"]', "pack nowhere was not found"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, said):
    with pytest.raises(InvalidInput, match=said):
        from_text(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_any_editors_encoding_gives_the_same_settings(tmp_path, encoding):
    text = "\r\n\r\n[limits]\r\npatch_kb = 7\r\n"
    assert from_text(tmp_path, codecs.encode(text, encoding)).settings.limits.patch_kb == 7


def test_a_probe_file_must_hold_a_probe(tmp_path):
    (tmp_path / "probes.toml").write_text("# none yet\n")
    with pytest.raises(InvalidInput, match="at least 1"):
        load_configuration(None, probes=tmp_path / "probes.toml")


def test_packs_come_first_then_the_file_then_options(repository_of):
    repository = repository_of(
        {
            CONFIG_PATH: 'extends = ["ci/acme"]\n[limits]\npatch_kb = 2\n'
            '[policy]\nprotected = ["b"]',
            "ci/acme/pack.toml": "[limits]\npatch_kb = 1\npatch_files = 1\nmax_turns = 1\n"
            '[policy]\nprotected = ["a"]',
            "ci/acme/guidance.md": "Prefer small fixes.\n",
        }
    )
    loaded = load(repository, overrides=overrides(max_turns=3, max_cost=None))
    limits = loaded.settings.limits
    assert (limits.patch_files, limits.patch_kb, limits.max_turns) == (1, 2, 3)
    assert loaded.settings.policy.protected == ("a", "b")
    assert loaded.settings.agent.guidance == ("Prefer small fixes.",)
    sources = [loaded.sources[f"limits.{key}"] for key in ("patch_files", "patch_kb", "max_turns")]
    assert sources == ["pack ci/acme", CONFIG_PATH, "--max-turns"]
    assert loaded.hidden == (CONFIG_PATH, "ci/acme/guidance.md", "ci/acme/pack.toml")


def test_a_shared_packs_digest_follows_its_content(repository_of, tmp_path, monkeypatch):
    repository = repository_of({CONFIG_PATH: 'extends = ["acme"]'})
    monkeypatch.setenv("PATCHWARDEN_PACKS", str(tmp_path))
    (tmp_path / "acme").mkdir()
    (tmp_path / "acme/pack.toml").write_text(PROBE)
    first = load(repository)
    (tmp_path / "acme/pack.toml").write_text(PROBE.replace("answer", "other"))
    second = load(repository)
    assert first.packs != second.packs
    assert first.fingerprint != second.fingerprint


def test_probe_files_are_hidden_by_path_and_by_content(repository_of):
    repository = repository_of({"probes.toml": PROBE + "# old", "docs/copy.toml": PROBE, "a": ""})
    (repository.checkout / "probes.toml").write_text(PROBE)
    loaded = load(repository, probes=repository.checkout / "probes.toml")
    assert loaded.hidden == ("docs/copy.toml", "probes.toml")


def test_what_is_recorded_holds_no_expectation(tmp_path):
    assert "the answer" not in str(from_text(tmp_path, PROBE).public())
