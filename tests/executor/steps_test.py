"""The commands and tools behind single steps, as someone would repeat them on a laptop."""

import json
import subprocess

from support.program import PROGRAM, ROOT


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


def test_a_folder_that_changed_since_the_plan_is_not_built(repository):
    repository.run.write("demo/module.py", "VALUE = 1\n")
    repository.change(url=None)
    repository.run("ci-plan", "--out", "plan.json")
    [row] = json.loads(repository.run("ci-batch", "plan.json", "1").stdout)
    repository.run.write("demo/module.py", "VALUE = 2\n")
    assert "its source is now" in repository.run("build", "--revision", row["revision"], status=1).stderr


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
