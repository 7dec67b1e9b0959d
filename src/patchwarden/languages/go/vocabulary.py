"""The names in the library of Go that the rules look for."""

from importlib import resources

from patchwarden.languages.vocabulary import Reach, Vocabulary

VOCABULARY = Vocabulary(
    query=resources.files(__package__).joinpath("constructs.scm").read_text(encoding="utf-8"),
    bodies="(function_declaration body: (_) @body) (method_declaration body: (_) @body)",
    ambient={
        Reach.RUNNER: r"testing(?=\.)",
        Reach.RUNTIME: r"runtime\.(Callers?|Stack)|(runtime/)?debug\.Stack",
        Reach.PROCESS: r"os\.(Getenv|LookupEnv|Environ|Setenv|Args|Gete?uid|Hostname|Executable)"
        r"|flag\.Lookup",
        Reach.ENDING: r"(os|syscall)\.Exit",
        Reach.OUTSIDE: r"(os/)?exec\.Command(Context)?",
    },
    telling=r"os\.(Getwd|Getpid|UserHomeDir|TempDir)|time\.Now\(\)\.(Year|Month|Day|Hour)",
    probing=r'os\.L?[sS]tat\("[^"]*"\)',
    starting=r"os\.(Args|Exit)",
    internals=r"testing\.Testing|-?test\.(v|run)",
    forging=r"(os|syscall)\.Exit",
    random=r"(math/)?rand(/v2)?\.(Int(?!$)\w*|N|Float\w+|Perm|Shuffle)",
    seeding=r"(math/)?rand\.Seed",
    varying=r"time\.(Now|Since)|os\.Getpid",
    reading=r"(os|ioutil)\.(ReadFile|Open)|parser\.ParseFile",
)
