"""`copy`, between all kinds of store."""

import itertools
import json
import signal

import pytest
from support.repository import snapshot


@pytest.fixture
def store_kind():
    return "folder"


@pytest.fixture
def published(repository):
    """Two builds of one name, of which the second is yanked."""
    repository.run("up")
    repository.upstream.commit("second")
    repository.run("up")
    repository.run("yank", "demo-1.0-1-py3-none-any.whl", "--reason", "broken")
    return repository


def test_a_round_trip_through_every_kind_of_store_keeps_names_hashes_and_yanks(published, bucket, github):
    stores = [published.store, f"{bucket.url}/a", github.store, f"{bucket.url}/b", published.folder / "back"]
    for source, target in itertools.pairwise(stores):
        assert published.run("copy", source, target).stdout.count("copied") == 2
        assert "added 0 files" in published.run("copy", source, target).stderr
        published.run("verify", "--complete", "--store", target)
        assert published.plan("--store", target)[0]["action"] == "skip"
    assert snapshot(stores[-1]) == snapshot(published.store)

    published.upstream.commit("third")
    assert "demo-1.0-2-py3" in published.run("up", "--store", github.store).stdout
    assert "added 3 files" in published.run("copy", github.store, published.store).stderr


def test_a_copy_that_is_killed_lists_no_yanked_wheel_as_good_and_can_be_resumed(published, bucket):
    for number in range(7):
        target, writes, started = f"{bucket.url}/{number}", itertools.count(), []

        def kill(exchange, writes=writes, started=started, number=number):
            if exchange.method == "PUT" and "/demo-" in exchange.target and next(writes) == number:
                started[0].kill()
            exchange.forward()

        bucket.fault = kill
        started.append(published.run.start("copy", published.store, target))
        started[0].communicate()
        assert started[0].returncode == -signal.SIGKILL
        published.run("index", "--store", target, "--out", f"site{number}")
        for page in published.folder.glob(f"site{number}/simple/demo/index.json"):
            for file in json.loads(page.read_text())["files"]:
                assert bool(file.get("yanked")) == ("-1-" in file["filename"])
        published.run("copy", published.store, target)
        assert bucket.files(f"{number}/").keys() == snapshot(published.store).keys()


def test_stores_that_contradict_each_other_are_left_alone(published):
    published.run("build", "--force")
    published.run("publish", "--store", "other")
    before = snapshot(published.folder / "other")
    assert "Copy it to an empty store" in published.run("copy", published.store, "other", status=1).stderr
    assert snapshot(published.folder / "other") == before


def test_a_wheel_that_has_changed_is_not_passed_on(published):
    name = published.tamper("demo-1.0-py3*.whl", b"other bytes")
    assert (
        f"{name} does not have the recorded" in published.run("copy", published.store, "new", status=1).stderr
    )
    assert not list(published.folder.glob("new/*/*.record.json"))
    assert "there is no store at" in published.run("copy", "absent", "new", status=1).stderr
