"""`up --on slurm` against real Slurm."""

import re
import shutil
import signal
from contextlib import contextmanager

import pytest
from support.builds import WHEEL
from support.extensions import Extension, function, hits, second_python, stall_after_compiling
from support.program import Program
from support.repository import OTHER_ARCH, target
from support.slurm import wait_until
from support.wheels import make_wheel

UP = ("up", "--on", "slurm")
HOST = "C and C++"


def submitted(log):
    return re.findall(r"submitted as job (\d+)", log)


def gated(builds, gate, **fields):
    """Makes the builder touch `gate`.reached, and then wait until `gate` exists."""
    builds.builder(
        f'touch "{gate}.reached"; until [ -e "{gate}" ]; do sleep 0.1; done', portable=True, **fields
    )
    return gate.with_suffix(".reached")


def heed_hangups():
    """Under nohup, the tests would hand their deafness to SIGHUP on to the program."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@contextmanager
def client(repository, *, until):
    """A running `up`, once the file `until` exists. `finish` gives its stderr."""
    log = repository.folder.parent / "client.log"
    with (
        log.open("w") as output,
        repository.run.start(*UP, stderr=output, preexec_fn=heed_hangups) as process,
    ):

        def finish(status):
            assert process.wait(timeout=240) == status, log.read_text()
            return log.read_text()

        try:
            wait_until(lambda: until.exists() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            process.finish = finish
            yield process
        finally:
            process.kill()


def running_job(cluster):
    [(job, _, _)] = cluster.jobs("running")
    return job


def stalling_extension(wheelhouse, tmp_path, name):
    """Its first attempt compiles one of two files, and hangs."""
    extension = Extension(wheelhouse)
    extension.commit({f"src/{name}_{each}.cpp": function(f"{name}_{each}") for each in "ab"})
    extension.script(stall_after_compiling(tmp_path / "stalled"))
    extension.change(imports=[])
    return extension


def test_a_job_builds_with_no_network_and_no_credentials_and_a_killed_client_attaches(
    cluster, builds, tmp_path
):
    seen = tmp_path / "seen"
    builds.builder(
        f'{{ cat /proc/net/dev /proc/$PPID/environ; pwd; }} >"{seen}"\n'
        f'until [ -e "{tmp_path}/gate" ]; do sleep 0.1; done',
        portable=True,
    )
    builds.run.environment |= {"AWS_SECRET_ACCESS_KEY": "hush", "GH_TOKEN": "hush", "SQUEUE_NAMES": "other"}
    with client(builds, until=seen) as first:
        first.kill()
    job = running_job(cluster)

    with builds.run.start(*UP) as second:
        assert any(f"attached to job {job}" in line for line in second.stderr)
        (tmp_path / "gate").touch()
        log = second.stderr.read()
    assert (second.returncode, submitted(log), builds.builds) == (0, [], 1), log
    assert builds.installed()["VALUE"] == "first"
    assert builds.records()[0]["import_check"]["modules"] == ["demo"]

    text = seen.read_text()
    assert re.findall(r"^ *(\w+): +\d", text, re.MULTILINE) == ["lo"]
    assert "SLURM_JOB_ID" in text
    assert "hush" not in text
    folder = text.split("\0")[-1].strip()
    assert folder.startswith("/tmp/wheelhouse-")
    assert not (tmp_path / folder).exists()
    assert submitted(builds.run(*UP).stderr) == []


def comparable(repository):
    """The records without their times. The wheels' hashes stay."""
    records = repository.records()
    for each in [*records, *(wheel for record in records for wheel in record["wheels"])]:
        for key in [key for key in each if key.endswith("_time")]:
            del each[key]
    return records


