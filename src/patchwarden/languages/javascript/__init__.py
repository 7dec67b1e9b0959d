"""JavaScript and TypeScript projects."""

from importlib import resources

from patchwarden.languages.base import FileKind, Language, Packaging, RunnerTerms
from patchwarden.languages.javascript.ci import CI
from patchwarden.languages.javascript.command import suite_command
from patchwarden.languages.javascript.coverage import COVERAGE
from patchwarden.languages.javascript.detect import detect
from patchwarden.languages.javascript.linters import LINTING
from patchwarden.languages.javascript.package import MANIFEST
from patchwarden.languages.javascript.snapshots import snapshot_script
from patchwarden.languages.javascript.syntax import SYNTAX, declares, focused_tests, imports
from patchwarden.languages.javascript.update import UPDATER
from patchwarden.languages.javascript.vocabulary import VOCABULARY

JAVASCRIPT = Language(
    name="node",
    suffixes=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
    files={
        FileKind.TEST: """/test.[jt]s /test.[cm]js *[-_]test.[jt]s *[-_]test.[cm]js *.cy.* *.e2e.*
            *.e2e-spec.*""",
        FileKind.RUNNER_CONFIG: """jest.config.* jest.*.config.* jest.setup.* jest-preset.*
            setuptests.* vitest.config.* vitest.*.config.* vitest.setup.* vitest.workspace.*
            .mocharc* mocha.opts babel.config.* .babelrc* .swcrc ava.config.* karma.conf.*
            playwright.config.* jasmine.json .taprc .nycrc* .c8rc*""",
        FileKind.AUTO_LOADED: """node_modules/ .npmrc .yarnrc* .yarn/ .pnp.* .pnpmfile.*
            bunfig.toml node.config.json""",
        FileKind.MANIFEST: "package.json package-lock.json npm-shrinkwrap.json",
        FileKind.BUILD: """pnpm-workspace.yaml binding.gyp tsconfig*.json .nvmrc .node-version
            vite.config.* webpack.config.* rollup.config.* tsup.config.* gulpfile.* gruntfile.*""",
        FileKind.TYPE_HINTS: "*.d.ts *.d.mts *.d.cts *.test-d.ts *.js.flow",
        FileKind.VERSIONED: MANIFEST,
        FileKind.LOCK: "*.lockb npm-shrinkwrap.json shrinkwrap.yaml",
        FileKind.VENDORED: "node_modules/ bower_components/ jspm_packages/ .yarn/",
        FileKind.GENERATED: """.next/ .nuxt/ *.min.js *.min.mjs *.bundle.js *.js.map *.mjs.map
            *.ts.map *_pb.js *_pb.ts *_pb.d.ts""",
        FileKind.CACHE: "node_modules/",
    },
    syntax=SYNTAX,
    vocabulary=VOCABULARY,
    coverage=COVERAGE,
    linting=LINTING,
    ci=CI,
    outline=resources.files(__name__).joinpath("outline.scm").read_text(encoding="utf-8"),
    markers=(MANIFEST,),
    detect=detect,
    suite_command=suite_command,
    updater=UPDATER,
    snapshot_script=snapshot_script,
    runners=RunnerTerms(
        programs="jest|vitest|mocha|node",
        filters=r"-[tgf][= ]|--test-?(name|skip|path-?(ignore)?)-?patterns?\b"
        r"|--(f?grep|exclude|shard|project|selectProjects|ignoreProjects|filter|test-only)\b",
        test_definition=r"(describe|it|test)(\.\w+)?[( ]['\"`\[]",
        missing_name=r"(?:Cannot find module '(?:[^']*/)?|export named '|exported member '"
        r"|TypeError: .*?(?=[\w$]+\)? is not a (?:function|constructor)))([\w$-]+)",
        runs_whole_folders=True,
        config_keys={
            MANIFEST: r"(jest|vitest|mocha|ava|tap|babel|nyc|c8)\b|scripts\.(pre|post)?"
            r"(test|(un)?install$|prepare$|pack$|publish|version$|dependencies$)"
        },
        focus=focused_tests,
    ),
    packaging=Packaging((MANIFEST,), imports, declares),
)
