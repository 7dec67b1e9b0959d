"""Giving up soon on a host that preparation cannot fetch from, and naming it."""

import re
from dataclasses import dataclass, field

_NPM = {"retry_mintimeout": "2000", "retry_maxtimeout": "8000", "timeout": "60000"}
PATIENCE = {
    # By default npm and pnpm pause for 70 seconds between their three tries.
    **{f"{t}_config_fetch_{name}": ms for t in ("npm", "pnpm") for name, ms in _NPM.items()},
    **dict.fromkeys(("PIP_RETRIES", "UV_HTTP_RETRIES", "YARN_HTTP_RETRY", "CARGO_NET_RETRY"), "2"),
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "45",
}
"""Variables for preparation, which `environment.env` can override."""

CONNECT_LIMIT = {"net.ipv4.tcp_syn_retries": "3"}
"""Behind a firewall that drops packets, any tool then waits 15 seconds, not two minutes."""

_WASTED_SECONDS = 30
_FAILURE = re.compile(
    r"\bE(NOTFOUND|AI_AGAIN|CONNREFUSED|CONNRESET|(SOCKET)?TIMEDOUT|(NET|HOST)UNREACH)\b"
    r"|(could not|failed to) resolve (host|')|name resolution|name or service not known"
    r"|unknown ?host|no such host|dns error|dial tcp|failed to connect|error sending request"
    r"|connect(ion)? (refused|reset|timed out)|(read|operation) timed out|network timeout"
    r"|i/o timeout|timeout was reached|network is unreachable|no route to host|unable to access 'h"
    r"|tunnel(ing socket| connection)? (failed|could not)|could not read (username|from remote)"
    r"|\b(40[137]|50[234])\b.{0,3}(unauthorized|forbidden|proxy|bad gateway|service|gateway)",
    re.I,
)
# These may yet have ended well. pip's last warning is all that it says.
_RETRIED = re.compile(r"Will retry|spurious network error|Retry\(total=[1-9]|^\s*(npm warn|at )")
# In this order, since an address beside a URL may be a proxy's.
_HOSTS = (
    r"(?:https?|ssh|git)://(?:[^/\s]*@)?(\w[\w.-]*)",
    r"host='([\w.-]+)'",
    r"(?:\bE[A-Z_]{6,}|[Hh]ost(?:name)?:?|[Cc]onnect to|lookup|dial tcp) ([\w-]+(?:\.[\w-]+)+)",
)
_IN_SCRIPT = re.compile(
    r"command (ba)?sh -c|ELIFECYCLE|error \S+: Command failed\.|couldn't be built successfully"
)
_LINES_ABOVE = 6


def unreachable_host(log: str) -> str | None:
    """Return the host that a failed command could not fetch from, if its last lines name one."""
    lines = [line[:2000] for line in log.splitlines() if not _RETRIED.search(line)][-60:]
    failures = [number for number, line in enumerate(lines) if _FAILURE.search(line)][::-1]
    for reach in (0, _LINES_ABOVE):
        for pattern in _HOSTS:
            for number in failures:
                near = "\n".join(lines[max(number - reach, 0) : number + 1])
                if found := re.findall(pattern, near):
                    return str(found[-1]).rstrip(".")
    return None


def is_not_served(log: str) -> bool:
    """Say whether a registry answered that it has no such package, as a partial mirror does."""
    return bool(re.search(r"\bE404\b|_FETCH_404\b|\b404 \(?Not Found", log))


@dataclass
class FailedFetches:
    """Of one step and its fallbacks. It tells which of the others are still worth their time."""

    _commands: list[str] = field(default_factory=list)
    _hosts: list[str] = field(default_factory=list)
    _seconds: float = 0

    def note(self, command: str, log: str, seconds: float) -> None:
        # What an install script downloads, a fallback that runs no scripts can do without.
        if (host := unreachable_host(log)) and not _IN_SCRIPT.search(log):
            self._commands.append(command)
            self._hosts.append(host)
            self._seconds += seconds

    def rule_out(self, command: str) -> bool:
        """More flags fetch the same. Another command may not: a lock can name a host of its own."""
        again = len(self._hosts) > len(set(self._hosts))
        same = (re.fullmatch(rf"{re.escape(c)}( --[\w=-]+)+", command) for c in self._commands)
        return any(same) or (again and self._seconds > _WASTED_SECONDS)
