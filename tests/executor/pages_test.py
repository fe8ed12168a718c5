"""`ci-deploy`, against the stand-in's Pages."""

import pytest

COMMIT = "c" * 40


@pytest.fixture
def deploy(wheelhouse, github):
    github.commits.add(COMMIT)
    github.artifacts = {1: b"first site", 2: b"second site"}
    wheelhouse.environment |= github.identity_environment | {"GITHUB_SHA": COMMIT}
    return lambda artifact, **options: wheelhouse("ci-deploy", artifact, **options)


def test_each_deployment_of_one_commit_is_served(deploy, github):
    for artifact, site in github.artifacts.items():
        assert deploy(artifact).stdout.strip().endswith("/pages/")
        assert github.site == site
    assert list(github.branches) == ["wheelhouse-pages"]


def test_a_protected_branch_leaves_the_runs_own_commit_and_a_warning(deploy, github):
    github.protects_branches = True
    assert "which no rule may protect" in deploy(1).stderr
    assert (github.site, list(github.deployments)) == (b"first site", [COMMIT])


def test_a_refused_commit_leaves_the_runs_own_and_an_earlier_deployment_is_waited_for(deploy, github):
    github.deploys_any_commit, github.busy_requests = False, 2
    errors = deploy(1).stderr
    assert "Deploying as this run's commit" in errors
    assert errors.count("waiting for an earlier deployment") == 2
    assert (github.site, list(github.deployments)) == (b"first site", [COMMIT])


def test_what_goes_wrong_is_named(deploy, github):
    assert "id-token: write" in deploy(1, status=1, env={"ACTIONS_ID_TOKEN_REQUEST_URL": ""}).stderr
    assert "is a number" in deploy("site", status=2).stderr
    github.deployment_statuses = ("deployment_in_progress", "deployment_content_failed")
    assert "deployment_content_failed" in deploy(1, status=1).stderr
    github.deployment_statuses = ("deployment_in_progress",)
    assert "after 10 minutes" in deploy(1, status=1).stderr
    assert list(github.deployments.values())[-1] == ["deployment_cancelled"]
    github.has_pages = False
    assert "set Source to GitHub Actions" in deploy(1, status=1).stderr
    assert github.site is None
