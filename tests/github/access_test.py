"""Tokens, private repositories and proxies."""

import http.client
from functools import partial
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import pytest
from support.github import faults
from support.github.messages import Refusal, Reply
from support.serving import serving_with


def test_the_token_goes_only_to_the_api_and_upload_hosts_and_is_written_nowhere(repository, github, tmp_path):
    github.faults = {0: faults.server_error, 3: faults.dropped_after_serving}
    results = [repository.run("up"), repository.run("verify", "--index", repository.site)]
    github.private = True
    results.append(repository.run("plan", env={"WHEELHOUSE_CACHE_DIR": str(tmp_path / "cold")}))

    assert {request.token for request in github.requests("api", "uploads")} == {github.token}
    assert {request.token for request in github.requests("web", "storage")} == {None}
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    written += [(result.stdout + result.stderr).encode() for result in results]
    written += [request.target.encode() + request.body for request in github.log]
    assert not any(github.token.encode() in content for content in written)


@pytest.mark.parametrize("variable", ["GITHUB_TOKEN", "GH_TOKEN"])
def test_either_variable_gives_the_token_and_a_builder_sees_neither(repository, github, variable):
    with (repository.folder / "build_scripts/plain.sh").open("a") as script:
        script.write(f"env > {repository.folder}/seen.txt\n")
    repository.run("up", env={"GITHUB_TOKEN": "", variable: github.token})
    assert github.token not in (repository.folder / "seen.txt").read_text()


def test_an_error_that_quotes_the_token_is_shown_without_it(repository, github):
    github.intercept = lambda *_: Refusal(400, f"Bad header: Bearer {github.token}").reply
    errors = repository.run("plan", status=1).stderr
    assert "Bad header" in errors
    assert github.token not in errors


def test_a_link_to_another_host_gets_no_token(repository, github):
    github.faults[0] = lambda *_: Reply(200, [], {"Link": f'<{github.urls["storage"]}/next>; rel="next"'})
    repository.run("plan", status=1)
    assert all(request.token is None for request in github.requests("storage"))


def test_reading_a_public_repository_needs_no_token(repository, github):
    repository.run("up")
    github.log.clear()
    del repository.run.environment["GITHUB_TOKEN"]
    assert repository.plan()[0]["action"] == "skip"
    assert len(repository.check()) == 1
    assert {request.token for request in github.log} == {None}


@pytest.mark.parametrize(
    ("token", "advice"),
    [("", "GITHUB_TOKEN"), ("ghs_expired", "GITHUB_TOKEN"), ("ghs_tokenThatMayOnlyRead", "contents: write")],
)
def test_a_token_that_cannot_publish_is_explained_at_once(repository, github, token, advice):
    repository.run("build")
    errors = repository.run("publish", status=1, env={"GITHUB_TOKEN": token}).stderr
    assert advice in errors
    assert not token or token not in errors
    assert github.releases == []
    assert github.clock.skipped < 5


@pytest.mark.parametrize("redirects", [True, False])
def test_a_private_repository_is_read_through_the_api(repository, github, redirects):
    github.private, github.redirects_downloads = True, redirects
    first = repository.upstream.git("rev-parse", "HEAD")
    assert "pip and uv cannot download" in repository.run("up").stderr
    repository.upstream.commit("second")
    repository.run("up")
    repository.upstream.git("reset", "--hard", first)
    repository.run("up")
    repository.run("verify")
    assert (repository.builds, len(repository.wheels())) == (2, 3)

    errors = repository.run("plan", status=1, env={"GITHUB_TOKEN": ""}).stderr
    assert github.repository in errors
    assert "for a private one" in errors


class Proxy(BaseHTTPRequestHandler):
    """Passes requests on to the stand-in, and marks them."""

    protocol_version = "HTTP/1.1"

    def __init__(self, github, *connection):
        self.github = github
        super().__init__(*connection)

    def forward(self):
        url = urlsplit(self.path)
        assert f"http://{url.netloc}" in self.github.urls.values()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = http.client.HTTPConnection(url.netloc)
        connection.request(self.command, f"{url.path}?{url.query}", body, dict(self.headers, Via="1.1 proxy"))
        reply = connection.getresponse()
        self.send_response_only(reply.status)
        for header in reply.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply.read())
        connection.close()

    do_GET = do_HEAD = do_POST = do_PATCH = forward


@pytest.fixture
def proxy(wheelhouse, github):
    for name in [name for name in wheelhouse.environment if name.lower().endswith("_proxy")]:
        del wheelhouse.environment[name]
    with serving_with(partial(Proxy, github)) as url:
        yield url


def test_proxy_variables_are_honoured(repository, github, proxy):
    repository.run("build")
    repository.run("publish", env={"http_proxy": proxy})
    for variable in ["HTTP_PROXY", "all_proxy"]:
        repository.run("verify", env={variable: proxy})
    assert {request.host for request in github.log if "Via" in request.headers} == set(github.urls)
    assert all("Via" in request.headers for request in github.log)

    github.log.clear()
    repository.run("plan", env={"http_proxy": proxy, "no_proxy": "127.0.0.1"})
    assert {request.headers["Via"] for request in github.log} == {None}
