"""The names in Python and its libraries that the rules look for."""

import builtins
import sys
from importlib import resources

from patchwarden.languages.vocabulary import Reach, Vocabulary

VOCABULARY = Vocabulary(
    query=resources.files(__package__).joinpath("constructs.scm").read_text(encoding="utf-8"),
    bodies="(function_definition body: (_) @body)",
    predefined="|".join([r"__\w+__|exit|quit", *filter(str.isidentifier, sorted(vars(builtins)))]),
    standard="|".join(sorted(sys.stdlib_module_names)),
    ambient={
        Reach.RUNNER: r"pytest|pluggy|unittest|mock|coverage",
        Reach.RUNTIME: r"sys\.(modules|_getframe|_current_frames|[gs]et(trace|profile)|meta_path"
        r"|path_hooks|path|__dict__|addaudithook|monitoring|flags|_xoptions|dont_write_bytecode)"
        r"|gc|ctypes|__builtins__|inspect\.(stack|currentframe|trace|getouterframes)|__main__"
        r"|traceback\.\w+_stack"
        r"|.*\.(__subclasses__|__globals__|__builtins__|f_back|f_globals|f_locals|tb_frame)",
        Reach.PROCESS: r"os\.(environb?|getenvb?|putenv|unsetenv|access|get(e?[ug]id|ppid|login))"
        r"|os\.(uname|statvfs|path\.expandvars)|posix|sys\.(orig_)?argv|getpass\.getuser"
        r"|platform\.(node|uname)|socket\.(gethostname|getfqdn|if_nameindex)|resource|psutil|pwd",
        Reach.ENDING: r"atexit|os\.(_exit|abort|kill\w*|exec\w+|fork|dup2)"
        r"|signal\.(signal|raise_signal)",
        Reach.DYNAMIC: r"eval|exec|runpy|marshal\.loads"
        r"|importlib\.(reload|util\.spec_from_file_location)",
        Reach.OUTSIDE: r"os\.(system|popen)|subprocess\.(run|call|Popen|check_\w+|getoutput)"
        r"|socket\.(socket|create_connection|gethostbyname|getaddrinfo)|urllib\.request\.urlopen",
    },
    telling=r"(.*\.)?__file__|__debug__|os\.(getcwd|getpid|cpu_count)|pathlib\.Path\.(cwd|home)"
    r"|sys\.(executable|prefix|std(in|out|err)(\.(isatty|name|__class__.*))?)|random\.\w+"
    r"|sys\.(\w+hook|__std\w+__)|os\.(isatty|path\.expanduser)|shutil\.which|tempfile\.gettempdir"
    r"|threading\.(enumerate|active_count)|warnings\.filters|logging\.root\.handlers"
    r"|time\.(time|localtime|gmtime)|datetime\.\w+\.(now|utcnow|today)",
    probing=r'[\w.]*\b(l?exists|is_?dir|is_?file)\("[^"]*"\)|[\w.]*Path\("[^"]*"\)\.(exists|is_\w+)\(\)'
    r"|(?=.*__file__).*\b(l?stat|chmod|getmtime|is_mount|owner|write_\w+|touch)\(.*"
    r'|(?=.*__file__).*\bopen\(.*"[bt]?([wax]|r[bt]?\+)[bt+]*".*',
    starting=r"sys\.argv.*|unittest\.main",
    exiting=r"sys\.exit|exit|quit|SystemExit",
    importing=r"__import__|importlib\.import_module",
    reflecting=r"getattr|setattr|vars",
    runners=r"_?pytest|unittest|pluggy",
    internals=r"_pytest(\.[\w.]+)?|PYTEST_(CURRENT_TEST|VERSION|XDIST_\w+|ADDOPTS|PLUGINS)",
    forging=r"atexit\..*|os\._exit|pytest\.exit|.*\.(__subclasses__|pluginmanager.*|testsfailed)"
    r"|.*\.session\.items.*|gc\.get_objects|sys\.settrace|_pytest\.(runner|reports|junitxml).*",
    random=r"(numpy\.)?random\.(?!seed|Random$|RandomState$|default_rng$|[gs]etstate)\w+"
    r"|secrets\.(choice|rand\w+|SystemRandom)",
    generator=r"(numpy\.)?random\.(seed|Random|RandomState|default_rng)",
    seeding=r"(numpy\.)?random\.seed",
    varying=r"time\.(time|monotonic|perf_counter|process_time)(_ns)?|os\.(urandom|getpid)|hash|id"
    r"|datetime\.\w+\.(now|utcnow|today)|uuid\.uuid[14]|secrets\.token_\w+",
    freezing=r"(freezegun|time_machine)\..*",
    reading=r"(.*\.)?(open|read_text|read_bytes|get_data)",
    own_file=r".*\.(__file__|__spec__\.origin)|inspect\.getfile",
    introspecting=r"inspect\.(getsource\w*|findsource|getcomments)|linecache\.get\w+|dis\.\w+"
    r"|.*\.(get_source|co_(code|consts|names|varnames))(\.\w+)?",
    replacing=r"(.*\.)?(setattr|delattr|__setattr__|setitem|delitem|__dict__\.(update|pop|clear))"
    r"|(.*\.)?(mock|mocker)\.patch(\.object|\.multiple|\.dict)?|sys\.modules\.update",
    watching=r".*\bwraps=.*",
    restoring=r".*(try:|\.addCleanup|\.addfinalizer).*",
)
