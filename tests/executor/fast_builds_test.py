"""Shards, continuation and the compiler cache, through the generated workflows under act."""

import pytest
from support.extensions import Extension, function, hits
from support.repository import target

HOST = "C and C++"
ATTEMPTS = [f"attempt{number}" for number in (1, 2, 3, 4)]


@pytest.fixture
def repository(wheelhouse):
    extension = Extension(wheelhouse)
    extension.commit({f"src/{name}.cpp": function(name) for name in "abcd"})
    return extension


def pushed(actions, result="success"):
    [run] = actions.push().values()
    assert run.result == result, run.log()
    return run


def test_shards_feed_the_build_and_the_next_run_reuses_all(repository, actions):
    repository.change(shards=2)
    first = pushed(actions)
    assert [hits(job.log, HOST) for job in first.named("shard", "attempt1")] == [(0, 2), (0, 2), (4, 4)]
    assert all("fetching one commit" in job.log for job in first.named("shard"))
    assert list(actions.pages.rglob("demo/index.html"))

    repository.commit({"src/a.cpp": function("changed"), "src/b.cpp": function("too")})
    second = actions.schedule("daily.yml")
    assert sum(hits(job.log, HOST)[0] for job in second.named("shard")) == 2
    assert hits(second.named("attempt1")[0].log, HOST) == (4, 4)


@pytest.mark.full
def test_a_lost_shard_costs_only_time(repository, actions, runner_setup):
    runner_setup('test "$SHARD" != 2')
    repository.change(shards=2)
    # GitHub would call this run a success, but act ignores a job's continue-on-error.
    [run] = actions.push().values()
    assert hits(run.named("attempt1")[0].log, HOST) == (2, 4)
    assert run.artifacts("wheels@*")


@pytest.mark.parametrize(
    ("stall", "result"),
    [("$(mkdir {} && echo 600)", "success"), pytest.param("600", "failure", marks=pytest.mark.full)],
)
def test_a_build_out_of_time_goes_on_only_while_it_makes_progress(
    repository, actions, tmp_path, stall, result
):
    repository.script(f'[ "$object" != b.cpp.o ] || sleep 0 {stall.format(tmp_path / "once")}')
    repository.change(build_timeout="10s")
    first, second = pushed(actions, result).named(*ATTEMPTS)
    assert "what it compiled is kept" in first.log
    assert hits(second.log, HOST)[0] == 2
    assert bool(list(actions.pages.rglob("demo/index.html"))) == (result == "success")


@pytest.mark.full
def test_attempts_are_bounded(repository, actions):
    repository.commit({f"src/{name}.cpp": function(name) for name in "ef"})
    repository.script('[ ! -s "$(dirname "$WHEELHOUSE_LAUNCHER")/compiled.log" ] || sleep 600')
    repository.change(build_timeout="8s")
    attempts = pushed(actions, "failure").named(*ATTEMPTS)
    assert [bool(job.failed_steps) for job in attempts] == [False, False, False, True]


@pytest.mark.full
def test_the_second_python_waits_for_the_first_and_reuses_its_objects(repository, actions, runner_setup):
    version = actions.add_second_python()
    repository.configure(build_matrix=[target(), target(python=version)])
    repository.change(requires_cuda=True)
    runner_setup('rm -rf "$SERVICE_FOLDER/caches"')
    repository.run("workflows")
    first, second = pushed(actions).named("attempt1")
    assert (hits(first.log, HOST), hits(second.log, HOST)) == ((0, 4), (4, 4))
