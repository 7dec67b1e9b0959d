"""The names in the library of Rust that the rules look for."""

import re
from importlib import resources

from patchwarden.languages.vocabulary import Reach, Vocabulary

# The grammar sees only tokens in a macro. These take expressions, and so can be read as calls.
_LIKE_CALLS = re.compile(
    rb"\b((?:debug_)?assert(?:_eq|_ne)?|matches|format|write(?:ln)?|e?print(?:ln)?|dbg)!(?=\()"
)

VOCABULARY = Vocabulary(
    query=resources.files(__package__).joinpath("constructs.scm").read_text(encoding="utf-8"),
    bodies="(function_item body: (_) @body)",
    prepare=lambda content: _LIKE_CALLS.sub(rb"\1 ", content),
    ambient={
        Reach.RUNTIME: r"(.*\.)?(Backtrace\.(force_)?capture|Location\.caller|panic\.set_hook)"
        r"|(std\.)?thread\.current\(\)\.name",
        Reach.PROCESS: r"(std\.)?env\.((set_|remove_)?vars?(_os)?|args(_os)?|current_exe)"
        r"|option_env(?=\()",
        Reach.ENDING: r"(std\.)?process\.(exit|abort)",
        Reach.OUTSIDE: r"(std\.)?process\.Command\.new|(std\.net\.)?TcpStream\.connect",
    },
    telling=r"(std\.)?(env\.(current_dir|temp_dir)|process\.id)",
    probing=r'[\w:]*Path::new\("[^"]*"\)\.(exists|is_\w+)\(\)',
    starting=r"(std\.)?(env\.args\w*|process\.exit)",
    internals=r"RUST_TEST_(THREADS|NOCAPTURE)|NEXTEST(_\w+)?",
    forging=r"(std\.)?process\.exit",
    random=r"rand\.(random\w*|thread_rng|rng)|.*\.from_(entropy|os_rng)|fastrand\.[a-z]\w+",
    seeding=r"fastrand\.seed",
    varying=r"(.*\.)?(SystemTime|Instant)\.now|(std\.)?process\.id",
    reading=r"include_(str|bytes)|(.*\.)?(read_to_string|fs\.read|File\.open)",
    replacing=r".*\.store",
)
