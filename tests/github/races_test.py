"""Publishers at once. GitHub has no lock, so only the uniqueness of tags and asset names keeps them apart."""

import dataclasses
import random
import shutil

import pytest
from support.github import faults
from support.installers import INSTALLERS
from support.program import Program
from support.repository import wheel_member
from support.stores import GitHubRepository

PASSING_FAULTS = [
    faults.server_error,
    faults.starter_asset,
    faults.dropped_after_serving,
    faults.bad_gateway_after_serving,
]


@pytest.fixture
def machine(wheelhouse, github, tmp_path):
    def with_a_build(value, ref):
        folder = tmp_path / value / "repository"
        folder.mkdir(parents=True)
        repository = GitHubRepository(Program(folder, dict(wheelhouse.environment)), github)
        repository.upstream.commit(value, tag=ref)
        repository.change(ref=ref)
        repository.run("build")
        return repository

    return with_a_build


def assert_all_are_published(machines, github):
    """Each build is listed under a name of its own, and an install gets the current record's."""
    first = machines[0]
    records = first.records()
    assert len({record["fingerprint"] for record in records}) == len(machines)
    listed = first.check()
    store = first.store
    paths = {
        wheel["name"]: store / wheel["release"] / wheel["name"]
        for each in records
        for wheel in each["wheels"]
    }
    assert set(listed) == set(paths)
    assert len({wheel_member(path, "demo.py") for path in paths.values()}) == len(machines)
    assert len({release.tag_name for release in github.releases}) == len(github.releases)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 6))])
@pytest.mark.parametrize("releases", [1, pytest.param(8, marks=pytest.mark.full)])
def test_eight_publishers_of_one_file_name_lose_nothing(machine, github, releases, seed):
    earlier = machine("earlier", "old")
    earlier.run("publish")
    published = github.files()
    machines = [machine(f"value{number}", f"v{number % releases}") for number in range(8)]
    chance = random.Random(seed)
    github.faults = {len(github.log) + chance.randrange(80): fault for fault in PASSING_FAULTS * 2}

    # Waits are real here: they are what takes rivals out of step.
    with github.lock:
        processes = [each.run.start("publish", env={"LD_PRELOAD": ""}) for each in machines]
    outputs = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0] * 8, outputs

    github.faults.clear()
    assert published.items() < github.files().items()
    assert len(github.releases) == releases + 1
    assert_all_are_published([earlier, *machines], github)
    for installer in INSTALLERS:
        assert earlier.installed(installer)["VALUE"].startswith("value")
    for each in machines:
        assert each.plan()[0]["action"] == "skip"


def race_at_write(github, write, slow, rival):
    github.at_write(write, faults.meanwhile(lambda: rival("publish")))
    slow("publish")


@pytest.mark.parametrize("rival_ref", ["v1", "v2"])
def test_a_rival_may_publish_before_any_write(machine, github, rival_ref):
    slow, rival = machine("slow", "v1"), machine("rival", rival_ref)
    for write in range(4):
        github.releases.clear()
        race_at_write(github, write, slow.run, rival.run)
        assert_all_are_published([slow, rival], github)


def test_two_builds_of_the_same_inputs_end_in_one_record(machine, github, tmp_path):
    slow = machine("slow", "v1")
    folder = shutil.copytree(slow.folder, tmp_path / "twin", symlinks=True)
    twin = dataclasses.replace(slow.run, folder=folder)
    for write in range(4):
        github.releases.clear()
        race_at_write(github, write, slow.run, twin)
        assert len(slow.records()) == len(slow.check()) == 1


@pytest.mark.parametrize("delay", [None, faults.limit_without_a_time, faults.server_error])
def test_a_rivals_slow_upload_is_not_deleted_once_it_has_arrived(machine, github, delay):
    """Until then it looks like a failed one. It arrives while we wait, or while our DELETE is put off."""
    ours, rival = machine("ours", "v1"), machine("rival", "v1")
    rival.run("publish")
    [release] = github.releases
    published, (wheel, *rest) = github.files(), release.assets
    wheel.state, release.assets = "starter", [wheel]

    def arrive(github, request, serve):
        is_time = (
            request.method == "DELETE" if delay else request.path.endswith("/assets") and not request.writes
        )
        reply = delay(github, request, serve) if is_time and delay else serve()
        if is_time:
            wheel.state, github.intercept = "uploaded", None
            release.assets += rest
        return reply

    github.intercept = arrive
    ours.run("publish")
    assert published.items() < github.files().items()
    assert_all_are_published([ours, rival], github)
