"""The store in a real bucket, with rivals, kills and a server that misbehaves."""

import hashlib
import itertools
import shutil
import signal
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest
from support.conda import DOWNLOADS
from support.program import ROOT
from support.repository import snapshot
from support.s3 import Bucket, Exchange, Minio

LARGE = "__import__('random').Random(1).randbytes(17 << 20)"


def is_write(exchange):
    return exchange.method not in ("GET", "HEAD")


def at_write(bucket, number, fault):
    writes = itertools.count()
    bucket.fault = lambda it: (fault if is_write(it) and next(writes) == number else Exchange.forward)(it)


def empty(bucket):
    for key in bucket.listed():
        bucket.ask("DELETE", key)


def test_eight_publishers_of_one_file_name_lose_and_change_nothing(repository, bucket, tmp_path):
    copies = []
    for number in range(8):
        repository.upstream.commit(str(number))
        repository.run("build")
        copies.append(shutil.copytree(repository.folder, tmp_path / f"copy{number}", symlinks=True))
    first_seen, lock = {}, threading.Lock()

    def note_each_object(exchange):
        exchange.forward()
        if is_write(exchange):
            with lock:
                for key, content in bucket.files("store/").items():
                    first_seen.setdefault(key, content)

    bucket.fault = note_each_object
    for process in [repository.run.start("publish", cwd=copy) for copy in copies]:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    with lock:
        assert bucket.files("store/") == first_seen
    names = {wheel["name"] for record in repository.records() for wheel in record["wheels"]}
    assert len(names) == len(repository.records()) == 8
    repository.run("verify")


@pytest.mark.parametrize("size", ["small", pytest.param("in parts", marks=pytest.mark.full)])
@pytest.mark.parametrize("arrives", [True, pytest.param(False, marks=pytest.mark.full)])
def test_a_kill_at_each_write_loses_and_changes_nothing(repository, bucket, size, arrives):
    if size == "in parts":
        repository.pack("large.bin", LARGE)
    repository.run("build")
    for number in itertools.count():
        empty(bucket)
        started = []

        def kill(exchange, started=started):
            started[0].kill()
            exchange.forward(answers=False) if arrives else exchange.drop()

        at_write(bucket, number, kill)
        started.append(repository.run.start("publish"))
        started[0].communicate()
        if started[0].returncode != -signal.SIGKILL:
            break
        before = snapshot(repository.store)
        repository.run("publish")
        repository.run("verify", "--complete")
        assert before.items() <= snapshot(repository.store).items()
        assert repository.wheels() == [f"{repository.plan()[0]['release_tag']}/demo-1.0-py3-none-any.whl"]
    assert number >= 9


@pytest.mark.parametrize(
    "fault",
    [
        lambda exchange: exchange.forward(answers=False),
        pytest.param(lambda exchange: exchange.refuse(503, "SlowDown"), marks=pytest.mark.full),
        pytest.param(
            lambda exchange: exchange.refuse(409, "ConditionalRequestConflict"), marks=pytest.mark.full
        ),
    ],
    ids=["answer lost", "slow down", "conflict"],
)
def test_each_write_that_fails_once_is_tried_again_and_takes_no_build_tag(repository, bucket, fault):
    repository.pack("large.bin", LARGE)
    repository.run("build")
    seen = set()

    def fail_the_first_time(exchange):
        is_new = is_write(exchange) and exchange.target not in seen
        seen.add(exchange.target)
        (fault if is_new else Exchange.forward)(exchange)

    bucket.fault = fail_the_first_time
    assert "demo-1.0-py3-none-any.whl" in repository.run("publish").stdout
    assert len({target for _, target in bucket.log if ".whl?partNumber" in target}) == 2
    assert (len(repository.wheels()), len(repository.records())) == (1, 1)
    repository.run("verify")


def test_an_error_inside_a_200_is_no_success_and_leaves_no_parts(repository, bucket):
    repository.pack("large.bin", LARGE)

    def fail_to_complete(exchange):
        is_completion = exchange.method == "POST" and ".whl?uploadId" in exchange.target
        exchange.refuse(200, "InvalidPart") if is_completion else exchange.forward()

    bucket.fault = fail_to_complete
    assert "InvalidPart" in repository.run("up", status=1).stderr
    assert repository.records() == []
    [key] = {urlsplit(target).path.split("/", 2)[2] for _, target in bucket.log if ".whl?" in target}
    assert b"<Upload>" not in bucket.ask("GET", query={"uploads": "", "prefix": key})