@pytest.mark.full
def test_an_edge_two_pythons_and_four_shards_give_the_records_of_a_local_run(cluster, wheelhouse, tmp_path):
    extension = Extension(wheelhouse)
    extension.commit({f"src/{name}.cpp": function(name) for name in "abcdefgh"})
    extension.script("python -c 'import base'")
    wheelhouse.write("build_scripts/base.sh", f"export TAG=py${{PYTHON_VERSION/./}}-none-any\n{WHEEL}\n")
    extension.add_component("base", builder="base", extra_env={"REPRODUCIBLE": "1"})
    extension.change(build_requires=["base"], shards=4, extra_env={"FLAG": "-DSHARDS"})
    extension.configure(build_matrix=[target(), target(python=second_python()[0])])
    shutil.copytree(wheelhouse.folder, tmp_path / "local")

    log = wheelhouse(*UP).stderr
    assert len(submitted(log)) == 6, log
    assert log.count("left to other shards: 6 files") == 8, log
    assert log.count(f"8 of 8 {HOST} files") == 2, log
    assert len(set(re.findall(r"has started on (n\d)", log))) > 1
    on_slurm = comparable(extension)

    local = Program(
        tmp_path / "local", wheelhouse.environment | {"WHEELHOUSE_CACHE_DIR": str(tmp_path / "cache")}
    )
    local("up")
    extension.store = local.folder / ".wheelhouse/store"
    assert len(on_slurm) == 4
    assert on_slurm == comparable(extension)


@pytest.mark.full
def test_dependencies_and_published_requirements_come_from_the_login_node(cluster, builds, tmp_path):
    index = tmp_path / "index"
    make_wheel(index, "only-here")
    builds.run.environment["PIP_FIND_LINKS"] = str(index)
    builds.add_component("base", portable=True)
    builds.run(*UP, "--component", "base")
    shutil.rmtree(builds.folder / ".wheelhouse/built")

    script = builds.folder / "build_scripts/plain.sh"
    builds.run.write(
        "build_scripts/needy.sh", script.read_text().replace("3.9\\n", "3.9\\nRequires-Dist: only-here\\n")
    )
    builds.run.write(
        "build_scripts/custom.sh", 'set -e\npython -c "import base"\nbash "$(dirname "$0")/needy.sh"\n'
    )
    builds.change(builder="custom", portable=True, build_requires=["base"], imports=["demo", "only_here"])
    log = builds.run(*UP).stderr
    assert "import check: submitted as job" in log
    assert builds.builds == 2
    assert builds.records()[-1]["import_check"]["modules"] == ["demo", "only_here"]


@pytest.mark.full
def test_a_failed_job_is_quoted_and_stops_only_what_needs_it(cluster, builds):
    builds.builder("echo 'x.cu(3): error: no such kernel'; exit 4", portable=True)
    builds.add_component("user", portable=True, build_requires=["demo"], shards=2)
    builds.add_component("other", portable=True)
    log = builds.run(*UP, status=1).stderr
    assert re.search(r"error: demo .*: job \d+ failed: .*status 4", log)
    assert log.count("error: no such kernel") == 1
    assert "as it requires demo" in log
    assert [record["component"] for record in builds.records()] == ["other"]
    assert cluster.jobs("pending,running") == []


@pytest.mark.full
def test_a_failure_while_no_client_ran_is_reported_once(cluster, builds, tmp_path):
    reached = gated(builds, tmp_path / "gate")
    with client(builds, until=reached) as first:
        first.send_signal(signal.SIGHUP)
        assert "the Slurm jobs go on" in first.finish(-signal.SIGHUP)
    cluster.cancel_all()
    log = builds.run(*UP, status=1).stderr
    assert ("was cancelled" in log, submitted(log)) == (True, [])
    (tmp_path / "gate").touch()
    assert len(submitted(builds.run(*UP).stderr)) == 1


@pytest.mark.full
def test_a_cancelled_job_fails_its_row(cluster, builds, tmp_path):
    with client(builds, until=gated(builds, tmp_path / "gate")) as process:
        job = running_job(cluster)
        cluster("scancel", job)
        log = process.finish(1)
    assert f"job {job} was cancelled" in log
    assert submitted(log) == [job]


