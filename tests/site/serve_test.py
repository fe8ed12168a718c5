import ctypes
import http.client
import json
import os
import re
import threading
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
from support.repository import sha256
from support.serving import server_process, serving
from support.wheels import make_wheel

JSON = "application/vnd.pypi.simple.v1+json"


def connect(url):
    return closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60))


@pytest.fixture
def wheel(index, wheels):
    path = make_wheel(wheels, "my_demo", "1.0+cu130")
    index()
    return path


@pytest.fixture
def ask(wheelhouse, wheel, site):
    """Sends a path exactly as given. All requests share one connection, so a wrong length shows."""

    def send(path, method="GET", **headers):
        connection.request(method, path, headers={k.replace("_", "-"): v for k, v in headers.items()})
        response = connection.getresponse()
        response.body = response.read()
        assert not response.will_close
        return response

    with serving(wheelhouse, site) as url, connect(url) as connection:
        yield send


def test_pages_come_in_the_form_asked_for(ask, site):
    for folder in ("simple/", "simple/my-demo/"):
        as_json = ask(f"/{folder}", Accept=f"text/html;q=0.01, {JSON}")
        assert (as_json.getheader("Content-Type"), as_json.getheader("Vary")) == (JSON, "Accept")
        assert as_json.body == (site / folder / "index.json").read_bytes()
        assert ask(f"/{folder}?any=query").body == (site / folder / "index.html").read_bytes()
    assert ask("/simple/", Accept="application/xml").status == 406
    assert b"pip install" in ask("/").body


def test_other_spellings_are_redirected(ask):
    for path in ("/simple/my-demo", "/simple/My_Demo", "/simple/MY.demo/", "/simple/my--demo/"):
        response = ask(path)
        assert (response.status, urljoin(path, response.getheader("Location"))) == (301, "/simple/my-demo/")
    assert ask("/simple").getheader("Location") == "simple/"
    assert ask("/simple/Absent/").status == 404


def test_ranges_head_and_revalidation(ask, wheel):
    path, whole = f"/files/{sha256(wheel)}/{wheel.name}", wheel.read_bytes()
    assert ask(path).body == ask(path.replace("+", "%2B")).body == whole
    head = ask(path, "HEAD")
    assert (head.getheader("Content-Length"), head.getheader("Accept-Ranges")) == (str(len(whole)), "bytes")
    part = ask(path, Range="bytes=10-19")
    assert (part.status, part.body) == (206, whole[10:20])
    assert part.getheader("Content-Range") == f"bytes 10-19/{len(whole)}"
    beyond = ask(path, Range="bytes=99999-")
    assert (beyond.status, beyond.getheader("Content-Range")) == (416, f"bytes */{len(whole)}")
    tag = head.getheader("ETag")
    assert ask(path, If_None_Match=tag).status == 304
    assert ask(path, Range="bytes=-5", If_Range=tag).body == whole[-5:]
    assert ask(path, Range="bytes=-5", If_Range='"older"').body == whole
    assert ask(path, "DELETE").status == 405


def test_nothing_hidden_or_outside_the_site_is_served(ask, site, wheelhouse):
    outside = wheelhouse.write("site-notes/index.html", "private")
    (site / ".hidden").write_text("private")
    (site / "folder").symlink_to(outside.parent)
    (site / "file").symlink_to(outside)
    (site / "alias").symlink_to(".hidden")
    (site / "latest").symlink_to("simple")
    (site / "loop").symlink_to("loop")
    os.mkfifo(site / "pipe")
    ways_up = ["/..", "/%2e%2e", "/simple/../..", "/simple%2f..%2f.."]
    paths = [f"{up}/site-notes/index.html" for up in ways_up] + [f"/{outside}", "/index.html%00.txt"]
    paths += ["/.hidden", "/.wheelhouse-site/lock", "/folder/", "/file", "/alias", "/pipe", "/files/", "/%zz"]
    paths += ["/loop", "/index.html/below", "/" + "x" * 300]
    assert {path: ask(path).status for path in paths} == dict.fromkeys(paths, 404)
    assert ask("/latest/").status == 200


@pytest.mark.usefixtures("wheel")
@pytest.mark.parametrize("locked", ["simple", "simple/my-demo/index.html"])
def test_a_page_that_cannot_be_read_is_not_called_absent(wheelhouse, site, locked):
    def obey_permissions_even_as_root():
        drop_capability, dac_override, dac_read_search = 24, 1, 2
        for capability in (dac_override, dac_read_search):
            ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0)

    (site / locked).chmod(0)
    with (
        server_process(wheelhouse, site, preexec_fn=obey_permissions_even_as_root) as (_, url),
        connect(url) as connection,
    ):
        connection.request("GET", "/simple/my-demo/")
        status = connection.getresponse().status
    (site / locked).chmod(0o700)
    assert status == 500


def test_pages_stay_whole_and_fresh_while_the_site_is_rewritten(ask, index, wheels):
    def rewrite():
        for number in range(2, 22):
            make_wheel(wheels, "my_demo", f"{number}.0")
            index()

    def files():
        return json.loads(ask("/simple/my-demo/", Accept=JSON).body)["files"]

    tag = ask("/simple/my-demo/").getheader("ETag")
    writer = threading.Thread(target=rewrite)
    writer.start()
    while writer.is_alive():
        assert ask(urljoin("/simple/my-demo/", files()[-1]["url"]), "HEAD").status == 200
    assert len(files()) == 21
    assert ask("/simple/my-demo/", If_None_Match=tag).status == 200


@pytest.mark.usefixtures("wheel")
def test_64_large_downloads_run_at_once_in_flat_memory(wheelhouse, site):
    def peak_mib():
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024

    size = 5 << 30
    with (site / "large.whl").open("wb") as file:
        file.seek(size - 3)
        file.write(b"end")
    with server_process(wheelhouse, site) as (process, url):
        idle = peak_mib()
        with ExitStack() as stack:
            connections = [stack.enter_context(connect(url)) for _ in range(64)]
            for connection in connections:
                connection.request("GET", "/large.whl")
            responses = [connection.getresponse() for connection in connections]
            for response in responses * 4:
                assert len(response.read(1 << 20)) == 1 << 20
            assert peak_mib() - idle < 64
        # They all hung up part-way.
        with connect(url) as connection:
            connection.request("GET", "/large.whl", headers={"Range": f"bytes={size - 3}-"})
            assert connection.getresponse().read() == b"end"


@pytest.mark.usefixtures("wheel")
def test_by_default_it_serves_the_repositorys_site_on_loopback(wheelhouse, site):
    wheelhouse.write("versions.yaml", "")
    (wheelhouse.folder / ".wheelhouse").mkdir()
    site.rename(wheelhouse.folder / ".wheelhouse/site")
    with serving(wheelhouse) as url, connect(url) as connection:
        assert urlsplit(url).hostname == "127.0.0.1"
        connection.request("GET", "/simple/my-demo/")
        assert connection.getresponse().status == 200


@pytest.mark.usefixtures("wheel")
def test_mistakes_are_explained(wheelhouse, site):
    assert "wheelhouse index --out absent" in wheelhouse("serve", "absent", status=1).stderr
    assert "0 to 65535" in wheelhouse("serve", site, "--port", "65536", status=2).stderr
    with serving(wheelhouse, site) as url:
        stderr = wheelhouse("serve", site, "--port", urlsplit(url).port, status=1).stderr
    assert "Address already in use; choose another --port" in stderr
