"""The fake's HTTP side: routing, validation, paging, injected faults, and Git's own protocol."""

import base64
import gzip
import json
import re
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.support.github import published
from tests.support.github.state import ROUTES, TOKEN, Answer

PREFIX = "/api/v3"  # as on Enterprise Server


@dataclass
class Fault:
    """Answers requests whose "VERB /path" matches, instead of the fake or after it has acted."""

    pattern: str
    status: int = 502
    message: str = "Server Error"
    headers: dict = field(default_factory=dict)
    times: float = 1
    after_effect: bool = False
    spare: int = 0
    """How many matching requests to let through first."""

    def strikes(self, request):
        if not re.search(self.pattern, request) or self.times <= 0:
            return False
        self.spare -= 1
        self.times -= self.spare < 0
        return self.spare < 0


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        github, url = self.server.github, urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            with self.server.lock:
                if url.path.startswith(PREFIX):
                    self.serve_api(github, url, json.loads(content) if content else None)
                elif url.path == "/api/graphql":
                    self.serve_query(github, **json.loads(content))
                elif url.path.startswith("/logs/"):
                    assert "Authorization" not in self.headers
                    self.send(200, github.logs[int(url.path.removeprefix("/logs/"))].encode())
                elif not url.path.endswith(("/info/refs", "/git-upload-pack")):
                    self.serve_attachment(github, url.path)
                else:
                    self.serve_git(github, content)
        except Exception as error:
            self.server.failures.append(error)
            self.send(400, b'{"message": "the fake failed"}')

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def serve_api(self, github, url, body):
        path, query = unquote(url.path.removeprefix(PREFIX)), dict(parse_qsl(url.query))
        request = f"{self.command} {path}"
        github.requests.append((request, body))
        template, handler, names = self.route(github, path)
        published.validate(self.command, template, query, body)
        fault = next((fault for fault in github.faults if fault.strikes(request)), None)
        status, headers, reply = 201 if self.command == "POST" else 200, {}, None
        try:
            if self.command != "GET" and self.headers["Authorization"] != f"token {TOKEN}":
                raise Answer(403, "Resource not accessible by integration")
            if not fault or fault.after_effect:
                reply = handler(github, body or query, *names)
            if fault:
                raise Answer(fault.status, fault.message, fault.headers)
        except Answer as answer:
            status, headers, reply = answer.status, answer.headers, {"message": answer.message}
        if "full+json" in self.headers.get("Accept", "") and status == 200:
            many = isinstance(reply, list)
            reply = [*map(github.rendered, reply)] if many else github.rendered(reply)
        if isinstance(reply, list):
            page, size = int(query.get("page", 1)), github.page_size
            if len(reply) > page * size:
                link = f"{github.api_url}/repositories/1?{urlencode(query | {'page': page + 1})}"
                headers = {"Link": f'<{link}>; rel="next"'}
            reply = reply[(page - 1) * size : page * size]
        self.send(status, json.dumps(reply).encode(), headers)

    def serve_query(self, github, query, variables):
        github.requests.append((request := "QUERY /graphql", variables))
        if fault := next((fault for fault in github.faults if fault.strikes(request)), None):
            self.send(fault.status, json.dumps({"errors": [{"message": fault.message}]}).encode())
        else:
            self.send(200, json.dumps(github.query(query, variables["number"])).encode())

    def route(self, github, path):
        for verb, template, handler in ROUTES:
            pattern = template.replace("{owner}/{repo}", github.name).replace("{ref}", "(.+)")
            found = re.fullmatch(re.sub(r"\{\w+\}", "([^/]+)", pattern), path)
            if verb == self.command and found:
                return template, handler, found.groups()
        raise AssertionError(f"unexpected request: {self.command} {path}")

    def serve_attachment(self, github, path):
        github.downloads.append((path, token := self.headers["Authorization"]))
        opens_to, content = github.attachments.get(path, ("anyone", None))
        if content is None or opens_to == "signature" or (opens_to == "token" and not token):
            self.send(404, b"Not Found")
        elif isinstance(content, str):
            self.send(302, b"", {"Location": content})
        elif isinstance(content, bytes):
            self.send(200, content)
        else:
            self.send(200, b"", {"Content-Length": 1 << 20})
            with suppress(ConnectionError):
                for part in content:
                    self.wfile.write(part)

    def serve_git(self, github, content):
        login = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {login}":
            self.send(401, b"")
            return
        if self.headers["Content-Encoding"] == "gzip":
            content = gzip.decompress(content)
        listing = self.command == "GET"
        command = ["git", "upload-pack", "--stateless-rpc", *["--advertise-refs"] * listing]
        done = subprocess.run([*command, github.folder], input=content, capture_output=True)
        kind = f"application/x-git-upload-pack-{'advertisement' if listing else 'result'}"
        opening = b"001e# service=git-upload-pack\n0000" * listing
        self.send(200, opening + done.stdout, {"Content-Type": kind})

    def send(self, status, content, headers=None):
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serve(github):
    """Serve a `FakeGitHub`. A request that GitHub does not describe fails the test on exit."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.github, server.failures, server.lock = github, [], threading.Lock()
        github.server_url = f"http://127.0.0.1:{server.server_port}"
        github.api_url = github.server_url + PREFIX
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield github
        finally:
            server.shutdown()
            if server.failures:
                raise server.failures[0]