@pytest.mark.full
def test_ctrl_c_cancels_its_own_jobs_and_no_others(cluster, builds, tmp_path):
    other = cluster("sbatch", "--parsable", "--output=/dev/null", "--mem=1G", "--wrap=sleep 600")
    reached = gated(builds, tmp_path / "gate")
    builds.add_component("user", portable=True, build_requires=["demo"], shards=2)
    with client(builds, until=reached) as process:
        wait_until(lambda: len(cluster.live_jobs()) == 5)
        process.send_signal(signal.SIGINT)
        assert "cancelled 3 Slurm jobs" in process.finish(-signal.SIGINT)
    wait_until(lambda: [job[0] for job in cluster.live_jobs()] == [other])
    (tmp_path / "gate").touch()
    builds.run(*UP)


@pytest.mark.full
def test_two_clients_at_once_submit_each_job_once(cluster, builds):
    builds.builder("sleep 5", portable=True)
    clients = [builds.run.start(*UP) for _ in range(2)]
    logs = [each.communicate(timeout=240)[1] for each in clients]
    assert [each.returncode for each in clients] == [0, 0], logs
    assert (len(submitted("".join(logs))), builds.builds, len(builds.records())) == (1, 1, 1)


@pytest.mark.full
def test_the_job_of_a_row_that_has_changed_is_replaced(cluster, builds, tmp_path):
    with client(builds, until=gated(builds, tmp_path / "gate")) as first:
        first.kill()
    old = running_job(cluster)
    builds.upstream.commit("second")
    builds.builder(":")
    assert f"as the row has changed since: {old}" in builds.run(*UP).stderr
    assert (builds.installed()["VALUE"], builds.builds) == ("second", 1)


@pytest.mark.full
def test_a_refused_submission_is_quoted(cluster, builds):
    # With CUDA, two cores come with more memory than a node has.
    builds.change(portable=True, max_jobs=2, requires_cuda=True)
    builds.add_component("other", portable=True)
    log = builds.run(*UP, status=1).stderr
    assert re.search(r"error: demo .*: Slurm refused its job:\n +sbatch: error: ", log)
    assert [record["component"] for record in builds.records()] == ["other"]
    builds.configure(slurm={"partition": "nowhere"})
    assert "invalid partition specified: nowhere" in builds.run(*UP, status=1).stderr


@pytest.mark.full
def test_a_job_that_can_never_start_gets_advice(cluster, builds):
    builds.change(portable=True)
    builds.configure(slurm={"partition": "brief"})
    with builds.run.start(*UP) as process:
        assert any(
            "cannot start (PartitionTimeLimit); lower build_timeout" in line for line in process.stderr
        )
        process.kill()


@pytest.mark.full
def test_a_build_that_meets_slurms_time_limit_goes_on_with_its_objects(cluster, wheelhouse, tmp_path):
    extension = stalling_extension(wheelhouse, tmp_path, "limit")
    extension.add_component("user", build_requires=["demo"])
    with client(extension, until=tmp_path / "stalled") as process:
        job = running_job(cluster)
        cluster("scontrol", "update", f"job={job}", "EndTime=now+2")
        log = process.finish(0)
    assert f"job {job} met its time limit; going on" in log
    assert f"1 of 2 {HOST} files" in log
    assert len(extension.records()) == 2


@pytest.mark.full
def test_a_time_limit_with_nothing_compiled_is_a_failure(cluster, builds, tmp_path):
    with client(builds, until=gated(builds, tmp_path / "gate")) as process:
        cluster("scontrol", "update", f"job={running_job(cluster)}", "EndTime=now+2")
        assert "met its time limit, and added nothing to the compiler cache" in process.finish(1)


