"""A wheel of nearly 2 GiB, with a library of over 4 GiB, from its build to 64 downloads at once."""

import base64
import hashlib
import json
import os
import shutil
import socket
import subprocess
import urllib.request
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier
from urllib.parse import urlsplit

from support.program import Program
from support.repository import ARCH, target
from support.serving import server_process
from support.wheels import make_wheel

from bench.growth import Uses, compare
from bench.measure import Target, Use, children_cpu_time, children_disk_read_mib

MIB = 1 << 20
LIBRARY_MIB = 4400
DOWNLOADS = 64
TAG = f"py3-none-linux_{ARCH}"
LIBRARY = "demo/libdemo.so"


def write_wheel(folder: Path, library_mib: int) -> Path:
    """The library is a real one, followed by bytes that deflate to 45%."""
    compiler = ["cc", "-shared", "-xc", "-", "-o", folder / "small.so"]
    subprocess.run(compiler, input=b"int answer(void) { return 42; }", check=True)
    pieces = [(folder / "small.so").read_bytes(), *[os.urandom(MIB * 45 // 100).ljust(MIB)] * library_mib]
    small, digest = make_wheel(folder / "small", tag=TAG), hashlib.sha256()
    path = folder / small.name
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        with wheel.open(LIBRARY, "w", force_zip64=True) as member:
            for piece in pieces:
                member.write(piece)
                digest.update(piece)
        encoded = base64.urlsafe_b64encode(digest.digest()).rstrip(b"=").decode()
        row = f"{LIBRARY},sha256={encoded},{sum(map(len, pieces))}\n".encode()
        with zipfile.ZipFile(small) as rest:
            for name in rest.namelist():
                wheel.writestr(name, rest.read(name) + row * name.endswith("RECORD"))
    return path


def download(url: str, size: int, all_started: Barrier) -> None:
    parts, buffer = urlsplit(url), bytearray(MIB)
    with socket.create_connection((parts.hostname, parts.port)) as connection:
        connection.sendall(f"GET {parts.path} HTTP/1.0\r\n\r\n".encode())
        received = len(connection.recv(4096).partition(b"\r\n\r\n")[2])
        all_started.wait()
        # MSG_TRUNC counts the bytes and drops them, so that the client is not what limits the server.
        while count := connection.recv_into(buffer, MIB, socket.MSG_TRUNC):
            received += count
    assert received == size


def measure_serve(site: Path) -> Use:
    file = json.loads((site / "simple/demo/index.json").read_text())["files"][-1]
    cpu, read = children_cpu_time(), children_disk_read_mib()
    with server_process(Program(site, dict(os.environ)), site) as (process, root):
        url, all_started, digest = (
            root + file["url"].removeprefix("../../"),
            Barrier(DOWNLOADS),
            hashlib.sha256(),
        )
        with ThreadPoolExecutor(DOWNLOADS) as pool:
            list(pool.map(lambda _: download(url, file["size"], all_started), range(DOWNLOADS)))
        with urllib.request.urlopen(url) as reply:
            while piece := reply.read(MIB):
                digest.update(piece)
        assert digest.hexdigest() == file["hashes"]["sha256"]
        # It maps no file, so its whole peak can stand for the heap.
        peak_kib = int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    return Use(children_cpu_time() - cpu, peak_kib / 1024, children_disk_read_mib() - read)


def measure(folder: Path, library_mib: int) -> Uses:
    run, uses, site = Program(folder, dict(os.environ)), Uses(folder), folder / "site"
    component = {
        "path": "demo",
        "ref": "1",
        "builder": "link",
        "requires_torch": False,
        "requires_cuda": False,
    }
    run.write("versions.yaml", json.dumps({"build_matrix": [target()], "components": {"demo": component}}))
    run.write("demo/README", "")
    wheel = write_wheel(folder, library_mib)
    print(f"a wheel of {wheel.stat().st_size / MIB:.0f} MiB, with a library of {library_mib} MiB", flush=True)

    # A small wheel takes the name first, so that the large one has to be retagged.
    run.write("build_scripts/link.sh", f"mkdir -p dist && ln {folder}/small/*.whl dist/\n")
    run("up", env={"WHEELHOUSE_CACHE_DIR": str(folder / "cache")})
    run.write("build_scripts/link.sh", f"mkdir -p dist && ln {wheel} dist/\n")
    uses.measure("audit", "audit", wheel)
    uses.measure("build", "build")
    uses.measure("publish, with a retag", "publish")
    uses.measure("index", "index", "--out", site)
    uses.measure("verify --index", "verify", "--complete", "--index", site)
    uses[f"serve, {DOWNLOADS} downloads"] = measure_serve(site)

    [retagged] = site.glob("files/*/demo-1.0-1-*.whl")
    run("audit", retagged)
    with zipfile.ZipFile(retagged) as archive:
        assert archive.getinfo(LIBRARY).file_size > library_mib * MIB
    shutil.rmtree(folder)
    return uses


def run(scratch: Path) -> list[Target]:
    small, large = measure(scratch / "small", LIBRARY_MIB // 10), measure(scratch / "large", LIBRARY_MIB)
    peak = max(use.heap_mib for use in large.values())
    return [*compare(small, large), Target("the largest heap in MiB", peak, 64)]
