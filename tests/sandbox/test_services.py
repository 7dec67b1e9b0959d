import pytest

from patchwarden.errors import PreparationError
from patchwarden.records.suite import Command
from patchwarden.sandbox.engine import Engine
from tests.support.repos import tree_with
from tests.support.runners import PLAIN, containers_of, prepared

pytestmark = pytest.mark.engine

# Speaks just enough of PostgreSQL's protocol to need no driver.
QUERY = r"""
import socket, struct, sys

def answers(link):
    while (kind := link.read(1)) != b"Z":
        yield kind, link.read(struct.unpack("!I", link.read(4))[0] - 4)
    link.read(5)

link = socket.create_connection(("db", 5432)).makefile("rwb")
for kind, body in ((b"", b"\0\3\0\0user\0postgres\0\0"), (b"Q", sys.argv[1].encode() + b"\0")):
    link.write(kind + struct.pack("!I", len(body) + 4) + body)
    link.flush()
    said = [body[:-1].decode() for kind, body in answers(link) if kind in b"CE"]
print(*said)
"""


@pytest.fixture
def beside(scope, repository_of):
    yield lambda *services: prepared(
        scope, repository_of({**PLAIN, "query.py": QUERY}), service=services
    )
    assert not containers_of(scope)


@pytest.mark.slow
def test_postgresql_answers_by_name_and_is_fresh_for_each_container(beside):
    local = "patchwarden-base/postgres:15"
    made = beside(
        {
            "name": "db",
            "image": local if Engine.connect().image(local) else "postgres:15",
            "user": "postgres",
            "command": ["sh", "-c", "initdb --no-sync -A trust && exec postgres -k /tmp"],
            "env": {"PGDATA": "/tmp/data"},
            "health": ["pg_isready", "-h", "127.0.0.1"],
        }
    )
    for _ in range(2):
        run = made.shell("python query.py 'create table once (n int)'; ls /sys/class/net")
        assert run.stdout == "CREATE TABLE\nlo\n", run.stderr


def test_a_service_with_no_image_runs_in_the_prepared_one(beside):
    serve = "import os, pytest, socket; s = socket.create_server(('', 8000)); open('/tmp/up', 'w')"
    serve += "; s.accept()[0].send(os.environ['a.b'].encode())"
    service = {"name": "own", "command": ["python", "-c", serve], "env": {"a.b": "hello"}}
    made = beside({**service, "health": ["test", "-e", "/tmp/up"]})
    ask = "import socket; print(socket.create_connection(('own', 8000)).recv(9).decode())"
    assert made.shell(f'python -c "{ask}"').stdout == "hello\n"


@pytest.mark.parametrize(
    ("script", "seconds", "message"),
    [("exit 4", 120, "exited with 4"), ("sleep 60", 1, "was not healthy after 1 seconds")],
)
def test_a_service_that_does_not_start_is_an_error_with_its_log(beside, script, seconds, message):
    command = ["sh", "-c", f"echo its last words; {script}"]
    made = beside({"name": "db", "command": command, "health": ["false"], "start_seconds": seconds})
    with pytest.raises(PreparationError, match=f"(?s)db {message}.*its last words"):
        made.test()


def test_a_service_that_dies_under_the_tests_is_an_error(beside):
    serve = "import socket; s = socket.create_server(('', 8000)); open('/tmp/up', 'w'); s.accept()"
    command = ["python", "-c", f"{serve}; exit(5)"]
    made = beside({"name": "db", "command": command, "health": ["test", "-e", "/tmp/up"]})
    with pytest.raises(PreparationError, match="db exited with 5"):
        made.shell("python -c \"import socket; socket.create_connection(('db', 8000))\"; sleep 3")


def test_each_tree_is_migrated_once_beside_the_services(scope, repository_of):
    # It listens late, and answers with the number of its callers.
    serve = "import socket, time; time.sleep(1); s = socket.create_server(('', 8000))\n"
    serve += "for n in range(1, 9): s.accept()[0].send(b'%d' % n)"
    ask = "import socket; print(socket.create_connection(('db', 8000)).recv(9).decode())"
    made = prepared(
        scope,
        repository_of({**PLAIN, "ask.py": ask, "up.sh": "python ask.py >state"}),
        service=[{"name": "db", "command": ["python", "-c", serve], "port": 8000}],
        environment={"build": "touch built", "migrate": "test -e built && sh up.sh"},
    )
    tree = tree_with(made.repository, {"up.sh": "python ask.py >state; echo new >>state"})
    show = Command(argv=("sh", "-c", "cat state; rm state"))
    assert [run.stdout for run in made.runner.execute(tree, [show, show])] == ["1\nnew\n"] * 2
    (linted,) = made.runner.for_checks().execute(tree, [Command(argv=("ls", "built", "state"))])
    assert linted.stdout == "built\n"
    run = made.test({"up.sh": "echo frames; echo DataError: no column; exit 1"})
    assert (run.ending, run.cases) == ("finished", ())
    assert run.load_failures[0].message.startswith("The migration failed: DataError: no column")
