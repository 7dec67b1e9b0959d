"""The names in Java and its libraries that the rules look for."""

from importlib import resources

from patchwarden.languages.vocabulary import Reach, Vocabulary

VOCABULARY = Vocabulary(
    query=resources.files(__package__).joinpath("constructs.scm").read_text(encoding="utf-8"),
    bodies="(method_declaration body: (_) @body) (constructor_declaration body: (_) @body)",
    ambient={
        Reach.RUNTIME: r".*\.getStackTrace|(java\.lang\.)?StackWalker|.*\.desiredAssertionStatus",
        Reach.PROCESS: r"(java\.lang\.)?(System\.(getenv|[gs]etPropert(y|ies))|Boolean\.getBoolean)"
        r"|(.*\.)?(ProcessHandle\.current|InetAddress\.getLocalHost|getRuntimeMXBean)",
        Reach.ENDING: r"(java\.lang\.)?System\.exit|.*Runtime\(\)\.(exit|halt|addShutdownHook)",
        Reach.OUTSIDE: r"(java\.lang\.)?ProcessBuilder(?=\()|.*Runtime\(\)\.exec",
    },
    telling=r"(.*\.)?Year\.now",
    probing=r'new[\w.]*File\("[^"]*"\)\.(exists|is\w+)\(\)|[\w.]*Files\.exists\([\w.]+\("[^"]*"\)\)',
    starting=r"System\.exit",
    runners=r"org\.(junit|testng)",
    internals=r"surefire\.(test|real)\.class\.path|org\.gradle\.test\.worker",
    forging=r"System\.exit|.*Runtime\(\)\.(exit|halt)",
    random=r"Math\.random|(.*\.)?ThreadLocalRandom\.current",
    generator=r"(java\.util\.)?(Splittable)?Random",
    varying=r"System\.(currentTimeMillis|nanoTime)|(.*\.)?(Instant|Local\w+)\.now",
    reading=r"(.*\.)?(Files\.(read\w+|lines|newBufferedReader)|File(Reader|InputStream))",
    replacing=r".*\.(setField|writeStaticField|getDeclaredField)",
)
