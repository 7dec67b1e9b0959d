"""The containers that a job starts by a command: `docker compose`, or `docker run`."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from patchwarden.ci.expressions import UNKNOWN
from patchwarden.ci.jobs import Container
from patchwarden.ci.variables import dotenv, interpolated, resolved
from patchwarden.ci.workflows import items, merged, read_yaml
from patchwarden.languages.linters import Call
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.tables import table

_NAMES = ("compose", "docker-compose")
_COMPOSE_VALUES = """-f --file -p --project-name --env-file --profile --project-directory --ansi
    --progress -e --env -u --user -w --workdir -v --volume --name --entrypoint --wait-timeout
    -t --timeout --scale --pull --exit-code-from"""
_RUN_VALUES = """-p --publish -e --env --env-file --name -v --volume --mount --tmpfs --network --net
    -u --user -w --workdir -h --hostname -m --memory --shm-size --ulimit --restart --platform
    --entrypoint --cap-add --add-host -l --label --health-cmd --health-interval --health-timeout
    --health-retries --health-start-period"""


class Compose:
    """The files that one command reads, laid over each other."""

    def __init__(self, top: ProjectFolder, options: Call) -> None:
        """`options` is the command, as far as its verb."""
        self._top = top
        env = resolved(options.env)
        named = options.values("-f", "--file") or env.get("COMPOSE_FILE", "").split(":")
        paths = [options.at(name).folder for name in named if name] or _usual(top, options.folder)
        self._folder = posixpath.dirname("".join(paths[:1]))
        files = [options.at(n).folder for n in options.values("--env-file")] or [self._at(".env")]
        self._env = resolved(pair for file in files for pair in _dotenv(top, file)) | env
        self._profiles = set(options.values("--profile"))
        self._sources: dict[str, str] = {}
        self._services: dict[str, dict[str, Any]] = {}
        for path in paths:
            for name, value in merged((read_yaml(top, path) or {}).get("services")).items():
                new, old = merged(value), self._services.get(name, {})
                self._sources.setdefault(name, path)
                self._services[name] = old | new
                self._services[name]["environment"] = self._variables(old) | self._variables(new)

    def started(self, names: Sequence[str] = ()) -> list[Container]:
        """Return these services, or else all, each after those that it depends on."""
        usual = (
            name
            for name, each in self._services.items()
            if "profiles" not in each or self._profiles & set(map(self._text, each["profiles"]))
        )
        order: dict[str, None] = {}
        for name in names or usual:
            self._visit(name, order, set())
        return [self._container(name) for name in order if self._is_ready_made(name)]

    def inside(self, name: str, call: Call) -> Call:
        """Return a command as it runs in a service that is built from the repository."""
        env = tuple(self._environment(name).items())
        return replace(call, folder=self._built_from(name), env=env)

    def variables_for(self, root: str) -> dict[str, str] | None:
        """Return those of the project in a folder, or None if the files are not about it."""
        built = (name for name, service in self._services.items() if "build" in service)
        name = next((name for name in built if self._built_from(name) == root), "")
        return self._environment(name) if name or self._folder == root else None

    def _built_from(self, name: str) -> str:
        build = self._services.get(name, {}).get("build")
        context = self._text(table(build).get("context", ".") if table(build) else build or ".")
        return self._at(context) if "$" not in context else ""

    def _visit(self, name: str, order: dict[str, None], seen: set[str]) -> None:
        if name in self._services and name not in seen:
            seen.add(name)
            needs = self._services[name].get("depends_on")
            for other in table(needs) or items(needs):
                self._visit(self._text(other), order, seen)
            order.setdefault(name)

    def _is_ready_made(self, name: str) -> bool:
        """One that is built is the project itself, and one that drives the engine cannot run."""
        service = self._services[name]
        volumes = (table(each).get("source", each) for each in items(service.get("volumes")))
        drives = any("docker.sock" in self._text(volume) for volume in volumes)
        return "image" in service and "build" not in service and not drives

    def _container(self, name: str) -> Container:
        service = self._services[name]
        ports = (
            f"{self._text(port.get('published', ''))}:{self._text(port.get('target'))}"
            if isinstance(port, dict)
            else self._text(port)
            for port in (*items(service.get("ports")), *items(service.get("expose")))
        )
        test = merged(service.get("healthcheck")).get("test", ["NONE"])
        kind, *words = map(self._text, items(test) or ["CMD-SHELL", test])
        health = {"CMD": words, "CMD-SHELL": ["sh", "-c", " ".join(words)]}.get(kind, [])
        command = service.get("command", "")
        return Container(
            name=name,
            image=self._text(service["image"]),
            source=self._sources[name],
            env=self._environment(name),
            ports=tuple(ports),
            health=tuple(health),
            command=tuple(map(self._text, items(command))) or split(self._text(command)),
        )

    def _environment(self, name: str) -> dict[str, str]:
        service = self._services.get(name, {})
        named = service.get("env_file", [])
        files = (self._text(table(each).get("path", each)) for each in items(named) or [named])
        found = resolved(pair for file in files for pair in _dotenv(self._top, self._at(file)))
        return found | {key: self._text(v) for key, v in service.get("environment", {}).items()}

    @staticmethod
    def _variables(service: Mapping[str, Any]) -> dict[str, Any]:
        written = service.get("environment")
        pairs = (each.partition("=") for each in items(written) if isinstance(each, str))
        # A name alone takes its value from outside.
        return merged(written) | {name: v if is_set else f"${name}" for name, is_set, v in pairs}

    def _text(self, value: object) -> str:
        return interpolated(value, self._env, unset="") if isinstance(value, str) else UNKNOWN

    def _at(self, path: str) -> str:
        return Call((), self._folder, "").at(path).folder


def unreadable(top: ProjectFolder) -> list[str]:
    """Return the compose files that are not valid YAML."""
    paths = filter(re.compile(r"(.*/)?(docker-)?compose[^/]*\.ya?ml").fullmatch, top.files)
    return [path for path in paths if read_yaml(top, path) is None]


def _usual(top: ProjectFolder, folder: str) -> list[str]:
    """Find the file and its override as Compose does, in a folder or above it."""
    for name in _NAMES:
        stem = posixpath.join(folder, name)
        main, override = (
            [path for path in (f"{each}.yaml", f"{each}.yml") if path in top.files]
            for each in (stem, f"{stem}.override")
        )
        if main:
            return [main[0], *override[:1]]
    return _usual(top, posixpath.dirname(folder)) if folder.strip("/") else []


def _dotenv(top: ProjectFolder, path: str) -> list[tuple[str, str]]:
    """A file that is not committed is commonly copied from an example."""
    forms = (path + end for end in ("", ".example", ".sample", ".template", ".dist"))
    return dotenv(next(filter(None, map(top.text, forms)), ""))


def split(text: str) -> tuple[str, ...]:
    """Split a command into its words, or give none if its quotes do not close."""
    try:
        return tuple(shlex.split(text))
    except ValueError:
        return ()


def _parts(top: ProjectFolder, call: Call) -> tuple[Compose, str, Call] | None:
    """Split a compose command into its files, its verb and what follows the verb's options."""
    skip = 1 if call.program == "docker-compose" else 2 * (call.words[:2] == ("docker", "compose"))
    if not skip or not (rest := call.after_options(skip, _COMPOSE_VALUES)).words:
        return None
    options = replace(call, words=call.words[: -len(rest.words)])
    return Compose(top, options), rest.program, rest.after_options(1, _COMPOSE_VALUES)


