"""The generated workflows under act, from an event to `pip install`."""

import subprocess

import pytest
from support.actions import Actions
from support.github.faults import dropped_after_serving
from support.program import PYTHON, ROOT
from support.repository import ARCH, target
from support.s3 import KEY_ID, SECRET
from support.serving import serving

IDENTITY = "-c user.name=tests -c user.email=tests@example.invalid"


def only(runs, name, result="success"):
    assert list(runs) == [name]
    return ended(runs[name], result)


def ended(run, result="success"):
    assert run.result == result, run.log()
    return run


def installed(repository, actions, **options):
    with serving(repository.run, actions.pages) as url:
        return repository.installed(index=f"{url}simple/", **options)["VALUE"]


def test_a_moved_branch_and_a_tag_reach_the_index_though_the_commit_is_the_same(repository, actions, github):
    only(actions.push(), "build-demo.yml")
    assert "/usr/share/dotnet" in actions.sudo_log.read_text()
    repository.run("verify", "--store", github.store, "--index", actions.pages, "--complete")

    repository.upstream.commit("second")
    ended(actions.schedule("daily.yml"))
    assert installed(repository, actions) == "second"

    repository.upstream.git("reset", "--hard", "HEAD~")
    assert actions.push_tag("verl-platforms-v0.1.0") == {}
    only(actions.push_tag("v1"), "release.yml")
    assert installed(repository, actions) == "first"
    assert repository.builds == 2

    repository.run.write("README.md", "Wheels.")
    assert actions.push() == {}


def test_a_row_that_fails_leaves_the_others_published(repository, actions):
    version = actions.add_second_python()
    script = (repository.folder / "build_scripts/plain.sh").read_text()
    failure = f'if [ "$PYTHON_VERSION" = {version} ]; then echo no luck; exit 3; fi\n'
    repository.run.write("build_scripts/plain.sh", failure + script)
    repository.configure(build_matrix=[target(python=version), target()])
    repository.run("workflows")

    run = only(actions.push(), "build-demo.yml", "failure")
    assert sorted(bool(job.failed_steps) for job in run.named("attempt1")) == [False, True]
    assert installed(repository, actions) == "first"
    [log] = run.artifacts(f"log@*py{version}*/*.log")
    assert "no luck" in log.read_text()


@pytest.mark.full
def test_a_component_that_cannot_be_planned_leaves_the_others_published(repository, actions, github):
    repository.add_component("lost", ref="no-such-branch")
    repository.run("workflows")
    actions.commit()
    assert "no-such-branch" in ended(actions.schedule("daily.yml"), "failure").log()
    assert any(name.endswith(".whl") for name in github.files())


@pytest.mark.full
def test_the_planned_commit_is_built_though_its_branch_moves(repository, actions, runner_setup):
    runner_setup(
        f"cd {repository.upstream.folder}; echo 'VALUE = 2' >module.py; git {IDENTITY} commit -am Later"
    )
    only(actions.push(), "build-demo.yml")
    assert repository.upstream.git("log", "-1", "--format=%s") == "Later"
    assert installed(repository, actions) == "first"


@pytest.mark.full
def test_a_run_that_waited_plans_the_branch_as_it_is_now(repository, actions):
    repository.upstream.git("tag", "old")
    repository.upstream.commit("second")
    for ref in ("old", "main"):
        repository.change(ref=ref)
        actions.commit()
    ended(actions.schedule("daily.yml", commit="HEAD~"))
    assert installed(repository, actions) == "second"


@pytest.mark.full
def test_the_sweep_and_trials_build_everything_and_publish_nothing(repository, actions, github):
    only(actions.push(), "build-demo.yml")
    requests = len(github.log)
    actions.git("branch", "trial")
    runs = [
        actions.schedule("build-all.yml"),
        actions.dispatch("build-demo.yml", publish="false", arch=ARCH, cuda="13.0.2", torch="2.11.0"),
        actions.dispatch("build-demo.yml", branch="trial"),
    ]
    for run in runs:
        assert ended(run).named("publish", "index") == []
        assert run.artifacts("wheels@demo@*/*/*.whl")
    assert (repository.builds, len(github.log)) == (4, requests)
    assert actions.dispatch("daily.yml", branch="trial").named("start") == []


def test_a_builder_has_no_token_and_a_program_that_it_swaps_gets_none(
    repository, actions, github, runner_setup, tmp_path
):
    # With a sibling, the step has a token.
    repository.add_component("sibling")
    with (repository.folder / "build_scripts/plain.sh").open("a") as script:
        script.write(f"env >{tmp_path}/seen\n")
    runner_setup('echo "for $CUDA"; ln -sfn "$PWD" "$SERVICE_FOLDER/runs/$GITHUB_RUN_ID/wheelhouse-X64"')
    repository.run("workflows")
    actions.commit()
    run = ended(actions.dispatch("build-demo.yml"), "failure")
    assert "for 13.0.2" in run.named("attempt1")[0].log
    assert github.token not in (tmp_path / "seen").read_text()
    assert "there is no artifact" in run.named("publish")[0].log
    assert github.files() == {}


