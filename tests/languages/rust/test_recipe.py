"""Reading workspaces, toolchains and manifests' changes. Nothing runs but a shell."""

import os
import subprocess

import pytest

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.rust import RUST, toolchain
from patchwarden.languages.rust.manifests import targets_of, workspace_of
from patchwarden.languages.update import NotInstallable
from patchwarden.sandbox.forwarded import forwarded
from tests.support.crates import CRATE, MANIFEST
from tests.support.repos import base_of

TEST = "#[test]\nfn a() {}\n"


def package(name, more=""):
    return f'[package]\nname = "{name}"\nedition = "2021"\n{more}'


WORKSPACE = {
    "Cargo.toml": """[workspace]
members = ["crates/*"]
exclude = ["crates/old", "outside"]
default-members = ["crates/app"]
package.rust-version = "1.80"
dependencies.core = { path = "crates/core" }
""",
    "crates/app/Cargo.toml": package(
        "app",
        "rust-version.workspace = true\n[dependencies]\ncore.workspace = true\n"
        '[target."cfg(unix)".dev-dependencies]\nkit = { path = "../../kit" }\n',
    ),
    "crates/app/src/main.rs": TEST,
    "crates/app/nested/Cargo.toml": package("nested"),
    "crates/core/Cargo.toml": package("core"),
    "crates/core/src/lib.rs": "/// ```\n/// ```\npub fn a() {}\n",
    "crates/old/Cargo.toml": package("old"),
    "crates/old/src/lib.rs": TEST,
    "kit/Cargo.toml": package("kit", '[build-dependencies]\no = { path = "../outside" }'),
    "kit/src/lib.rs": "",
    "outside/Cargo.toml": package("outside"),
}


@pytest.fixture
def folder_of(repository_of):
    def make(files, root=""):
        repository = repository_of(files)
        return ProjectFolder(repository, base_of(repository), root)

    return make


def detect(project, **settings):
    return RUST.detect(project, EnvironmentSettings(**settings))


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_members_come_from_globs_and_path_dependencies(folder_of, start, end):
    recipe = detect(folder_of({p: start + t.replace("\n", end) for p, t in WORKSPACE.items()}))
    assert [(m.folder, m.needs, m.has_tests) for m in recipe.members] == [
        ("crates/app", ("crates/core", "kit"), True),
        ("crates/core", (), True),
        ("kit", ("outside",), False),
    ]
    assert not recipe.toolchain.allows("1.79")
    assert recipe.toolchain.allows("1.100")


def test_a_member_alone_keeps_its_workspace_s_lock_and_an_excluded_one_has_none(folder_of):
    top = folder_of({**WORKSPACE, "Cargo.lock": ""})
    member, excluded = detect(top.at("crates/app")), detect(top.at("crates/old"))
    assert ([m.name for m in member.members], member.setup) == (["app"], ("cargo fetch --locked",))
    assert ([m.name for m in excluded.members], excluded.setup) == (["old"], ("cargo fetch",))


def test_a_crate_with_no_tests_is_no_project(folder_of):
    assert detect(folder_of({"Cargo.toml": package("a"), "src/lib.rs": "pub fn a() {}"})) is None


def test_targets_are_those_that_cargo_tests(folder_of):
    listed = """[lib]
crate-type = ["cdylib"]
[[bin]]
name = "quiet"
test = false
[[test]]
name = "renamed"
path = "tests/a.rs"
harness = false
[[example]]
name = "tested"
test = true
"""
    paths = """src/lib.rs src/main.rs src/bin/quiet.rs tests/a.rs tests/b/main.rs
        tests/common/mod.rs examples/tested.rs examples/other.rs benches/speed.rs"""
    top = folder_of({"Cargo.toml": package("p", listed), **dict.fromkeys(paths.split(), "")})
    found = targets_of(top, workspace_of(top).members[0])
    assert [(*each.options, each.root, each.harness) for each in found] == [
        ("--lib", "src/lib.rs", True),
        ("--bin", "p", "src/main.rs", True),
        ("--test", "renamed", "tests/a.rs", False),
        ("--test", "b", "tests/b/main.rs", True),
        ("--example", "tested", "examples/tested.rs", True),
    ]


def test_all_features_are_tested_where_ci_does_so_and_the_settings_choose_none(folder_of):
    top = folder_of({**CRATE, ".github/workflows/a.yml": "- run: cargo test --all-features\n"})
    assert detect(top).command == "cargo test --all-features"
    assert detect(top, args=("-F", "a")).command == "cargo test -F a"