def in_compose(top: ProjectFolder, call: Call) -> list[Call] | None:
    """Return the command that `compose run` or `compose exec` runs."""
    match _parts(top, call):
        case compose, "run" | "exec", rest if len(rest.words) > 1:
            return [compose.inside(rest.program, replace(rest, words=rest.words[1:]))]
    return None


def started_by(top: ProjectFolder, call: Call) -> Iterator[Container]:
    """Yield the containers that a command leaves running."""
    match _parts(top, call):
        case compose, "up" | "start", rest:
            yield from compose.started([w for w in split(" ".join(rest.words)) if w[:1].isalpha()])
        case compose, "run", rest if rest.words:
            yield from (e for e in compose.started([rest.program]) if e.name != rest.program)
        case None if call.words[:2] == ("docker", "run"):
            yield from _run(call)


def _run(call: Call) -> Iterator[Container]:
    words = split(interpolated(" ".join(call.words), resolved(call.env)))
    rest = replace(call, words=words).after_options(2, _RUN_VALUES).words
    options = words[2 : len(words) - len(rest)]
    if rest and any(re.fullmatch(r"-[it]*d[it]*|--detach", word) for word in options):
        names = replace(call, words=("run", *options)).values("--name")
        name = [each for each in (*names, family(rest[0])) if "$" not in each] or ["service"]
        yield Container(
            name[0], rest[0], call.source, {}, command=rest[1:], options=shlex.join(options)
        )


def family(image: str) -> str:
    """Return an image's name without its registry, owner and tag."""
    return re.split("[:@]", image.rpartition("/")[2])[0]
