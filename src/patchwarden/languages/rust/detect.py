"""The recipe for a crate, or a workspace of them."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Sequence
from importlib import resources
from urllib.parse import quote

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.languages.places import HOME, TOOLS, in_tree
from patchwarden.languages.project import ProjectFolder, is_within
from patchwarden.languages.recipe import Member, Recipe
from patchwarden.languages.rust import toolchain
from patchwarden.languages.rust.arguments import Arguments
from patchwarden.languages.rust.manifests import MANIFEST, Package, join, targets_of, workspace_of
from patchwarden.languages.rust.modules import Sources

LOCK = "Cargo.lock"
KEEP = f"sh {TOOLS}/cargo-keep.sh {TOOLS}/cargo-target"
"""Must follow whatever compiles during preparation."""

_FETCH, _FETCH_LOCKED = "cargo fetch", "cargo fetch --locked"
_INPUTS = re.compile(r"(.*/)?(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?)")
_CI = re.compile(r"\.github/workflows/[^/]+|\.gitlab-ci\.yml|(.*/)?([Jj]ustfile|Makefile)")
_TESTS_ALL_FEATURES = re.compile(
    r"(?m)^[^#\n]*\bcargo\b.*\b(test|nextest)\b.*--(all-features|each-feature|feature-powerset)"
)
_ENV = {
    "CARGO_HOME": f"{TOOLS}/cargo",
    # Outside the tree, so that no patch can bring something compiled.
    "CARGO_TARGET_DIR": f"{HOME}/target",
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_QUIET": "false",
    # Debugging information would take most of a container's memory.
    "CARGO_PROFILE_DEV_DEBUG": "0",
    "CARGO_PROFILE_TEST_DEBUG": "0",
}
# A file, so that later steps of preparation can override it by a variable.
_GO_OFFLINE = r"mkdir -p /.cargo && printf '[net]\noffline = true\n' >/.cargo/config.toml"


def detect(project: ProjectFolder, settings: EnvironmentSettings) -> Recipe | None:
    """Plan for the members in this folder and below, also those that are not default members."""
    if MANIFEST not in project.files:
        return None
    top, workspace, arguments = project.at(""), workspace_of(project), Arguments.of(settings.args)
    packages = [each for each in workspace.members if is_within(each.folder, project.root)]
    tested = {each.folder for each in packages if _has_tests(top, each)}
    if not tested:
        return None
    all_features = not arguments.chooses_features and _tests_all_features(project)
    channel, vendors = toolchain.channel_of(project), vendored(top.files)
    is_locked = join(workspace.folder, LOCK) in top.files
    shown = ["--workspace"] * (len(packages) > 1) + ["--all-features"] * all_features
    wanted = (each for each in packages if arguments.takes_package(each.name))
    return Recipe(
        ecosystem="rust",
        runner="cargo test",
        command=shlex.join(["cargo", "test", *shown, *settings.args]),
        members=tuple(
            Member(
                folder=each.folder,
                name=each.name,
                needs=workspace.needs[each.folder],
                has_tests=each.folder in tested,
            )
            for each in packages
        ),
        toolchain=toolchain.toolchain(workspace, channel),
        files={f"{TOOLS}/cargo-{name}": script_text(name) for name in ("keep.sh", "warm.sh")},
        bootstrap=(toolchain.select(channel),),
        setup=(_FETCH_LOCKED if is_locked else _FETCH,),
        fallbacks={_FETCH_LOCKED: (_FETCH,)},
        unlocked=(_FETCH,) * is_locked,
        finish=(
            *(_warm(each, arguments.cargo, all_features, is_locked) for each in wanted),
            KEEP,
            _GO_OFFLINE,
        ),
        setup_env={"CARGO_NET_OFFLINE": "false"},
        manifests=tuple(p for p in top.files if _INPUTS.fullmatch(p) or p.startswith(vendors)),
        env=_ENV,
        path=(toolchain.PROGRAMS,),
    )


def script_text(name: str) -> str:
    """Return one of this package's shell scripts."""
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def vendored(paths: Iterable[str]) -> tuple[str, ...]:
    """Return the folders of vendored crates, which Cargo takes to never change."""
    sums = (path for path in paths if path.endswith("/.cargo-checksum.json"))
    return tuple(f"{posixpath.dirname(path)}/" for path in sums)


def spec_of(package: Package) -> str:
    """Name a package for `-p`. By its name alone it could also be one of its dependencies."""
    return f"file://{quote(in_tree(package.folder))}#{package.name}"


def all_features_mark(package: Package) -> str:
    """Return the file which says that a package is tested with all of its features."""
    return f"{TOOLS}/all-features-{quote(package.name, safe='')}"


def _has_tests(top: ProjectFolder, package: Package) -> bool:
    facts = Sources(top, package.folder).own.values()
    is_apart = any(target.kind == "test" for target in targets_of(top, package))
    return is_apart or any(each.has_tests or each.has_examples for each in facts)


def _tests_all_features(project: ProjectFolder) -> bool:
    top = project.at("")
    near = (p for p in top.files if p[0] == "." or posixpath.dirname(p) in ("", project.root))
    texts = (top.text(path).replace("\\\n", " ") for path in near if _CI.fullmatch(path))
    return any(map(_TESTS_ALL_FEATURES.search, texts))


def _warm(package: Package, flags: Sequence[str], all_features: bool, is_locked: bool) -> str:
    """Compile a member by itself, as it is tested, since that decides its crates' features."""
    facts = (package.name, all_features_mark(package) * all_features, "locked" * is_locked)
    return shlex.join(("sh", f"{TOOLS}/cargo-warm.sh", *facts, "-p", spec_of(package), *flags))
