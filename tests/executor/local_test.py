"""This machine runs independent jobs side by side, within its cores and memory."""

import os
import signal

import pytest

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")

# Goes on only once two builders have come this far.
MEET = 'touch "{0}/$$"; until [ "$(ls "{0}" | wc -l)" -ge 2 ]; do sleep 0.05; done'
# Fails if another builder is here too.
ALONE = 'mkdir "{0}/here" || exit 9; sleep 1; rmdir "{0}/here"'


@pytest.fixture
def first_run(repository, tmp_path):
    """Has every builder start with a command, in which {0} is an empty folder."""

    def prepend(command):
        (tmp_path / "meeting").mkdir()
        script = repository.folder / "build_scripts/plain.sh"
        script.write_text(f"{command.format(tmp_path / 'meeting')}\n{script.read_text()}")
        repository.change(build_timeout="2m")

    return prepend


@needs_two_cores
def test_independent_rows_are_built_side_by_side_and_one_may_fail(repository, first_run):
    repository.add_component("other", build_timeout="2m")
    first_run(MEET + '; [ "$COMPONENT" = other ] || {{ echo "error: no luck"; exit 3; }}')
    errors = repository.run("up", status=1).stderr
    assert "failed with status 3" in errors
    assert "no luck" in errors
    assert [name.split("/")[1] for name in repository.wheels()] == ["other-1.0-py3-none-any.whl"]


@pytest.mark.parametrize(("max_jobs", "memory"), [("auto", "64G"), (1000, "2000G"), (1, "1G")])
def test_rows_that_do_not_fit_together_take_turns(repository, first_run, max_jobs, memory):
    repository.add_component("other", max_jobs=max_jobs)
    first_run(ALONE)
    repository.run("up", env={"WHEELHOUSE_MEMORY": memory})
    assert len(repository.wheels()) == 2


def test_shards_that_are_started_side_by_side_run_side_by_side(repository, first_run):
    first_run(MEET)
    for shard in [repository.run.start("build", "--shard", f"{number}/2") for number in (1, 2)]:
        errors = shard.communicate()[1]
        assert shard.returncode == 0, errors


@needs_two_cores
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_builder_outlives_up(repository, first_run, tmp_path, ending):
    repository.add_component("other")
    for name in ("demo", "other"):
        os.mkfifo(tmp_path / name)
    first_run('sleep 600 >"{0}/../$COMPONENT"')
    with (
        repository.run.start("up") as up,
        (tmp_path / "demo").open() as one,
        (tmp_path / "other").open() as two,
    ):
        up.send_signal(ending)
        assert (one.read(), two.read()) == ("", "")
        up.communicate()
    assert up.returncode == -ending


def test_verbose_shows_the_builders_output_and_quiet_only_results(repository, first_run):
    first_run("echo from the builder")
    assert "from the builder" not in repository.run("build").stderr
    assert "| from the builder" in repository.run("--verbose", "build", "--force").stderr
    result = repository.run("up", "--quiet")
    assert (result.stdout.startswith("published "), result.stderr) == (True, "")
    assert "contradict" in repository.run("plan", "-q", "-v", status=2).stderr