@pytest.mark.parametrize(
    ("name", "text", "versions"),
    [
        ("rust-toolchain", "1.81.0\r\n", ("1.81.0", "1")),
        ("rust-toolchain.toml", '\ufeff[toolchain]\nchannel = "1.81"\n', ("1.81", "1")),
        ("rust-toolchain.toml", '[toolchain]\nchannel = "stable"\n', ("1",)),
        ("rust-toolchain", "nightly", ("1",)),
    ],
)
def test_a_pinned_release_is_preferred_to_the_newest(folder_of, name, text, versions):
    assert detect(folder_of({**CRATE, name: text})).toolchain.versions == versions


RUSTUP = """case $1 in
default) echo '1.96.0-host (default)' ;;
toolchain) for last; do :; done; [ "$last" = nightly ] ;;
which) echo "/toolchains/$RUSTUP_TOOLCHAIN/bin/rustc" ;;
esac"""


@pytest.mark.parametrize(
    ("channel", "chosen", "warns"),
    [
        ("", "1.96.0-host", False),
        ("1.96", "1.96.0-host", False),
        ("nightly", "nightly", False),
        ("1.9", "1.96.0-host", True),
    ],
)
def test_rustup_installs_the_channel_or_the_image_s_own_serves(tmp_path, channel, chosen, warns):
    for name, text in {"rustup": RUSTUP, "rustc": "echo 'rustc 1.96.0 (a)'", "cargo": ""}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    script = toolchain.select(channel).replace(toolchain.PROGRAMS, str(tmp_path / "link"))
    env = {"PATH": f"{tmp_path}:{os.defpath}", "CARGO_HOME": str(tmp_path / "home")}
    done = subprocess.run(["sh", "-c", script], env=env, capture_output=True, check=True)
    assert str((tmp_path / "link").readlink()) == f"/toolchains/{chosen}/bin"
    assert (b"environment.image" in done.stdout) == warns


def test_a_registry_s_token_is_forwarded_and_the_one_to_publish_is_not():
    host = forwarded({"CARGO_REGISTRIES_OWN_TOKEN": "to-install", "CARGO_REGISTRY_TOKEN": "other"})
    assert (list(host.env), host.credentials) == (["CARGO_REGISTRIES_OWN_TOKEN"], ("to-install",))


def lock(*packages):
    return "".join(
        f'[[package]]\nname = "{name}"\nversion = "{version}"\n' + f'source = "{at}"\n' * bool(at)
        for name, version, at in packages
    )


HERE = "registry+https://index.test"


@pytest.mark.parametrize(
    ("path", "old", "new", "wanted"),
    [
        ("Cargo.toml", MANIFEST, MANIFEST.replace('"1"', '"1.0.9"'), ["itoa 1.0.9"]),
        ("Cargo.toml", MANIFEST, MANIFEST.replace("2021", "2024") + "[lints.rust]\na = 'b'", []),
        (
            "Cargo.toml",
            "[dependencies]\nown = { path = 'own', version = '=1' }",
            "[dependencies]\nown = { path = 'own', version = '=2' }",
            [],
        ),
        (
            "Cargo.lock",
            lock(("own", "1", ""), ("a", "1", HERE)),
            lock(("own", "2", ""), ("a", "2", HERE)),
            ["a 2"],
        ),
    ],
    ids=["version", "read from the tree", "release", "lock"],
)
def test_only_what_must_be_downloaded_is_wanted(path, old, new, wanted):
    reading = RUST.updater.read(path, old, new)
    assert ([each.text for each in reading.wants], reading.other_keys) == (wanted, ())


@pytest.mark.parametrize(
    "entry", ["git = 'https://other.test/a'", "registry = 'other'", "path = '../a'", "path = '/a'"]
)
def test_a_crate_from_elsewhere_is_not_installed(entry):
    with pytest.raises(NotInstallable):
        RUST.updater.read("Cargo.toml", "", f"[target.x.dev-dependencies]\na = {{ {entry} }}")


def test_neither_a_lock_nor_a_patch_table_brings_another_source():
    with pytest.raises(NotInstallable):
        RUST.updater.read("Cargo.lock", lock(("a", "1", HERE)), lock(("a", "1", f"{HERE}.other")))
    reading = RUST.updater.read("Cargo.toml", "", "[patch.crates-io]\na = { git = 'x' }")
    assert reading.other_keys == ("patch.crates-io.a.git",)
