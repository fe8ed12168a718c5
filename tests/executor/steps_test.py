"""The commands and tools behind single steps, as someone would repeat them on a laptop."""

import json
import subprocess

import pytest
from support.program import PROGRAM, ROOT
from support.repository import ARCH, OTHER_ARCH, target


def test_a_batch_holds_what_build_needs_and_build_holds_to_it(repository):
    repository.run("ci-plan", "--out", "plan.json")
    [row] = json.loads(repository.run("ci-batch", "plan.json", "1").stdout)
    assert "has no batch 2" in repository.run("ci-batch", "plan.json", "2", status=2).stderr
    assert "is not a file that" in repository.run("ci-batch", "versions.yaml", "1", status=1).stderr

    planned = ["--revision", row["revision"], "--fingerprint", row["fingerprint"]]
    repository.change(extra_env={"FLAG": "1"})
    assert "the plan was for" in repository.run("build", *planned, status=1).stderr
    assert "not a full commit id" in repository.run("build", "--revision", "main", status=1).stderr
    assert repository.builds == 0


def started(repository, *arguments, event="schedule", **inputs):
    payload = repository.run.write("event.json", json.dumps({"inputs": inputs}))
    variables = {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": str(payload), "GITHUB_RUN_ID": "7"}
    result = repository.run("ci-start", *arguments, env=variables | {"GITHUB_REF": "refs/heads/main"})
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_only_runs_that_would_do_the_same_work_wait_for_each_other(repository):
    repository.add_component("base")
    repository.change(build_requires=["base"])

    def groups(*arguments, **options):
        stages = started(repository, *arguments, "--stages", "2", **options)
        return [[job["group"] for job in stage] for stage in stages]

    whole = [["base all all all all publish"], ["demo all all all all publish"]]
    assert groups("update") == groups("update", "--component", "demo", event="push") == whole
    assert groups("update", "--component", "demo", cuda="13.0.2")[1] == ["demo all all 13.0.2 all publish"]
    assert groups("update", "--component", "demo", publish=False) == [["demo all all all all 7"]]
    assert groups("sweep") == [["base all all all all 7", "demo all all all all 7"]]
    assert groups("index") == []


@pytest.mark.parametrize(("count", "label"), [(300, "runner"), (60, "r" * 10_000)], ids=["many", "long"])
def test_rows_beyond_a_matrix_or_an_output_go_in_batches(repository, github, count, label):
    repository.config["components"]["demo"] |= {"runs_on": label}
    repository.configure(build_matrix=[target(python=f"3.{10 + number}") for number in range(count)])
    [jobs] = started(repository, "update")
    matrices = [repository.run("ci-rows", json.dumps(job)).stdout for job in jobs]
    assert len({job["group"] for job in jobs}) == 2
    assert all(len(json.loads(text)) <= 256 and len(text.encode("utf-16")) < 10**6 for text in matrices)
    pythons = [row["python"] for text in matrices for row in json.loads(text)]
    assert pythons == [entry["python"] for entry in repository.config["build_matrix"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ci-start", "tidy"], "update, sweep or index"),
        (["ci-start", "update", "--stages", "0"], "from 1 to 256"),
        (["ci-rows", "{}"], "not one of the jobs"),
        (["ci-build", "[", "attempt1"], "not one of the rows"),
    ],
)
def test_a_step_with_wrong_arguments_says_so(repository, arguments, message):
    assert message in repository.run(*arguments, status=2).stderr


def test_a_shard_fetches_no_history_unless_git_cannot_do_without(repository, tmp_path):
    repository.upstream.commit("second", tag="v2")
    script = f"echo $(git rev-list --count HEAD) $(git describe --tags) >{tmp_path}/seen\n"
    repository.run.write("build_scripts/plain.sh", script)
    repository.run("build", "--shard", "1/2")
    assert (tmp_path / "seen").read_text() == "1 v2\n"
    error = repository.run("build", "--shard", "1/2", env={"GIT_ALLOW_PROTOCOL": "https"}).stderr
    assert "its history is fetched too" in error
    assert (tmp_path / "seen").read_text() == "2 v2\n"


def test_a_folder_that_changed_since_the_plan_is_not_built(repository):
    repository.run.write("demo/module.py", "VALUE = 1\n")
    repository.change(url=None)
    repository.run("ci-plan", "--out", "plan.json")
    [row] = json.loads(repository.run("ci-batch", "plan.json", "1").stdout)
    repository.run.write("demo/module.py", "VALUE = 2\n")
    assert "its source is now" in repository.run("build", "--revision", row["revision"], status=1).stderr


def test_a_runner_with_another_cpu_is_refused_before_anything_is_built(repository):
    repository.configure(build_matrix=[target(arch=OTHER_ARCH)])
    repository.run("ci-plan", "--out", "plan.json")
    [row] = json.loads(repository.run("ci-batch", "plan.json", "1").stdout)
    assert (
        f"`uname -m` says {ARCH}"
        in repository.run("ci-prepare", json.dumps(row), "attempt1", status=1).stderr
    )


def test_a_hosted_runner_that_cannot_be_tidied_still_builds(repository):
    sudo = repository.run.write("bin/sudo", "#!/bin/sh\necho not allowed >&2\nexit 1\n")
    sudo.chmod(0o755)
    hosted = {"GITHUB_ACTIONS": "true", "RUNNER_ENVIRONMENT": "github-hosted", "PATH": str(sudo.parent)}
    assert "going on without" in repository.run("ci-runner", env=hosted).stderr
    assert "stay as they are" in repository.run("ci-runner", env=hosted | {"GITHUB_ACTIONS": ""}).stderr


def test_a_long_plan_is_cut_to_fit_a_comment_and_a_summary(wheelhouse, github):
    wheelhouse.write("plan.md", "| é | build |\n" * 100_000)
    summary = wheelhouse.folder / "summary.md"
    wheelhouse("ci-report", "plan.md", env={"GITHUB_STEP_SUMMARY": str(summary)})
    wheelhouse("ci-report", "plan.md", "--comment-on", f"{github.repository}#1")
    assert summary.stat().st_size < 2**20
    for text in (summary.read_text(), github.comments[0].body):
        assert "| é | build |\n\nThe rest does not fit" in text


def test_the_bundle_needs_nothing_of_the_machine_but_glibc(tmp_path):
    subprocess.run([ROOT / "tools/bundle.sh", PROGRAM, tmp_path / "bundle.tar"], check=True)
    subprocess.run(["tar", "--extract", "--file", "bundle.tar"], cwd=tmp_path, check=True)
    program = tmp_path / "wheelhouse/bin/wheelhouse"
    found = [line.split() for line in subprocess.check_output(["ldd", program], text=True).splitlines()]
    outside = {
        words[0].split(".")[0] for words in found if words[1] == "=>" and str(tmp_path) not in words[2]
    }
    assert "libc" in outside
    assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libresolv"}
    assert subprocess.check_output([program, "--version"], text=True).startswith("wheelhouse ")
