"""Shards, continuation and the compiler cache, through the generated workflows' own steps."""

import os

import pytest
from support.extensions import Extension, function, hits, second_python
from support.repository import target

HOST = "C and C++"


@pytest.fixture
def repository(wheelhouse):
    extension = Extension(wheelhouse)
    extension.commit({f"src/{name}.cpp": function(name) for name in "abcd"})
    return extension


def pushed(actions, result="success"):
    [run] = actions.push().values()
    assert run.result == result, run.log()
    return run


def test_shards_feed_the_build_a_lost_one_costs_time_and_the_next_run_reuses_all(repository, actions):
    repository.change(shards=2)

    def lose_the_second(job):
        if job.path[-1] == "Shard 2":
            job.result = "failure"
            return "pass over"
        return None

    actions.before_job = lose_the_second
    first = pushed(actions)
    assert hits(first.named("Shard 1")[0].log, HOST) == (0, 2)
    assert hits(first.named("Build")[0].log, HOST) == (2, 4)
    assert list(actions.pages.rglob("demo/index.html"))

    actions.before_job = lambda job: None
    repository.commit({"src/a.cpp": function("changed"), "src/b.cpp": function("too")})
    second = actions.schedule("daily.yml")
    assert sum(hits(second.named(f"Shard {number}")[0].log, HOST)[0] for number in (1, 2)) == 2
    assert hits(second.named("Build")[0].log, HOST) == (4, 4)


def attempts(run):
    return [job for job in run.jobs if job.path[-1].startswith(("Build", "Attempt"))]


@pytest.mark.parametrize(("stall", "result"), [("$(mkdir {} && echo 600)", "success"), ("600", "failure")])
def test_a_build_out_of_time_goes_on_only_while_it_makes_progress(
    repository, actions, tmp_path, stall, result
):
    repository.script(f'[ "$object" != b.cpp.o ] || sleep 0 {stall.format(tmp_path / "once")}')
    repository.change(build_timeout="10s")
    first, second = attempts(pushed(actions, result))
    assert "what it compiled is kept" in first.log
    assert (second.result, hits(second.log, HOST)[0]) == (result, 2)
    assert bool(list(actions.pages.rglob("demo/index.html"))) == (result == "success")


def test_attempts_are_bounded(repository, actions):
    def always_unfinished(job):
        if job in attempts(job.run):
            [step] = [step for step in job.spec["steps"] if step.get("id") == "build"]
            job.spec = job.spec | {"steps": [step | {"run": "wheelhouse() { return 75; }\n" + step["run"]}]}

    actions.before_job = always_unfinished
    assert [job.result for job in attempts(pushed(actions, "failure"))] == ["success"] * 3 + ["failure"]


def test_the_second_python_waits_for_the_first_and_reuses_its_objects(repository, actions, tmp_path):
    version, program = second_python()
    (tmp_path / "bin").mkdir()
    (tmp_path / f"bin/python{version}").symlink_to(program)
    actions.machine["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{actions.machine['PATH']}"
    repository.configure(build_matrix=[target(), target(python=version)])
    repository.change(requires_cuda=True)
    repository.run("workflows")

    def forget_other_runs(_):
        actions.caches.clear()

    actions.before_job = forget_other_runs
    first, second = pushed(actions).named("Build")
    assert (hits(first.log, HOST), hits(second.log, HOST)) == ((0, 4), (4, 4))
