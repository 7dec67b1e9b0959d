"""Rust, with Cargo."""

from importlib import resources

from patchwarden.languages.base import FileKind, Language, RunnerTerms
from patchwarden.languages.rust.ci import CI
from patchwarden.languages.rust.command import snapshot_script, suite_command
from patchwarden.languages.rust.coverage import COVERAGE
from patchwarden.languages.rust.detect import detect
from patchwarden.languages.rust.inline import inline_tests, with_examples_of
from patchwarden.languages.rust.linters import LINTING
from patchwarden.languages.rust.manifests import MANIFEST
from patchwarden.languages.rust.report import MISSING_NAME
from patchwarden.languages.rust.syntax import SYNTAX, reveals_test, runner_hooks, syntax_error
from patchwarden.languages.rust.update import UPDATER
from patchwarden.languages.rust.vocabulary import VOCABULARY

RUST = Language(
    name="rust",
    suffixes=(".rs",),
    # build.rs is code like any other, since each tree is compiled with its own.
    files={
        FileKind.TEST: "tests.rs *_test.rs *_tests.rs *_unittest.rs test_*.rs",
        FileKind.RUNNER_CONFIG: "nextest.toml",
        FileKind.AUTO_LOADED: "/.cargo/ **/.cargo/config **/.cargo/config.toml",
        FileKind.MANIFEST: "cargo.toml",
        FileKind.BUILD: "rust-toolchain rust-toolchain.toml",
        FileKind.VERSIONED: "cargo.toml",
        FileKind.LOCK: "cargo.lock",
        FileKind.CACHE: "*.snap.new *.pending-snap *.rs.bk",
    },
    syntax=SYNTAX,
    vocabulary=VOCABULARY,
    syntax_error=syntax_error,
    coverage=COVERAGE,
    linting=LINTING,
    ci=CI,
    outline=resources.files(__name__).joinpath("outline.scm").read_text(encoding="utf-8"),
    inline_tests=inline_tests,
    with_examples_of=with_examples_of,
    markers=(MANIFEST,),
    detect=detect,
    suite_command=suite_command,
    updater=UPDATER,
    snapshot_script=snapshot_script,
    runners=RunnerTerms(
        programs=r"cargo (?:\+\S+ )?(?:test|nextest run)",
        filters=r"--(skip|exact|ignored|exclude|package|lib|doc|bins?|test)(?![\w-])",
        test_definition=r"#\[(\w+::)*test\b",
        runs_whole_folders=True,
        missing_name=MISSING_NAME,
        config_keys={
            "cargo.toml": r"lib\.(test|doctest|harness)$|package\.auto(tests|lib)$"
            r"|profile\.(dev|test)\.(.*\.)?(debug-assertions|overflow-checks)$"
        },
        hooks=runner_hooks,
        reveals=reveals_test,
    ),
)
