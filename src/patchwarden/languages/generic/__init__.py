"""Languages with no folder of their own: `environment.command` runs their tests.

Of their syntax only comments and strings are known. A grammar is native code that reads hostile
text in the job that holds the write token, and some crash on a few kilobytes of it. So a language
gets its grammar when it gets a folder.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

from patchwarden.languages.base import FileKind, Language, RunnerTerms
from patchwarden.languages.generic.command import detect, suite_command
from patchwarden.languages.syntax import QUOTED, Code, tokens_of
from patchwarden.languages.vocabulary import Reach, Vocabulary

_NAMED_BY_CLASS = (
    *(".kt", ".scala", ".groovy", ".cs", ".fs"),
    *(".php", ".swift", ".m", ".cpp"),
)
_NAMED_BY_FILE = (".c", ".cc", ".cpp", ".rb", ".sh", ".dart", ".exs", ".lua", ".php")
_OTHERS = (".h", ".hpp", ".bash", ".bats", ".pl", ".r", ".ex", ".hs", ".pyx")
_TESTS = (
    *(f"*Test{suffix} *Tests{suffix} Test[A-Z]*{suffix}" for suffix in _NAMED_BY_CLASS),
    *(f"*_test{suffix} *_unittest{suffix} test_*{suffix}" for suffix in _NAMED_BY_FILE),
    "*Spec.scala *Spec.groovy *Spec.hs *_spec.rb *_spec.lua",
    # Maven and Gradle keep the product under src/main, whatever its classes are called.
    "*.bats *.feature *.t !**/src/main/**/*.*",
)
_FILES = {
    FileKind.TEST: " ".join(_TESTS),
    FileKind.RUNNER_CONFIG: ".rspec phpunit.xml*",
    FileKind.AUTO_LOADED: "/.env .envrc",
    FileKind.MANIFEST: "composer.json",
    FileKind.BUILD: """gemfile *.gemspec *.csproj makefile
        gnumakefile *.mk justfile cmakelists.txt meson.build configure.ac dockerfile* *.dockerfile
        containerfile *compose.y*ml .tool-versions""",
    FileKind.LOCK: """*.lock *.lockfile *-lock.json *-lock.yaml *-lock.yml *.lock.json *.lock.hcl
        *.lock.yaml package.resolved cartfile.resolved cabal.project.freeze""",
    # Within a product's own code, a folder named vendor is about sellers.
    FileKind.VENDORED: """vendor/ !**/controllers/**/vendor/ !**/models/vendor/
        !**/features/vendor/ !**/components/vendor/ !**/pages/**/vendor/ !**/routes/**/vendor/
        !**/src/app/**/vendor/
        vendored/ _vendor/ _vendored/ /extern/ /external/ /deps/ third_party/ third-party/
        thirdparty/ 3rdparty/ 3rd_party/ 3rd-party/ /pods/ **/ios/pods/ /carthage/""",
    FileKind.GENERATED: """generated/ __generated__/ _generated/ autogen/ /gen/
        dist/ /build/ /target/ *.generated.* *_generated.* !test_generated.* *-generated.* *.gen.*
        *.min.css *.css.map *.snap *.pb.* *_pb.rb *.g.dart *.freezed.dart *.g.cs *.designer.cs""",
}


@dataclass(frozen=True)
class _Patterns:
    """Whatever is left open must run to its natural end, which keeps the time linear."""

    comment: str
    string: str
    doubt: str | None = None

    def read(self, text: str) -> Code:
        parts = re.split(f"({self.comment})|({self.string})", text, flags=re.S)
        pieces = zip(cycle(("code", "comment", "string")), parts)
        return Code(tokens_of((kind, part) for kind, part in pieces if part))


# In doubt are the ways to write text over several lines.
_BRACES = _Patterns(
    r"//[^\n]*|/\*.*?(?:\*/|\Z)",
    r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\[^\n]{1,9}?)'""",
    doubt=r'"""|\b[rR]#*"|\\\r?\n',
)
_SCRIPT = _Patterns(
    r"(?<!\S)#[^\n]*", QUOTED, doubt=r"<<|[|>][+\-\d]*[ \t\r]*$|%[qQwWi]?[({\[]|^__END__"
)
_TOML = _Patterns(r"#[^\n]*", r'"""(?:\\.|(?!""").)*+(?:""")?|' + rf"'''.*?(?:'''|\Z)|{QUOTED}")
_SUFFIXES = {
    _BRACES: ".c .h .cc .cpp .hpp .cs .kt .scala .swift .dart .css .scss",
    _SCRIPT: ".rb .sh .bash .yml .yaml",
    _TOML: ".toml",
    # These have too many such ways for any file to be beyond doubt.
    replace(_BRACES, doubt="^"): ".php",
    replace(_SCRIPT, doubt="^"): ".bats .pl .r .ex .exs .pyx",
}

_SYNTAX = {suffix: syntax for syntax, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_VOCABULARY = Vocabulary(
    ambient={
        Reach.PROCESS: r"getenv|System\.getenv|ENV",
        Reach.ENDING: r"_exit|atexit",
        Reach.DYNAMIC: r"eval",
    },
    reading=r"(.*\.)?(f?open|[rR]ead_?[fF]ile)",
)


def generic(others: Sequence[Language]) -> Language:
    """Where no image is given, one of the other languages prepares the environment."""
    return Language(
        name="custom",
        suffixes=(*_NAMED_BY_CLASS, *_NAMED_BY_FILE, *_OTHERS),
        files=_FILES,
        syntax=_SYNTAX,
        vocabulary=_VOCABULARY,
        markers=(),
        detect=partial(detect, others),
        suite_command=suite_command,
        runners=RunnerTerms(runs_whole_folders=True),
    )