@pytest.mark.full
def test_a_self_hosted_runner_keeps_its_disk(repository, actions):
    if ARCH != "x86_64":
        pytest.skip("self-hosted runners build only x86_64 rows")
    repository.change(runs_on=["self-hosted", "Linux"], job_timeout_minutes=900)
    actions.machine["RUNNER_ENVIRONMENT"] = "self-hosted"
    only(actions.push(), "build-demo.yml")
    assert (repository.builds, actions.sudo_log.exists()) == (1, False)


def lose_the_replies_to_posts(github, request, serve):
    return dropped_after_serving(github, request, serve) if request.method == "POST" else serve()


def test_a_pull_request_gets_a_summary_and_one_comment_and_publishes_nothing(repository, actions, github):
    for _ in range(120):
        github.add_comment(7, "<!-- wheelhouse-build-plan --> quoted", login="someone")
    github.intercept = lose_the_replies_to_posts
    [plan] = only(actions.pull_request(7), "pull-request.yml").named("plan")
    assert "demo" in plan.summary
    assert plan.summary in github.comments[-1].body

    repository.add_component("extra")
    assert "build-extra.yml is missing" in only(actions.pull_request(7), "pull-request.yml", "failure").log()
    assert len(github.comments) == 121
    assert "extra" in github.comments[-1].body

    repository.run("workflows")
    [plan] = only(actions.pull_request(8, from_fork=True), "pull-request.yml").named("plan")
    assert "extra" in plan.summary
    assert (len(github.comments), repository.builds, github.releases, github.site) == (121, 0, [], None)


def test_a_release_of_the_program_with_other_bytes_is_never_run(repository, actions, github, program_release):
    repository.configure(github={"program": {"url": program_release}})
    repository.run("workflows", "--pin", "v1")
    actions.commit()
    github.release("v1").assets[0].content += b"\0"
    run = ended(actions.dispatch("publish-index.yml"), "failure")
    assert "did NOT match" in run.log()
    assert run.artifacts("*") == []


@pytest.mark.full
def test_the_program_may_come_from_repository_variables(repository, actions):
    url = repository.config.pop("github")["program"]["url"]
    repository.configure()
    assert "WHEELHOUSE_URL" in repository.run("workflows").stderr
    actions.commit()
    assert "set github.program.url" in ended(actions.dispatch("publish-index.yml"), "failure").log()

    actions.variables["WHEELHOUSE_URL"] = url
    ended(actions.dispatch("publish-index.yml"))
    assert (actions.pages / "index.html").exists()


@pytest.mark.full
def test_a_versions_file_below_the_top_of_the_repository(repository, actions):
    inner = repository.folder / "wheels"
    inner.mkdir()
    (repository.folder / "build_scripts").rename(inner / "build_scripts")
    (repository.folder / "versions.yaml").rename(inner / "versions.yaml")
    repository.run("workflows", cwd=inner)
    only(actions.push(), "build-demo.yml")
    assert installed(repository, actions) == "first"


@pytest.mark.full
def test_a_required_component_is_published_first_and_built_once(repository, actions):
    required = repository.add_component("zlib_like")
    script = (repository.folder / "build_scripts/plain.sh").read_text()
    repository.run.write("build_scripts/linked.sh", f"python -c 'import zlib_like' || exit\n{script}")
    repository.change(builder="linked", build_requires=["zlib_like"])
    repository.run("workflows")
    for run in actions.push().values():
        ended(run)
    required.commit("second")
    ended(actions.schedule("daily.yml"))
    assert repository.counter.read_text().split() == ["zlib_like", "demo"] * 2


def test_a_push_publishes_to_a_bucket_and_no_row_gets_the_keys_that_write(
    repository, actions, github, bucket
):
    repository.config["github"] |= {"store": f"{bucket.url}/store", "site": f"{bucket.url}/site"}
    repository.configure()
    repository.run("workflows")
    assert "secrets.AWS_SECRET" not in (repository.folder / ".github/workflows/_row.yml").read_text()
    # The plan has no keys for reading, and so reads as anyone.
    bucket.make_public()
    actions.servers.append(bucket.gate)
    actions.variables["AWS_ENDPOINT_URL"] = bucket.endpoint
    actions.secrets = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    only(actions.push(), "build-demo.yml")
    assert repository.installed(index=f"{bucket.address}/site/simple/")["VALUE"] == "first"
    assert github.log == []


def test_the_workflows_of_release_318903a_still_work(wheelhouse, github, program_source):
    if (ARCH, PYTHON) != ("x86_64", "3.11"):
        pytest.skip("that repository's row is for x86_64 and Python 3.11")
    archive = ROOT / "tests/compatibility/repositories/318903a.tar.gz"
    subprocess.run(["tar", "-xf", archive, "--exclude", ".wheelhouse"], cwd=wheelhouse.folder, check=True)
    actions = Actions(wheelhouse, github)
    actions.make_image("--component", "own")
    # Unlike GitHub, act evaluates the matrix of a job that is skipped.
    batch = wheelhouse.folder / ".github/workflows/_batch.yml"
    batch.write_text(batch.read_text().replace("outputs.followers)", "outputs.followers || '[]')"))
    actions.variables["WHEELHOUSE_URL"] = program_source.folder.as_uri()
    actions.commit()
    run = ended(actions.dispatch("build-own.yml", publish="true"))
    assert "newer ones exist" in run.named("check")[0].log
    assert (actions.pages / "simple/own/index.html").exists()