@pytest.mark.full
def test_after_its_build_timeout_a_job_goes_on_with_no_client(cluster, wheelhouse, tmp_path):
    extension = stalling_extension(wheelhouse, tmp_path, "timeout")
    extension.change(build_timeout="15s")
    with client(extension, until=tmp_path / "stalled") as process:
        process.kill()
    wait_until(
        lambda: list(extension.folder.glob(".wheelhouse/built/*/build.json")) and not cluster.live_jobs()
    )
    assert hits(extension.log(), HOST) == (1, 2)
    assert submitted(wheelhouse(*UP).stderr) == []
    assert len(extension.records()) == 1


@pytest.mark.full
@pytest.mark.parametrize(("partition", "jobs"), [("cheap", 2), ("kept", 1)])
def test_a_preempted_build_goes_on_with_its_objects(cluster, wheelhouse, tmp_path, partition, jobs):
    extension = stalling_extension(wheelhouse, tmp_path, partition)
    extension.configure(slurm={"partition": partition})
    with client(extension, until=tmp_path / "stalled") as process:
        job = running_job(cluster)
        cluster("sbatch", "--wait", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wrap=true")
        if partition == "kept":
            # Slurm holds a requeued job back for two minutes.
            cluster("scontrol", "update", f"job={job}", "StartTime=now")
        log = process.finish(0)
    assert len(submitted(log)) == jobs, log
    assert hits(extension.log(), HOST) == (1, 2)


@pytest.mark.full
def test_paths_and_options_stay_text(cluster, wheelhouse, builds, tmp_path):
    comment = """a "b" 'c' \\ $(touch x) #d"""
    reached = gated(builds, tmp_path / "gate")
    builds.configure(slurm={"options": [f"--comment={comment}"]})
    wheelhouse.folder = builds.folder = builds.folder.rename(tmp_path / """a "b" 'c' %j $(d) #e""")
    with client(builds, until=reached) as process:
        assert cluster("squeue", "--noheader", "--format=%k") == comment
        (tmp_path / "gate").touch()
        assert "has started on n" in process.finish(0)


def interpose(builds, tmp_path, name, script):
    """Puts a script in front of one of Slurm's programs, which it finds as $real."""
    environment = builds.run.environment
    path = tmp_path / "front" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\nreal={shutil.which(name, path=environment['PATH'])}\n{script}\n")
    path.chmod(0o755)
    environment["PATH"] = f"{path.parent}:{environment['PATH']}"


@pytest.mark.full
def test_a_lost_answer_and_a_silent_controller_cost_no_job(cluster, builds, tmp_path):
    builds.builder("sleep 3", portable=True)
    interpose(
        builds, tmp_path, "sbatch", f'$real "$@" >"{tmp_path}/down"; echo "Socket timed out" >&2; exit 1'
    )
    interpose(builds, tmp_path, "squeue", f'rm "{tmp_path}/down" 2>/dev/null && exit 1; exec $real "$@"')
    log = builds.run(*UP).stderr
    assert ("trying again, as squeue failed" in log, "attached to job" in log, builds.builds) == (
        True,
        True,
        1,
    )


@pytest.mark.full
def test_accounting_tells_the_end_of_a_job_that_the_queue_has_forgotten(cluster, builds, tmp_path):
    builds.builder("exit 1", portable=True)
    interpose(builds, tmp_path, "squeue", 'exec $real "$@" --states=pending,running')
    interpose(builds, tmp_path, "sacct", "echo OUT_OF_MEMORY")
    assert "ran out of memory; lower max_jobs" in builds.run(*UP, status=1).stderr


@pytest.mark.full
def test_a_row_for_another_cpu_has_to_be_fetched_there(cluster, builds):
    builds.configure(build_matrix=[target(arch=OTHER_ARCH)], slurm={"partition": {OTHER_ARCH: "main"}})
    assert f"Run `wheelhouse fetch --arch {OTHER_ARCH}`" in builds.run(*UP, status=1).stderr
