"""Which of CI's variables may be taken over, and reading those of a `.env` file."""

import re
from collections.abc import Iterable, Mapping

from patchwarden.ci.expressions import UNKNOWN
from patchwarden.host.secrets import Secrets
from patchwarden.languages.places import TREE
from patchwarden.languages.table import LANGUAGES

_LONGEST = 2000
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# These steer a shell, a loader, a compiler, a download or a report, and not the project.
_STEERING = (
    r"PATH|HOME|USER|SHELL\w*|ENV|BASH\w*|IFS|CDPATH|PWD|TMP|TEMP|TMPDIR|LANG|LANGUAGE|TERM|CI|OS",
    r"(LD|DYLD|LC|XDG|GIT|GITHUB|GH|RUNNER|ACTIONS|DOCKER|COMPOSE|SSH|SSL|OPENSSL|PATCHWARDEN)_\w+",
    r"CC|CXX|AR|\w*FLAGS|\w*OPTS|(\w+_)?(LIBRARY|INCLUDE|CONFIG)_PATH|DEBIAN_\w+|APT_\w+|S?CCACHE\w*",
    r"\w*(PROXY|REGISTRY|MIRROR|INDEX_URL|CA_BUNDLE|CA_CERTS|COLORS?)(_\w+)?|CLICOLOR\w*",
    r"\w*(COVERAGE|CODECOV|COVERALLS)\w*",
)
# These may leave tests out, or let them pass whatever happens.
_NARROWING = re.compile(
    r"(^|_)(SKIP\w*|ONLY|SHARDS?|SPLITS?|PARTITION|FILTER|GREP|EXCLUDE|IGNORE|QUICK|FAST|SHORT"
    r"|RETRY|RETRIES|UPDATE|OVERWRITE|BLESS|REGENERATE|RECORD|SNAPSHOTS?|GOLDEN|INSTA|TRYBUILD"
    r"|(NO|DISABLE)_(\w+_)?TESTS?)(_|$)",
    re.I,
)
_HOST = re.compile(r"://(?:[^/\s]*@)?(\[[^\]]*\]|[^/\s:,?]*)")
_HERE = re.compile(
    r"|localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\]|(.+\.)?(example\.\w+|test|invalid)"
)
_PLACE = re.compile(r"(^|_|PG)(HOST|HOSTNAME|PORT|ADDR|ADDRESS|SERVER|ENDPOINT)S?$", re.I)
_ADDRESS = re.compile(r"localhost|\b\d+(\.\d+){3}\b|\b(host|server)=", re.I)
_REFERENCE = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)(?:(:?[-?])([^{}]*))?\})")
_LINE = re.compile(
    r"""^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?[ \t]*$)""",
    re.M,
)


def resolved(assignments: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the last value of each variable, with those set before it filled in."""
    found: dict[str, str] = {}
    for name, value in assignments:
        known = {"PWD": UNKNOWN, "GITHUB_WORKSPACE": TREE, **found}
        found[name] = interpolated(value, known)[: _LONGEST + 1]
    return found


def interpolated(text: str, known: Mapping[str, str], unset: str = UNKNOWN) -> str:
    """Fill in `$NAME`, `${NAME}` and `${NAME:-default}`, as a shell and Compose do."""

    def value(found: re.Match[str]) -> str:
        dollar, bare, braced, operator, default = found.groups()
        given = known.get(bare or braced or "")
        if dollar or bare == UNKNOWN[1:]:
            return dollar or UNKNOWN
        if (operator == ":-" and not given) or (operator == "-" and given is None):
            return str(default)
        return given if given is not None else UNKNOWN if operator else unset

    return _REFERENCE.sub(value, text)


def dotenv(text: str) -> list[tuple[str, str]]:
    """Return the assignments of a `.env` file."""
    return [(name, "".join(forms)) for name, *forms in _LINE.findall(text.replace("\r", "\n"))]


def is_plain(value: str) -> bool:
    """Say whether a value is wholly known, and does not look like a real credential."""
    known = len(value) <= _LONGEST and not re.search(r"[$`\0\ud800-\udfff]", value)
    return known and Secrets().redact(value) == value


def safe(
    env: Mapping[str, str], hosts: Iterable[str] = (), for_tests: bool = True
) -> dict[str, str]:
    """Keep the project's own variables. `hosts` are the services' names, which they may use."""
    tools = (language.ci.variables for language in LANGUAGES if language.ci)
    steering, near = re.compile("|".join((*_STEERING, *tools)), re.I), set(hosts)
    return {
        name: value
        for name, value in env.items()
        if _NAME.fullmatch(name) and not steering.fullmatch(name)
        if not (for_tests and _NARROWING.search(name))
        if is_plain(value) and (name != "NODE_ENV" or value != "production")
        # Preparation has a network, and may load the project's code.
        if all(host in near or _HERE.fullmatch(host) for host in _hosts(name, value))
    }


def _hosts(name: str, value: str) -> list[str]:
    is_host = _PLACE.search(name) and "." in value and "/" not in value
    return [value.partition(":")[0]] if is_host else _HOST.findall(value)


def names_a_server(name: str, value: str) -> bool:
    """Say whether a variable tells the tests of something that must be running."""
    return bool(_PLACE.search(name) or any(_HOST.findall(value)) or _ADDRESS.search(value))
