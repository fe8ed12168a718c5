"""The four hosts, each on a port of its own, and what every request goes through."""

import collections
import contextlib
import itertools
import selectors
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.github.api import Operation
from support.github.deployments import REQUEST_TOKEN, answer_identity
from support.github.downloads import answer_storage, answer_web
from support.github.messages import Refusal, Reply, Request
from support.github.state import State

HOSTS = ["api", "uploads", "web", "storage"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def exchange(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        request = Request(
            self.server.host,
            self.command,
            self.path,
            self.headers,
            body,
            self.server.github.clock(),
            self.connection,
        )
        reply = self.server.github.receive(request) if len(body) == length else None
        if reply is None or reply.cut_short or "Transfer-Encoding" in self.headers:
            self.close_connection = True
        if reply is not None:
            self.send(reply)

    do_GET = do_HEAD = do_POST = do_PATCH = do_DELETE = exchange

    def send(self, reply):
        content = reply.encoded()
        kind = "application/octet-stream" if isinstance(reply.body, bytes) else "application/json"
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Type": kind, "Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if reply.cut_short else content)

    def log_message(self, *arguments):
        pass


class Host(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, github, host):
        super().__init__(("127.0.0.1", 0), Handler)
        self.github, self.host = github, host


class GitHub(State):
    """Serves inside a `with` block.

    `log` has every request. `faults` maps a request's position in `log` to the fault that it meets, and
    `intercept`, if set, is a fault that all the others meet. Requests are served one at a time.
    """

    def __enter__(self):
        self.log, self.faults, self.intercept = [], {}, None
        self.clock = time.time
        self.too_early = []  # Requests that did not wait for the end of a rate limit.
        self.limits, self.used = {}, collections.Counter()
        self.hour_ends = int(time.time()) + 3600
        self.lock = threading.RLock()
        self.servers = [Host(self, host) for host in HOSTS]
        self.urls = {server.host: f"http://127.0.0.1:{server.server_port}" for server in self.servers}
        self.stop, self.stopped = socket.socketpair()
        self.thread = threading.Thread(target=self.accept, daemon=True)
        self.thread.start()
        return self

    def __exit__(self, *error):
        self.stop.close()
        self.thread.join()
        self.stopped.close()
        for server in self.servers:
            server.server_close()

    @property
    def store(self):
        return f"github:{self.repository}"

    @property
    def environment(self):
        """What a job in GitHub Actions has."""
        return {
            "GITHUB_API_URL": self.urls["api"],
            "GITHUB_SERVER_URL": self.urls["web"],
            "GITHUB_REPOSITORY": self.repository,
            "GITHUB_TOKEN": self.token,
        }

    @property
    def identity_environment(self):
        """What a job with `id-token: write` also has."""
        url = f"{self.urls['storage']}/identity?api-version=2.0"
        return {"ACTIONS_ID_TOKEN_REQUEST_URL": url, "ACTIONS_ID_TOKEN_REQUEST_TOKEN": REQUEST_TOKEN}

    def requests(self, *hosts):
        return [request for request in self.log if request.host in hosts]

    def at_write(self, number, fault):
        """From now on `number` writes pass, and the next meets `fault`."""
        writes = itertools.count()

        def intercept(github, request, serve):
            return fault(github, request, serve) if request.writes and next(writes) == number else serve()

        self.intercept = intercept

    def accept(self):
        with selectors.DefaultSelector() as selector:
            for source in [self.stopped, *self.servers]:
                selector.register(source, selectors.EVENT_READ)
            while self.stopped not in (ready := [key.fileobj for key, _ in selector.select()]):
                for server in ready:
                    server.handle_request()

    def receive(self, request):
        with self.lock:
            fault = self.faults.pop(len(self.log), self.intercept)
            self.log.append(request)
            request.reply = (
                fault(self, request, lambda: self.serve(request)) if fault else self.serve(request)
            )
            return request.reply

    def limit(self, request, reply, until):
        """Gives `reply` to this caller until then."""
        self.limits[request.token] = (until, reply)
        return reply

    def serve(self, request):
        until, reply = self.limits.get(request.token, (0, None))
        if request.time < until:
            self.too_early.append(request)
            return reply
        if request.host == "web":
            return answer_web(self, request)
        if request.path == "/identity":
            return answer_identity(request)
        if request.host == "storage":
            return answer_storage(self, request)
        headers = {}
        try:
            self.admit(request, headers)
            reply = Operation(self, request).answer()
        except Refusal as refusal:
            reply = refusal.reply
        return Reply(reply.status, reply.body, headers | reply.headers)

    def admit(self, request, headers):
        if "User-Agent" not in request.headers:
            raise Refusal(403, "Request forbidden by administrative rules. Send a User-Agent header.")
        if request.headers.get("X-GitHub-Api-Version", "2022-11-28") != "2022-11-28":
            raise Refusal(400, "The version in X-GitHub-Api-Version is not supported.")
        if request.token not in (None, self.token, self.read_only_token):
            raise Refusal(401, "Bad credentials")

        allowed = self.hourly_limit if request.token else self.anonymous_hourly_limit
        self.used[request.token] += 1
        headers["X-RateLimit-Limit"] = allowed
        headers["X-RateLimit-Remaining"] = max(allowed - self.used[request.token], 0)
        headers["X-RateLimit-Reset"] = self.hour_ends
        if self.used[request.token] > allowed:
            raise Refusal(403, "API rate limit exceeded.")
