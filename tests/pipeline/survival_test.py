"""Kills and races: whatever happens, the store and the site stay valid and nothing published changes."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from support.preload import compile_library, preloading
from support.program import PROGRAM, Program
from support.repository import Repository, sha256, snapshot
from support.sites import follow_all_links


def assert_valid(repository):
    recorded = set()
    for record in repository.records():
        for wheel in record["wheels"]:
            path = repository.store / wheel["release"] / wheel["name"]
            assert sha256(path) == wheel["sha256"]
            assert sha256(f"{path}.metadata") == wheel["metadata_sha256"]
            recorded.add(wheel["sha256"])
    for path, digest in follow_all_links(repository.site):
        if digest:
            assert sha256(path) == digest
            assert digest in recorded
            assert Path(f"{path}.metadata").exists()


@pytest.fixture(scope="session")
def killer(tmp_path_factory):
    return compile_library(Path(__file__).with_name("kill_at_call.c"), tmp_path_factory.mktemp("killer"))


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=pytest.mark.full)])
@pytest.mark.parametrize("is_first_build", [True, False])
def test_up_may_be_killed_before_any_change_to_the_disk(repository, killer, tmp_path, stride, is_first_build):
    state = repository.folder / ".wheelhouse"
    state.mkdir()
    if not is_first_build:
        repository.run("up")
    repository.upstream.commit("second")
    shutil.copytree(state, tmp_path / "before", symlinks=True)
    published = snapshot(repository.store)

    kills = 0
    while True:
        environment = preloading(killer) | {"KILL_AT_CALL": str(kills * stride + 1)}
        with repository.run.start("up", env=environment) as process:
            errors = process.communicate()[1]
        if process.returncode == 0:
            break
        assert process.returncode == -signal.SIGKILL, errors
        kills += 1
        assert_valid(repository)
        repository.run("index", "--out", repository.site)
        assert_valid(repository)

        repository.run("up")
        assert_valid(repository)
        assert published.items() < snapshot(repository.store).items()
        assert len(repository.wheels()) == len(repository.records()) == 2 - is_first_build
        assert repository.installed()["VALUE"] == "second"

        shutil.rmtree(state)
        shutil.copytree(tmp_path / "before", state, symlinks=True)
    assert kills * stride > 30


def test_a_builder_does_not_outlive_a_killed_up(repository):
    script = repository.folder / "build_scripts/plain.sh"
    gate = repository.folder.parent / "gate"
    os.mkfifo(gate)
    script.write_text(f"if [ -p {gate} ]; then sleep 600 > {gate}; fi\n{script.read_text()}")
    with repository.run.start("up") as process, gate.open() as held_open_by_builder:
        process.kill()
        assert held_open_by_builder.read() == ""
    gate.unlink()
    repository.run("up")
    assert repository.installed()["VALUE"] == "first"


def test_publishers_at_once_lose_nothing(wheelhouse, tmp_path):
    machines = []
    for number in range(6):
        folder = tmp_path / f"machine{number}/repository"
        folder.mkdir(parents=True)
        machine = Repository(Program(folder, wheelhouse.environment))
        machine.store, machine.site = tmp_path / "store", tmp_path / "site"
        machine.upstream.commit(f"value {number}", tag=f"v{number % 3}")
        machine.change(ref=f"v{number % 3}")
        machine.run("build")
        machines.append(machine)

    processes = [each.run.start("up", "--store", each.store, "--out", each.site) for each in machines]
    for process in processes:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors

    assert_valid(machines[0])
    assert sorted(record["serial"] for record in machines[0].records()) == [1, 2, 3, 4, 5, 6]
    assert len({name.split("/")[1] for name in machines[0].wheels()}) == 6
    assert (tmp_path / "site/simple/demo/index.html").read_text().count("<a ") == 6


def test_up_sees_what_a_rival_published_between_two_of_its_rows(repository, tmp_path):
    (tmp_path / "rival").mkdir()
    rival = Repository(Program(tmp_path / "rival/repository", repository.run.environment), "other")
    rival.run("build")
    repository.add_component("other", builder="late")
    publish = f"{PROGRAM} --config {rival.folder}/versions.yaml publish --store {repository.store}"
    plain = (repository.folder / "build_scripts/plain.sh").read_text()
    repository.run.write("build_scripts/late.sh", f"{publish}\n{plain}")
    repository.run("up")
    assert [(record["serial"], record["wheels"][0]["name"]) for record in repository.records()[1:]] == [
        (1, "other-1.0-py3-none-any.whl"),
        (2, "other-1.0-1-py3-none-any.whl"),
    ]
