"""The tests' runner keeps the rules of GitHub that no generated workflow is meant to break."""

import json

import pytest
from support.actions import Actions


@pytest.fixture
def run_jobs(wheelhouse, github):
    actions = Actions(wheelhouse, github)

    def run(**jobs):
        jobs = {name: {"runs-on": "ubuntu-24.04"} | job for name, job in jobs.items()}
        wheelhouse.write(
            ".github/workflows/w.yml", f"on: {{push: }}\npermissions: {{}}\njobs: {json.dumps(jobs)}\n"
        )
        return actions.push()["w.yml"]

    return run


def test_a_skipped_job_skips_all_downstream_that_do_not_ask_about_the_status(run_jobs):
    run = run_jobs(
        a={"if": "'A' != 'a' && fromJSON('')", "steps": []},
        b={"needs": "a", "if": "!cancelled() && needs.a.outputs.none == ''", "steps": []},
        c={"needs": "b", "steps": []},
    )
    assert [job.name for job in run.jobs] == ["b"]


@pytest.mark.parametrize("size", [0, 257])
def test_a_matrix_has_limits(run_jobs, size):
    with pytest.raises(AssertionError, match="GitHub refuses a matrix"):
        run_jobs(a={"strategy": {"matrix": {"n": list(range(size))}}, "steps": []})


def test_a_cache_entry_never_changes_and_the_newest_match_is_restored(run_jobs):
    def saving(key, text):
        save = {"uses": "actions/cache/save@v5", "with": {"path": "c", "key": key}}
        return {"steps": [{"run": f"mkdir c; echo {text} >c/file"}, save]}

    restore = {"uses": "actions/cache/restore@v5", "with": {"path": "c", "key": "k-3", "restore-keys": "k-"}}
    run_jobs(a=saving("k-1", "one"), b=saving("k-2", "two"), c=saving("k-2", "three"))
    assert run_jobs(a={"steps": [restore, {"run": "grep two c/file"}]}).result == "success"
