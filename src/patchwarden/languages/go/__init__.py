"""Go modules."""

from importlib import resources

from patchwarden.languages.base import FileKind, Language, RunnerTerms
from patchwarden.languages.go.ci import CI
from patchwarden.languages.go.command import suite_command
from patchwarden.languages.go.coverage import COVERAGE
from patchwarden.languages.go.detect import MARKERS, detect
from patchwarden.languages.go.linters import LINTING
from patchwarden.languages.go.snapshots import snapshot_script
from patchwarden.languages.go.syntax import SYNTAX, runner_hooks
from patchwarden.languages.go.update import UPDATER
from patchwarden.languages.go.vocabulary import VOCABULARY

GO = Language(
    name="go",
    suffixes=(".go",),
    files={
        FileKind.TEST: "*_test.go",
        FileKind.AUTO_LOADED: "go.work",
        FileKind.BUILD: "go.mod /vendor/",
        FileKind.LOCK: "go.sum go.work.sum",
        FileKind.VENDORED: "/godeps/",
        FileKind.GENERATED: "*_gen.go zz_generated*",
    },
    syntax=SYNTAX,
    vocabulary=VOCABULARY,
    coverage=COVERAGE,
    linting=LINTING,
    ci=CI,
    outline=resources.files(__name__).joinpath("outline.scm").read_text(encoding="utf-8"),
    markers=MARKERS,
    detect=detect,
    suite_command=suite_command,
    updater=UPDATER,
    snapshot_script=snapshot_script,
    runners=RunnerTerms(
        programs="go test|gotestsum[^&;|]*? --",
        filters=r"--?(test\.)?(run|skip)[= ](?!-)|--?(test\.)?short\b",
        variables=("GOFLAGS",),
        test_definition=r"func Test(?!Main\b)",
        missing_name=r"\.go:\d+:\d+: (?:undefined: (?:\w+\.)?|unknown field "
        r"|.* has no field or method )(\w+)",
        hooks=runner_hooks,
    ),
)
