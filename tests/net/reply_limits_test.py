"""A server that sends too much gets a clear refusal, in bounded time and memory."""

import itertools
import socketserver
import threading
import zlib
from contextlib import contextmanager, suppress

import pytest
from support.caps import capped

OK = b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
MIB = 1 << 20


@contextmanager
def answering(reply):
    """Yields the URL of a server that sends the pieces of `reply(path)`, until the client hangs up."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            request, *_ = iter(self.rfile.readline, b"\r\n")
            with suppress(ConnectionError):
                self.wfile.writelines(reply(request.split()[1].decode()))

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def endless(start, piece):
    return itertools.chain([start], itertools.repeat(piece))


def endless_gzip():
    packer = zlib.compressobj(wbits=31)
    first, later = (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return endless(OK + b"Content-Encoding: gzip\r\n\r\n" + first, later)


ANY_REPLY = {
    "an endless body": (lambda: endless(OK + b"\r\n", bytes(MIB)), "more than the 67108864 bytes"),
    "endless gzip": (endless_gzip, "more than the 67108864 bytes"),
    "endless headers": (lambda: endless(OK, b"X: y\r\n" * 1000), "more than 256 KiB of headers"),
    "endless interim replies": (lambda: endless(b"", b"HTTP/1.1 100 Continue\r\n\r\n"), "256 KiB of headers"),
}
JSON = {
    "deep JSON": (lambda: [OK, b'\r\n{"files": ', b"[" * (30 * MIB)], "nested more than 32 levels"),
    "wide JSON": (lambda: [OK, b'\r\n{"files": [', b"{}," * (10 * MIB)], "more than 5000000 JSON values"),
}
HTML = {
    "links": (lambda: [OK, b"\r\n", b"<a>" * (10 * MIB)], "more than 200000 links"),
    "attributes": (lambda: [OK, b"\r\n<a", b"".join(b" a%d" % n for n in range(999))], "than 100 attributes"),
    "endless attributes": (
        lambda: [OK, b"\r\n<a", b"".join(b" a%d" % n for n in range(MIB))],
        "than 100 attributes",
    ),
    "ampersands": (lambda: [OK, b'\r\n<a href="', b"&" * (4 * MIB), b'">'], "has no source release"),
}


def plan(repository, url, source):
    if source == "git":
        repository.change(url=url)
    elif source == "sdist":
        repository.change(url=None, sdist="demo", ref="1.0")
    store = "github:owner/name" if source == "github" else "store"
    settings = {"GITHUB_API_URL": url, "UV_DEFAULT_INDEX": url}
    return repository.run("plan", "--store", store, env=settings, status=1, preexec_fn=capped).stderr


@pytest.mark.parametrize(
    ("source", "case"),
    [
        *(("sdist", case) for case in ANY_REPLY | JSON | HTML),
        *(("github", case) for case in ANY_REPLY | JSON),
        ("git", "an endless body"),
    ],
)
def test_an_excessive_reply_is_refused(repository, source, case):
    reply, cause = (ANY_REPLY | JSON | HTML)[case]
    with answering(lambda path: reply()) as url:
        errors = plan(repository, url, source)
    assert cause in errors
    assert url in errors


def test_a_huge_download_is_refused_at_once_and_leaves_no_file(repository, tmp_path):
    def reply(path):
        if path.endswith("/"):
            return [OK, b'\r\n<a href="demo-1.0.tar.gz">']
        return [OK, b"Content-Length: %d\r\n\r\n" % (17 << 30), bytes(MIB)]

    with answering(reply) as url:
        assert "demo-1.0.tar.gz is larger than 16 GiB" in plan(repository, url, "sdist")
    assert [path.name for path in (tmp_path / "cache/sdists/demo").iterdir()] == ["lock"]


def test_verify_stops_reading_a_wheel_at_its_recorded_size(repository):
    def reply(path):
        file = repository.site / (path[1:] + "index.html" * path.endswith("/"))
        return (
            endless(OK + b"\r\n", bytes(MIB)) if file.suffix == ".whl" else [OK, b"\r\n", file.read_bytes()]
        )

    repository.run("up")
    with answering(reply) as url:
        report = repository.run("verify", "--index", url, status=1, preexec_fn=capped).stdout
    assert "any.whl does not have the recorded sha256" in report
