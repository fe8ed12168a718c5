"""A machine with no compiler, and a mirror of conda-forge that can fail."""

import os
import shutil
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import rattler

from support.program import PYTHON
from support.serving import serving_with

# Tests have a cache each, and would otherwise download the same packages again and again.
DOWNLOADS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "wheelhouse-dev/conda"
PLAIN_PROGRAMS = "bash sh cat cp dirname env git grep head ls mkdir mktemp mv rm sed touch uname"


def bare_machine(folder):
    """The variables of a machine with no compiler and no CUDA, and with one Python."""
    (folder / "bin").mkdir(parents=True)
    for name in PLAIN_PROGRAMS.split():
        (folder / "bin" / name).symlink_to(shutil.which(name))
    (folder / f"bin/python{PYTHON}").symlink_to(os.path.realpath(sys.executable))
    return {
        "PATH": str(folder / "bin"),
        "PYENV_ROOT": str(folder),
        "UV_PYTHON_INSTALL_DIR": str(folder),
        "WHEELHOUSE_CUDA": "wheels",
    }


class Mirror:
    """Passes requests on to where the real client would send them. `fault` happens to each package."""

    def __init__(self, origin):
        self.origin = origin
        self.url = None
        self.fault = None
        self.asked = []
        self.has_stalled = threading.Event()
        self.is_over = threading.Event()

    def answer(self, request):
        self.asked.append(request.path)
        try:
            accept = {"Accept": request.headers.get("Accept", "*/*")}
            asked = urllib.request.Request(self.origin + request.path, headers=accept, method=request.command)
            with urllib.request.urlopen(asked) as response:
                status, kind, body = 200, response.headers["Content-Type"], response.read()
        except urllib.error.HTTPError as error:
            status, kind, body = error.code, "text/plain", b""
        fault = self.fault if request.path.endswith((".conda", ".tar.bz2")) else None
        request.send_response(status)
        request.send_header("Content-Type", kind)
        request.send_header("Content-Length", str(len(body)))
        request.end_headers()
        half = len(body) // 2
        request.wfile.write(body[:half])
        if fault == "stall":
            self.has_stalled.set()
            self.is_over.wait()
        else:
            request.wfile.write(bytes(len(body) - half) if fault == "corrupt" else body[half:])


@contextmanager
def conda_mirror():
    mirror = Mirror(str(rattler.Channel("conda-forge").base_url).rstrip("/").removesuffix("/conda-forge"))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mirror.answer(self)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with serving_with(Handler) as mirror.url:
        try:
            yield mirror
        finally:
            mirror.is_over.set()
