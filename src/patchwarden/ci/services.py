"""Turning the containers that CI starts into services, which all share one loopback."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from pydantic import ValidationError

from patchwarden.ci.compose import family, split
from patchwarden.ci.expressions import UNKNOWN
from patchwarden.ci.jobs import Container
from patchwarden.ci.variables import is_plain
from patchwarden.config.environment import Service

USUAL_PORTS = {
    **dict.fromkeys(("postgres", "postgresql", "postgis", "pgvector", "timescaledb"), 5432),
    **dict.fromkeys(("mysql", "mariadb"), 3306),
    **dict.fromkeys(("redis", "valkey"), 6379),
    **dict.fromkeys(("elasticsearch", "opensearch"), 9200),
    **{"mongo": 27017, "rabbitmq": 5672, "memcached": 11211},
}
_MOST = 8
_PUBLISHED = re.compile(r"(?:[\d.]+:(?=\d*:))?(?:(\d{0,5}):)?(\d{1,5})(?:/tcp)?")


class Found(NamedTuple):
    """A service, and how CI knew it."""

    service: Service
    source: str
    host: str
    ports: Mapping[str, str]
    """For each port that CI publishes, the service's own."""


def services_of(containers: Sequence[Container]) -> tuple[Found, ...]:
    """Leave out one that is not fully known, and the later of two with one port or image."""
    found: dict[object, Found] = {}
    for container in containers:
        with suppress(ValidationError):
            each = _service(container)
            if is_plain(container.image) and all(map(is_plain, container.command)):
                twin = next((k for k, e in found.items() if e.service.image == container.image), 0)
                found.setdefault(twin or each.service.port or each.service.name, each)
    return tuple(found.values())[:_MOST]


def _service(container: Container) -> Found:
    options = split(container.options)
    written = (*container.ports, *_values(options, "-p", "--publish"))
    pairs = [found.groups() for found in map(_PUBLISHED.fullmatch, written) if found]
    own = [int(inner) for _, inner in pairs]
    usual = USUAL_PORTS.get(family(container.image))
    given = dict(each.partition("=")[::2] for each in _values(options, "-e", "--env"))
    env = {name: value for name, value in {**container.env, **given}.items() if value}
    checks = [("sh", "-c", each) for each in _values(options, "--health-cmd")]
    health = container.health or next(iter(checks), ())
    service = Service(
        name=re.sub(r"[^a-z0-9]+", "-", container.name.lower()).strip("-"),
        image=container.image,
        command=container.command,
        env={name: value for name, value in env.items() if is_plain(value)},
        port=usual if usual in own or not own else own[0],
        health=_simplest(health) if UNKNOWN not in " ".join(health) else (),
    )
    moved = {outer: inner for outer, inner in pairs if outer and outer != inner}
    return Found(service, container.source, container.name, moved)


def _values(words: Sequence[str], *names: str) -> list[str]:
    parts = [part for w in words for part in (w.split("=", 1) if w.startswith("--") else [w])]
    return [value for name, value in pairwise(parts) if name in names]


def _simplest(health: tuple[str, ...]) -> tuple[str, ...]:
    is_simple = health[:2] == ("sh", "-c") and re.fullmatch(r"[\w ./=:-]+", health[-1])
    return tuple(health[-1].split()) if is_simple else health


def reachable(name: str, value: str, services: Sequence[Found]) -> str:
    """Rewrite a variable's value, since no port is published and not every name is a host's."""
    for each in services:
        host = rf"(?:^|(?<=[@/=])){re.escape(each.host)}(?=[:/ ]|$)"
        if each.host != each.service.name and ("://" in value or "HOST" in name.upper()):
            value = re.sub(host, each.service.name, value)
        for outer, inner in each.ports.items():
            value = inner if value == outer and "PORT" in name.upper() else value
            value = re.sub(rf"(localhost:|127\.0\.0\.1:|port=){outer}\b", rf"\g<1>{inner}", value)
    return value
