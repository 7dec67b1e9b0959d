import threading

import pytest
from docker.errors import APIError, NotFound

from patchwarden.errors import Cancelled, PreparationError
from patchwarden.host.deadline import Deadline
from patchwarden.sandbox import images as pull
from patchwarden.sandbox.engine import Engine

NAME = "registry.invalid:503/denied:429"
BUSY = "received unexpected HTTP status: 503 Service Unavailable"
LIMITED = "toomanyrequests: You have reached your unauthenticated pull rate limit"


class Api:
    """Fails in the given ways, and then has the image."""

    def __init__(self, *failures):
        self.failures, self.tries, self.has_it = list(failures), 0, False

    def pull(self, name, **_):
        self.tries += 1
        self.has_it = not self.failures
        last = self.failures.pop(0) if self.failures else {"status": "Downloaded"}
        if isinstance(last, Exception):
            raise last
        return iter([{"status": "Pulling"}, last])

    def inspect_image(self, name):
        if not self.has_it:
            raise NotFound(name)
        return {"Id": "sha256:1"}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(pull, "PAUSES", (0, 0, 0))


@pytest.mark.parametrize(
    "failure",
    [
        APIError("500", explanation=BUSY),
        {"errorDetail": {"message": LIMITED}},
        {"error": "unexpected EOF"},
        {"error": "failed to authorize: failed to fetch anonymous token: 502 Bad Gateway"},
        {"error": "net/http: TLS handshake timeout"},
    ],
)
def test_a_passing_failure_is_tried_again(failure):
    assert pull.pull_image(Engine(Api(failure, failure)), NAME, Deadline()).id == "sha256:1"


@pytest.mark.parametrize(
    ("said", "tries", "remedy"),
    [
        (BUSY, 4, "registry is failing"),
        (LIMITED, 4, "limits pulls"),
        ("dial tcp 127.0.0.1:503: connect: connection refused", 4, "reaches the registry"),
        (f"manifest for {NAME} not found: manifest unknown", 1, "name and tag"),
        ("pull access denied for a, repository does not exist", 1, "docker login"),
        ("write /var/lib/docker/tmp/a: no space left on device", 1, "engine's disk"),
        ("no matching manifest for linux/arm64/v8 in the manifest list", 1, "processor"),
    ],
)
def test_a_lasting_failure_gives_its_reason_and_its_own_remedy(said, tries, remedy):
    api = Api(*[{"errorDetail": {"message": said}}] * 9)
    with pytest.raises(PreparationError) as raised:
        pull.pull_image(Engine(api), NAME, Deadline())
    assert (said in raised.value.message, api.tries) == (True, tries)
    assert remedy in raised.value.remedy
    assert ("docker login" in raised.value.remedy) == (remedy == "docker login")


def test_cancelling_ends_a_pause(monkeypatch):
    monkeypatch.setattr(pull, "PAUSES", (600,))
    deadline = Deadline()
    deadline.cancel()
    with pytest.raises(Cancelled):
        pull.pull_image(Engine(Api({"error": BUSY})), NAME, deadline)


def test_a_pull_that_gets_nowhere_is_given_up(monkeypatch):
    api, done = Api(), threading.Event()

    def stuck(name, **_):
        while not done.wait(0.01):
            yield {"id": "layer", "status": "Downloading", "progressDetail": {"current": 1000}}

    api.pull = stuck
    monkeypatch.setattr(pull, "STALL_SECONDS", 0.2)
    with pytest.raises(PreparationError, match="no progress"):
        pull.pull_image(Engine(api), NAME, Deadline(60))
    done.set()
