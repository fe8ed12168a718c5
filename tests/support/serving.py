"""Runs `wheelhouse serve`, or a plain web server, for the length of a test."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def server_process(wheelhouse, *arguments, **options):
    """Yields the process and its URL, which ends in a slash."""
    with wheelhouse.start("serve", "--port", "0", *arguments, **options) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://"), process.stderr.read()
            yield process, url
            assert process.poll() is None, process.stderr.read()
        finally:
            process.kill()


@contextmanager
def serving(wheelhouse, *arguments):
    """Serves a site on a free loopback port, and yields its URL, which ends in a slash."""
    with server_process(wheelhouse, *arguments) as (_, url):
        yield url


@contextmanager
def serving_with(handler):
    """Serves with a handler of Python's own, and yields the URL, which has no slash at its end."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def serving_folder(folder):
    return serving_with(partial(SimpleHTTPRequestHandler, directory=folder))
