"""The names in JavaScript and Node that the rules look for."""

from importlib import resources

from patchwarden.languages.vocabulary import Reach, Vocabulary

VOCABULARY = Vocabulary(
    query=resources.files(__package__).joinpath("constructs.scm").read_text(encoding="utf-8"),
    bodies="(_ parameters: (_) body: (statement_block) @body) "
    "(arrow_function parameter: (_) body: (statement_block) @body)",
    standard=r"process|Object|Array|String|Number|Promise|JSON|Math|assert|console",
    ambient={
        Reach.RUNNER: r"(global|globalThis|window)\.(describe|it|test|expect|jest|vi)|jest|vitest"
        r"|@jest/globals|node:test",
        Reach.RUNTIME: r"require\.(cache|extensions)|module\.parent|Module\._\w+|arguments\.callee"
        r"|Error\.prepareStackTrace|\w*Error\(\)\.stack",
        Reach.PROCESS: r"process\.(env|argv0?|execArgv|gete?[ug]id|ppid|title)"
        r"|os\.(hostname|userInfo)",
        Reach.ENDING: r"process\.(exit|reallyExit|abort|kill|on|once)",
        Reach.DYNAMIC: r"eval|Function(?=\()|vm\.runIn\w+",
        Reach.OUTSIDE: r"child_process",
    },
    telling=r"__filename|__dirname|process\.pid|Math\.random"
    r"|os\.(cpus|homedir|tmpdir)|Date\(\)\.getFullYear",
    probing=r'[\w.]*existsSync\("[^"]*"\)|[\w.]*(stat|access|chmod)Sync\(__filename.*',
    starting=r"process\.(argv.*|exit)",
    importing=r"require|import",
    runners=r"@?(jest|vitest)",
    runner_globals=r"describe|it|expect|vi|jest",
    internals=r"JEST_WORKER_ID|VITEST(_\w+)?|NODE_TEST_CONTEXT|__vitest_\w+|jest-circus.*"
    r"|@vitest/runner",
    forging=r"process\.(exit|reallyExit)",
    random=r"Math\.random|(crypto\.)?randomInt",
    varying=r"Date(\.now)?|performance\.now|process\.(hrtime|pid)",
    freezing=r".*\.(useFakeTimers|setSystemTime|timers\.enable)",
    reading=r"(.*\.)?readFile(Sync)?",
    own_file=r"require\.resolve",
    printing=r"String|.*\.toString",
    watching=r"(?!.*\.mock(Impl|Return|Resolved|Rejected)).*\.spyOn\(.*",
    replacing=r"(jest|vi|vitest\.vi)\.spyOn|sinon\.(stub|replace)|(.*\.)?mock\.(method|property)",
)
