"""The generated workflows' own steps, from an event to `pip install`."""

import json

import pytest
from support.github.faults import dropped_after_serving
from support.installers import INSTALLERS
from support.repository import ARCH, OTHER_ARCH, target
from support.serving import serving


def only(runs, name, result="success"):
    assert list(runs) == [name]
    return ended(runs[name], result)


def ended(run, result="success"):
    assert run.result == result, run.log()
    return run


def installed(repository, actions, installer="uv", **options):
    with serving(repository.run, actions.pages) as url:
        return repository.installed(installer, index=f"{url}simple/", **options)["VALUE"]


def test_a_push_ends_in_pip_install_and_later_runs_build_only_what_changed(repository, actions, github):
    first = only(actions.push(), "build-demo.yml")
    assert [job.path[-1] for job in first.jobs if "write" in job.permissions.values()] == [
        "Publish",
        "Deploy",
    ]
    [build] = first.named("Build")
    assert not any("GITHUB_TOKEN" in environment for _, environment in build.environments)
    assert "/usr/share/dotnet" in actions.sudo_log.read_text()
    assert [installed(repository, actions, installer) for installer in INSTALLERS] == ["first", "first"]
    repository.run("verify", "--store", github.store, "--index", actions.pages, "--complete")

    repository.run.write("README.md", "Wheels.")
    assert actions.push() == {}
    repository.change(max_jobs=2)
    idle = only(actions.push(), "build-demo.yml")
    assert (len(idle.named("Build")), len(idle.named("Deploy"))) == (0, 1)

    repository.upstream.commit("second")
    daily = ended(actions.schedule("daily.yml"))
    assert installed(repository, actions) == "second"
    # Both wait for the other, and neither cancels it.
    assert daily.concurrency["demo"] == first.concurrency["demo"]
    assert daily.concurrency["demo"]["cancel-in-progress"] is False

    repository.upstream.git("reset", "--hard", "HEAD~")
    only(actions.push_tag("v1"), "release.yml")
    assert installed(repository, actions) == "first"
    assert repository.builds == 2


def test_the_planned_commit_is_built_though_its_branch_moves(repository, actions):
    actions.before_job = lambda job: job.path[-1] == "Build" and repository.upstream.commit("later")
    only(actions.push(), "build-demo.yml")
    assert installed(repository, actions) == "first"


def test_rows_that_fail_hold_up_no_other_nor_the_index(repository, actions):
    repository.run.write("build_scripts/broken.sh", "echo no luck; exit 3\n")
    repository.add_component("broken", builder="broken", arches=[ARCH])
    repository.add_component("lost", ref="no-such-branch")
    repository.configure(build_matrix=[target(arch=OTHER_ARCH), target()])
    repository.run("workflows")
    actions.commit()

    run = ended(actions.schedule("daily.yml"), "failure")
    assert installed(repository, actions) == "first"
    assert f"`uname -m` says {ARCH} on this runner" in run.log()
    assert "no-such-branch" in run.log()
    [log] = [artifact for name, artifact in run.artifacts.items() if name.startswith("log@broken")]
    assert b"no luck" in b"".join(log.files.values())


def test_the_sweep_and_trials_build_everything_and_publish_nothing(repository, actions, github):
    only(actions.push(), "build-demo.yml")
    published, requests = github.files(), len(github.log)
    actions.git("branch", "trial")
    runs = [
        actions.schedule("build-all.yml"),
        actions.dispatch("build-demo.yml", publish=False, arch=ARCH, cuda="13.0.2", torch="2.11.0"),
        actions.dispatch("build-demo.yml", branch="trial"),
    ]
    for run in runs:
        assert not any("write" in job.permissions.values() for job in ended(run).jobs)
        assert any(name.startswith("wheels@demo@") for name in run.artifacts)
    assert repository.builds == 4
    assert (github.files(), len(github.log)) == (published, requests)
    assert actions.dispatch("daily.yml", branch="trial").jobs == []


def test_a_run_that_waited_plans_the_branch_as_it_is_now(repository, actions):
    repository.upstream.git("tag", "old")
    repository.upstream.commit("second")
    repository.change(ref="old")

    def push_again(job):
        if job.path[-1] == "Plan":
            repository.change(ref="main")
            actions.commit()

    actions.before_job = push_again
    only(actions.push(), "build-demo.yml")
    assert installed(repository, actions) == "second"


def test_a_program_that_a_builder_swapped_never_gets_the_token(actions, github):
    def swap(job):
        if job.path[-1] == "Publish":
            job.run.artifacts["wheelhouse-X64"].id = "another"

    actions.before_job = swap
    [publish] = only(actions.push(), "build-demo.yml", "failure").named("Publish")
    assert "there is no artifact" in publish.log
    assert github.files() == {}


