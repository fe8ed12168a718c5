"""What act does not enforce, read from the generated files: tokens, secrets, conditions and retention."""

import json

import pytest
from support.actions.workflows import load_workflows, steps_of
from support.repository import target

NEEDED = {
    "ci-publish": {"contents"},
    "ci-deploy": {"contents", "pages", "id-token"},
    "ci-review": {"pull-requests"},
}


@pytest.fixture
def workflows(repository):
    repository.add_component("base")
    repository.change(build_requires=["base"])
    repository.configure(build_matrix=[target(arch="x86_64"), target(arch="aarch64")])
    repository.run("workflows")
    return load_workflows(repository.folder)


def jobs_of(workflow):
    """Each job, with the scopes that its token may write."""
    for job in workflow["jobs"].values():
        permissions = job.get("permissions") or workflow["permissions"]
        yield job, {scope for scope, level in permissions.items() if level == "write"}


def test_a_job_may_write_just_what_its_commands_need_and_no_builder_anything(workflows):
    builders = 0
    for workflow in workflows.values():
        for job, writes in jobs_of(workflow):
            if "uses" in job:
                # GitHub starts no run in which a called job asks for more than its caller has.
                called = workflows[job["uses"].rpartition("/")[2]]
                assert writes == set().union(*(theirs for _, theirs in jobs_of(called)))
                continue
            commands = " ".join(step.get("run", "") for step in job["steps"])
            assert writes == set().union(*(scopes for name, scopes in NEEDED.items() if name in commands))
            if "ci-build" in commands:
                builders += 1
                assert writes == set()
    assert builders == 5


def test_the_proxy_goes_to_the_actions_that_move_files_and_to_no_command(workflows):
    for step in steps_of({"row": workflows["_row.yml"]}):
        moves_files = any(word in step.get("uses", "") for word in ("artifact", "cache"))
        assert ("secrets.proxy" in json.dumps(step)) == moves_files


def test_no_job_is_skipped_because_an_earlier_one_failed(workflows):
    jobs = [job for workflow in workflows.values() for job in workflow["jobs"].values() if "needs" in job]
    assert len(jobs) == 10
    assert all(job["if"].startswith("${{ !cancelled()") for job in jobs)


def test_every_artifact_is_kept_as_long(workflows):
    uploads = [step for step in steps_of(workflows) if "/upload-" in step.get("uses", "")]
    assert {step["with"]["retention-days"] for step in uploads} == {14}
