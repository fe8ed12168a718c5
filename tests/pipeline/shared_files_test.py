"""The cache and a folder store where flock is missing, or local to each node."""

import json
import os
import signal
import time
from pathlib import Path

import pytest
from support.builds import Builds
from support.preload import compile_library, preloading
from support.slurm import wait_until


@pytest.fixture(scope="module")
def weak_flock(tmp_path_factory):
    return preloading(
        compile_library(Path(__file__).with_name("weak_flock.c"), tmp_path_factory.mktemp("flock"))
    )


@pytest.fixture
def builds(wheelhouse, weak_flock):
    wheelhouse.environment |= weak_flock
    return Builds(wheelhouse)


@pytest.mark.parametrize("flock", ["local", pytest.param("missing", marks=pytest.mark.full)])
def test_three_machines_at_once_build_and_publish_a_row_once(builds, tmp_path, flock):
    variables = {"NO_FLOCK": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)} if flock == "missing" else {}
    builds.builder("sleep 0.5", imports=[])
    runs = [builds.run.start("up", env=variables) for _ in range(3)]
    logs = [run.communicate(timeout=120)[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0], logs
    assert (builds.builds, len(builds.wheels()), len(builds.records())) == (1, 1, 1)
    assert "waiting for another wheelhouse process, on " in "".join(logs)
    assert builds.installed()["VALUE"] == "first"
    assert list(tmp_path.rglob("*.lease")) == []


@pytest.mark.full
def test_a_killed_holder_frees_its_lock_and_a_slow_one_keeps_it(builds, tmp_path):
    builds.run.environment["WHEELHOUSE_LEASE_SECONDS"] = "2"
    builds.builder(f'[ -e "{tmp_path}/once" ] || {{ touch "{tmp_path}/once"; sleep 600; }}', imports=[])
    with builds.run.start("build") as first:
        wait_until((tmp_path / "once").exists)
        with builds.run.start("build") as second:
            try:
                assert any("waiting for another" in line for line in second.stderr)
                time.sleep(3)
                assert builds.builds == 0
            finally:
                first.send_signal(signal.SIGKILL)
            log = second.stderr.read()
    assert (second.returncode, "gone silent" in log) == (0, False), log


def test_the_lock_of_a_node_that_went_down_is_taken_over(repository, weak_flock):
    lease = repository.store / ".wheelhouse-store.lease"
    lease.mkdir(parents=True)
    (lease / "node7.123.0123456789abcdef").touch()
    log = repository.run("up", env=weak_flock | {"WHEELHOUSE_LEASE_SECONDS": "1"}).stderr
    assert ("on node7, that is using the store" in log, "gone silent; taking over" in log) == (True, True)
    assert len(repository.records()) == 1


def test_prune_keeps_what_another_node_may_be_using(builds, tmp_path):
    builds.run("build")
    assert all(entry["in_use"] for entry in json.loads(builds.run("cache", "info", "--json").stdout))
    builds.run("cache", "prune", "--days", "0")
    [clone] = filter(Path.is_dir, (tmp_path / "cache/git").iterdir())
    for note in (tmp_path / "cache/uses").rglob("*.use"):
        os.utime(note, (time.time() - 3 * 86400,) * 2)
    builds.run("cache", "prune", "--days", "0")
    assert not clone.exists()


@pytest.mark.full
def test_the_work_folder_can_be_on_another_disk(builds, tmp_path):
    builds.builder(f'pwd >"{tmp_path}/where"')
    builds.run("build", env={"WHEELHOUSE_WORK_DIR": str(tmp_path / "disk")})
    assert (tmp_path / "where").read_text().startswith(str(tmp_path / "disk"))