def test_a_self_hosted_runner_gets_the_proxy_and_the_setup_and_keeps_its_disk(repository, actions):
    if ARCH != "x86_64":
        pytest.skip("self-hosted runners build only x86_64 rows")
    repository.run.write("setup.sh", 'echo "set up for $CUDA"\n')
    repository.config["github"] |= {"proxy_secret": "OUR_PROXY", "runner_setup": "setup.sh"}
    repository.change(runs_on=["self-hosted", "Linux"], job_timeout_minutes=900)
    repository.run("workflows")
    actions.secrets["OUR_PROXY"] = "the proxy"

    [build] = only(actions.push(), "build-demo.yml").named("Build")
    assert (build.labels, build.timeout_minutes) == (["self-hosted", "Linux"], 900)
    assert "set up for 13.0.2" in build.log
    proxied = [step.get("uses", "") for step, env in build.environments if "the proxy" in env.values()]
    assert {name.partition("@")[0] for name in proxied} == {
        "actions/cache/restore",
        "actions/download-artifact",
        "actions/upload-artifact",
    }
    assert not actions.sudo_log.exists()


@pytest.mark.parametrize(("rows", "label"), [(300, "runner"), (60, "r" * 10_000)], ids=["many", "long"])
def test_rows_beyond_a_matrix_or_an_output_go_in_batches(repository, actions, rows, label):
    repository.config["components"]["demo"] |= {"runs_on": label}
    repository.configure(build_matrix=[target(python=f"3.{10 + number}") for number in range(rows)])
    repository.run("workflows")
    actions.before_job = lambda job: "pass over" if job.path[-1] == "Build" else None

    run = only(actions.push(), "build-demo.yml")
    assert len(run.named("List the rows")) == 2
    built = [json.loads(job.contexts["inputs"]["row"])["python"] for job in run.named("Build")]
    assert built == [entry["python"] for entry in repository.config["build_matrix"]]


def lose_the_replies_to_posts(github, request, serve):
    return dropped_after_serving(github, request, serve) if request.method == "POST" else serve()


def test_a_pull_request_gets_a_summary_and_one_comment(repository, actions, github):
    for _ in range(120):
        github.add_comment(7, "<!-- wheelhouse-build-plan --> quoted", login="someone")
    github.intercept = lose_the_replies_to_posts
    [plan] = only(actions.pull_request(7), "pull-request.yml").named("Plan")
    assert "demo" in plan.summary
    assert plan.summary in github.comments[-1].body

    repository.add_component("extra")
    stale = only(actions.pull_request(7), "pull-request.yml", "failure")
    assert "build-extra.yml is missing" in stale.named("Check")[0].log
    assert len(github.comments) == 121
    assert "extra" in github.comments[-1].body

    repository.run("workflows")
    [plan] = only(actions.pull_request(8, from_fork=True), "pull-request.yml").named("Plan")
    assert "extra" in plan.summary
    assert (len(github.comments), repository.builds) == (121, 0)


def test_the_program_may_come_from_repository_variables(repository, actions):
    url = repository.config.pop("github")["program"]["url"]
    repository.configure()
    assert "WHEELHOUSE_URL" in repository.run("workflows").stderr
    actions.commit()
    assert "set github.program.url" in ended(actions.dispatch("publish-index.yml"), "failure").log()

    actions.variables["WHEELHOUSE_URL"] = url
    ended(actions.dispatch("publish-index.yml"))
    assert (actions.pages / "index.html").exists()


def test_a_versions_file_below_the_top_of_the_repository(repository, actions):
    inner = repository.folder / "wheels"
    inner.mkdir()
    (repository.folder / "build_scripts").rename(inner / "build_scripts")
    (repository.folder / "versions.yaml").rename(inner / "versions.yaml")
    repository.run("workflows", cwd=inner)
    only(actions.push(), "build-demo.yml")
    assert installed(repository, actions) == "first"


def test_a_required_component_is_published_first_and_built_once(repository, actions):
    required = repository.add_component("zlib_like")
    script = (repository.folder / "build_scripts/plain.sh").read_text()
    repository.run.write("build_scripts/linked.sh", f"python -c 'import zlib_like' || exit\n{script}")
    repository.change(builder="linked", build_requires=["zlib_like"])
    repository.run("workflows")
    for run in actions.push().values():
        assert run.result == "success", run.log()
    required.commit("second")
    daily = actions.schedule("daily.yml")
    assert daily.result == "success", daily.log()
    assert repository.counter.read_text().split() == ["zlib_like", "demo"] * 2
