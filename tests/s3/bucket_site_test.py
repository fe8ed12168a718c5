"""A site in a bucket: public, and private behind `serve`."""

import http.client
import itertools
import re
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from support.installers import INSTALLERS, install
from support.serving import serving
from support.wheels import make_wheel

TOKEN = "0123abcd-Token"


def fetch(url, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request("GET", f"{parts.path}?{parts.query}", headers=headers)
    reply = connection.getresponse()
    reply.content = reply.read()
    connection.close()
    return reply


def writes(bucket):
    return [unquote(target).partition("/site/")[2] for method, target in bucket.log if method != "GET"]


@pytest.mark.parametrize("store_kind", ["s3", "folder"])
def test_pip_and_uv_install_from_a_public_bucket(repository, bucket):
    bucket.make_public()
    repository.upstream.commit("local", version="1.0+cu130")
    repository.run("up", "--out", f"{bucket.url}/site")
    site = f"{bucket.address}/site/"
    for installer, tree in itertools.product(INSTALLERS, ["simple/", "cu130/torch2.11/simple/"]):
        assert repository.installed(installer, index=site + tree)["VALUE"] == "local"
    repository.run("verify", "--index", site)

    page = fetch(site + "simple/demo/")
    wheel = fetch(urljoin(site + "simple/demo/", re.search(r'href="([^#]*)', page.content.decode())[1]))
    assert [(it.headers["Content-Type"], it.headers["Cache-Control"]) for it in (page, wheel)] == [
        ("text/html; charset=utf-8", "no-cache"),
        ("application/octet-stream", "max-age=31536000, immutable"),
    ]
    assert fetch(site + "wheels.json").headers["Content-Type"] == "application/json"


def test_pages_come_after_what_they_link_to_and_only_changes_are_written(wheelhouse, bucket):
    def index():
        bucket.log.clear()
        wheelhouse("index", "--store", "dist", "--out", f"{bucket.url}/site")
        return writes(bucket)

    first, second = (make_wheel(wheelhouse.folder / "dist", name) for name in ("first", "second"))
    order = index()
    [wheel] = [key for key in order if key.endswith(first.name)]
    places = [
        order.index(key) for key in (wheel, wheel + ".metadata", "simple/first/", "simple/", "index.html")
    ]
    assert places == sorted(places)
    assert index() == []

    bucket.ask("PUT", "site/simple/first/", body=b"")
    bucket.ask("PUT", "site/robots.txt", body=b"theirs")
    second.unlink()
    assert "simple/first/" in index()
    keys = bucket.listed("site/")
    assert [key.rpartition("/")[2] for key in keys if "second" in key] == [
        second.name,
        second.name + ".metadata",
    ]
    assert "site/robots.txt" in keys


def test_neither_someone_elses_page_nor_a_live_site_is_overwritten(repository, bucket):
    repository.run("up")
    bucket.ask("PUT", "site/index.html", body=b"<h1>Ours</h1>")
    assert (
        "not written by wheelhouse" in repository.run("index", "--out", f"{bucket.url}/site", status=1).stderr
    )
    mistyped = ["--store", f"{bucket.url}/stroe", "--out", f"{bucket.url}/other"]
    assert "there is no store at" in repository.run("index", *mistyped, status=1).stderr
    assert bucket.listed("site/") + bucket.listed("other/") == ["site/index.html"]


@pytest.mark.parametrize("place", ["bucket", "folder"])
def test_a_private_index_takes_its_token_from_pip_uv_and_netrc_and_no_other(
    repository, bucket, minio, place, tmp_path, monkeypatch
):
    repository.upstream.commit("local", version="1.0+cu130")
    site = f"{bucket.url}/site" if place == "bucket" else repository.site
    repository.run("up", "--out", site)
    keys = minio.temporary_credentials()
    repository.run.environment |= {
        "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
        "AWS_SESSION_TOKEN": keys["SessionToken"],
    }
    with serving(repository.run, site, "--token-file", repository.run.write("token", f"{TOKEN}\r\n")) as url:
        # .netrc goes by the host's name, and must not offer the token to the bucket.
        index = url.replace("127.0.0.1", "localhost") + "simple/"
        for installer in INSTALLERS:
            for user in (f"anyone:{TOKEN}", TOKEN):
                assert (
                    repository.installed(installer, index=index.replace("//", f"//{user}@"))["VALUE"]
                    == "local"
                )
            install(
                installer, index.replace("//", "//anyone:wrong@"), tmp_path / "no", "demo", succeeds=False
            )
        monkeypatch.setenv(
            "NETRC", str(repository.run.write("netrc", f"machine localhost login a password {TOKEN}"))
        )
        assert [repository.installed(it, index=index)["VALUE"] for it in INSTALLERS] == ["local"] * 2

        assert [fetch(url + path).status for path in ("", "simple/", "files/a/b.whl")] == [401] * 3
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        paths = ["", "simple/absent/", "simple/Demo/", "simple/demo", "wheels.json", "%2E%2E/store/x.json"]
        assert [fetch(url + path, **bearer).status for path in paths] == [200, 404, 301, 301, 200, 404]
    if place == "bucket":
        assert fetch(f"{bucket.address}/site/simple/").status == 403
        assert any("X-Amz-Signature" in target for _, target in bucket.log)


def test_a_bucket_is_served_only_with_a_token_and_only_if_it_has_a_site(wheelhouse, bucket):
    site = f"{bucket.url}/site"
    assert "needs --token-file" in wheelhouse("serve", site, status=2).stderr
    token = wheelhouse.write("token", "\n")
    assert "there is no site in" in wheelhouse("serve", site, "--token-file", token, status=1).stderr
    bucket.ask("PUT", "site/simple/index.html", body=b"")
    assert "must hold one word" in wheelhouse("serve", site, "--token-file", token, status=1).stderr