@pytest.mark.parametrize("method", ["PUT", "POST"])
def test_a_server_that_ignores_the_condition_is_refused(repository, bucket, method):
    def overwrite(exchange):
        if exchange.method == method and "If-None-Match" in exchange.handler.headers:
            return exchange.answer(200)
        return exchange.forward()

    bucket.fault = overwrite
    assert "has conditional writes" in repository.run("up", status=1).stderr
    assert bucket.files("store/") == {}


@pytest.mark.full
def test_a_minio_of_2023_is_such_a_server(repository, tmp_path):
    client = [sys.executable, ROOT / "orchestrator/host/conda_client.py", tmp_path / "old", DOWNLOADS]
    subprocess.run([*client, "minio-server=2023.08.23.10.07.06"], check=True)
    with Minio(tmp_path, tmp_path / "old/bin/minio") as server, Bucket(server) as old:
        errors = repository.run("up", "--store", old.url, env=old.environment(tmp_path), status=1).stderr
        assert "has conditional writes" in errors
        assert old.listed() == [".wheelhouse-store"]


def test_a_download_that_is_cut_goes_on_where_it_was(repository, bucket):
    repository.run("up")
    bucket.fault = lambda it: it.forward(most_bytes=300 if it.target.endswith(".whl") else None)
    shutil.rmtree(repository.site)
    assert "trying again" in repository.run("index", "--out", repository.site).stderr
    [wheel] = repository.site.glob("files/*/*.whl")
    assert hashlib.sha256(wheel.read_bytes()).hexdigest() == wheel.parent.name


def test_an_empty_cache_costs_no_request_for_each_record(repository, bucket, tmp_path):
    repository.run("up")
    # Yank notes are read like records, and are quicker to make.
    [wheel] = repository.wheels()
    repository.run("yank", wheel.split("/")[1], "--reason", "broken")
    note = bucket.ask("GET", f"store/{wheel}.yank-1.json")
    for number in range(1000):
        bucket.ask("PUT", f"store/a-page-of-others/{number}")
    for number in range(60):
        bucket.ask("PUT", f"store/old/demo-0.{number}-py3-none-any.whl.yank-1.json", body=note)
    repository.upstream.commit("second")
    repository.run("up")

    def requests(cache):
        bucket.log.clear()
        assert (
            repository.run("plan", env={"WHEELHOUSE_CACHE_DIR": str(tmp_path / cache)}).stdout.count("skip")
            == 1
        )
        return len(bucket.log)

    assert (requests("cold"), requests("cold")) == (2 + 20, 2)
    bucket.ask("PUT", "store/.wheelhouse-records.json.zst", body=b"damaged")
    assert requests("another") > 60


@pytest.mark.parametrize(
    ("store", "status", "message"),
    [
        ("s3://absent/store", 1, "Create the bucket"),
        ("s3://", 2, "the form is s3://BUCKET/PREFIX"),
        ("s3://key:hush@wheels/store", 2, "the form is s3://BUCKET/PREFIX"),
        ("s3://wheels/a/../b", 2, "does not resolve"),
        ("gs://wheels/store", 2, "there is no store for gs://"),
    ],
)
def test_a_store_that_cannot_be_read_is_never_taken_for_empty(repository, store, status, message):
    errors = repository.run("plan", "--store", store, status=status).stderr
    assert message in errors
    assert "hush" not in errors


def test_a_prefix_and_a_wheel_with_odd_characters(repository, bucket):
    repository.upstream.commit("local", version="1.0+cu130")
    store = f"{bucket.url}//our wheels & é+/"
    repository.run("up", "--store", store)
    assert repository.plan("--store", store)[0]["action"] == "skip"
    assert any(key.endswith("1.0+cu130-py3-none-any.whl") for key in bucket.listed("our wheels & é+/"))
    assert repository.installed()["VALUE"] == "local"
