"""From versions.yaml to an install, and through the changes that a repository sees in its life."""

import subprocess
import urllib.request

import pytest
from support.fake_torch import make_fake_torch
from support.installers import INSTALLERS, isolated_environment
from support.program import PYTHON, TOOLS
from support.repository import snapshot, target, wheel_member
from support.serving import serving
from support.stores import all_stores, all_stores_if_full


@all_stores
def test_a_second_up_builds_nothing_and_changes_no_byte(repository):
    assert [(row["action"], row["reason"]) for row in repository.plan()] == [("build", "not published yet")]
    repository.run("up")
    store, site = snapshot(repository.store), snapshot(repository.site)

    assert repository.plan()[0]["action"] == "skip"
    repository.run("up")
    assert repository.builds == 1
    assert (snapshot(repository.store), snapshot(repository.site)) == (store, site)


@all_stores_if_full
def test_a_moved_branch_is_rebuilt_and_an_earlier_lock_file_still_syncs(repository, tmp_path):
    repository.run("up")
    first = repository.records()[0]["commit"]
    with serving(repository.run) as url:
        project = tmp_path / "project"
        project.mkdir()
        (project / "pyproject.toml").write_text(
            f'[project]\nname = "user"\nversion = "0"\nrequires-python = ">={PYTHON}"\n'
            'dependencies = ["demo"]\n'
            f'[[tool.uv.index]]\nurl = "{url}simple/"\ndefault = true\n'
        )

        def uv(*arguments):
            return subprocess.check_output(
                [TOOLS / "uv", *arguments], cwd=project, env=isolated_environment()
            )

        uv("lock")
        locked_url = (project / "uv.lock").read_text().split('{ url = "')[1].split('"')[0]
        locked_bytes = urllib.request.urlopen(locked_url).read()

        second = repository.upstream.commit("second")
        assert repository.plan()[0]["reason"] == f"commit {first[:12]} -> {second[:12]}"
        repository.run("up")

        assert urllib.request.urlopen(locked_url).read() == locked_bytes
        assert uv("run", "--frozen", "python", "-c", "import demo; print(demo.VALUE)") == b"first\n"
        for installer in INSTALLERS:
            assert repository.installed(installer, index=f"{url}simple/")["VALUE"] == "second"

    original, retagged = sorted(repository.store.glob("*/*.whl"), reverse=True)
    assert (original.name, retagged.name) == ("demo-1.0-py3-none-any.whl", "demo-1.0-1-py3-none-any.whl")
    assert wheel_member(retagged, "/WHEEL").endswith("Tag: py3-none-any\nBuild: 1\n")


@all_stores_if_full
def test_going_back_to_an_earlier_commit_needs_no_build(repository):
    first = repository.upstream.git("rev-parse", "HEAD")
    repository.run("up")
    stamp = repository.installed()["STAMP"]
    repository.upstream.commit("second")
    repository.run("up")
    published = snapshot(repository.store)

    repository.upstream.git("reset", "--hard", first)
    assert [(row["action"], row["publish_again"]) for row in repository.plan()] == [("skip", True)]
    repository.run("up")

    assert repository.builds == 2
    assert [repository.installed(installer)["STAMP"] for installer in INSTALLERS] == [stamp, stamp]
    assert published.items() < snapshot(repository.store).items()
    assert any(name.endswith("/demo-1.0-2-py3-none-any.whl") for name in repository.wheels())
    assert repository.plan()[0]["publish_again"] is False


@pytest.mark.parametrize("command", ["up", "publish"])
@all_stores_if_full
def test_going_back_to_a_lower_version_yanks_the_higher_until_it_returns(repository, command):
    repository.upstream.commit("old", "1.0", tag="v1")
    repository.upstream.commit("new", "2.0", tag="v2")
    for ref in ["v1", "v2"]:
        repository.change(ref=ref)
        repository.run("up")

    for ref, value in [("v1", "old"), ("v2", "new")]:
        repository.change(ref=ref)
        repository.run(command)
        repository.run("index", "--out", repository.site)
        assert [repository.installed(installer)["VALUE"] for installer in INSTALLERS] == [value, value]
        page = (repository.site / "simple/demo/index.html").read_text()
        assert page.count("data-yanked") == (ref == "v1")
        assert repository.installed("pip", requirement="demo==2.0")["VALUE"] == "new"
    assert (repository.builds, len(repository.wheels())) == (2, 2)


@all_stores
def test_a_name_is_free_over_all_of_a_components_releases(repository):
    repository.run("up")
    repository.change(ref=repository.upstream.commit("pinned"))
    repository.run("up")

    assert len({name.split("/")[0] for name in repository.wheels()}) == 2
    assert len({name.split("/")[1] for name in repository.wheels()}) == 2
    assert repository.installed()["VALUE"] == "pinned"


@all_stores
def test_an_identical_wheel_is_not_stored_again(repository):
    repository.change(extra_env={"REPRODUCIBLE": "1"})
    repository.run("up")
    repository.upstream.commit("first")
    repository.run("up")

    assert (repository.builds, len(repository.records()), len(repository.wheels())) == (2, 2, 1)
    assert (repository.site / "simple/demo/index.html").read_text().count("<a ") == 1


def test_each_torch_has_its_own_tree_and_its_own_wheel(repository, tmp_path):
    for version in ["2.11.0", "2.12.0"]:
        make_fake_torch(tmp_path / "torch", version)
    repository.configure(torch_index=(tmp_path / "torch").as_uri())
    repository.change(requires_torch=True)
    repository.run("up")

    repository.configure(build_matrix=[target(), target(torch="2.12.0")])
    assert repository.plan()[1]["reason"] == "torch 2.11.0 -> 2.12.0"
    repository.run("up")

    repository.configure(build_matrix=[target(torch="2.12.0")])
    repository.run("up", "--out", tmp_path / "later")
    assert repository.builds == 2
    for tree, torch in [
        (repository.site / "simple", "2.11.0"),
        (repository.site / "cu130/torch2.11/simple", "2.11.0"),
        (repository.site / "cu130/torch2.12/simple", "2.12.0"),
        (tmp_path / "later/simple", "2.12.0"),
        (tmp_path / "later/cu130/torch2.11/simple", "2.11.0"),
    ]:
        assert repository.installed(index=tree.as_uri())["TORCH"] == f"{torch}+cu130"
        assert (tree / "demo/index.html").read_text().count("<a ") == 1


@all_stores
def test_a_component_that_needs_no_torch_is_built_once_and_listed_under_each(repository):
    repository.configure(build_matrix=[target(), target(torch="2.12.0")])
    assert [row["action"] for row in repository.plan()] == ["build", "skip"]
    repository.run("up")
    repository.configure(build_matrix=[target(torch="2.13.0")])
    assert "default stack changes from cu130/torch2.11 to cu130/torch2.13" in repository.run("plan").stderr
    repository.run("up", "--out", repository.folder / "fresh")

    assert repository.builds == 1
    for torch in ["2.11", "2.12", "2.13"]:
        index = (repository.folder / f"fresh/cu130/torch{torch}/simple").as_uri()
        assert repository.installed(index=index)["VALUE"] == "first"


def test_plan_names_each_input_that_changed(repository):
    repository.run.write("build_scripts/shared.sh", "true\n")
    script = repository.folder / "build_scripts/plain.sh"
    script.write_text('source "$(dirname "$0")/shared.sh"\n' + script.read_text())
    repository.run("up")

    repository.change(max_jobs=8, shards=2, runs_on="ubuntu-22.04", build_timeout="1h")
    assert repository.plan()[0]["action"] == "skip"

    repository.run.write("build_scripts/shared.sh", "false\n")
    repository.run.write("fix.patch", "")
    repository.change(extra_env={"MODE": "fast"}, patches=["fix.patch"], torch_cuda_arch_list="9.0a")
    repository.change(verify_wheel_archs=False)
    assert repository.plan()[0]["reason"].split("; ") == [
        "GPU list none -> 9.0a",
        "extra_env MODE none -> fast",
        "patch fix.patch added",
        "script build_scripts/shared.sh changed",
    ]


@all_stores
def test_plan_stops_at_a_store_of_the_other_tag_scheme(repository):
    repository.run("up")
    repository.configure(release_tags="stack")
    assert "Set `release_tags: python`" in repository.run("plan", status=1).stderr


def test_a_store_is_indexed_the_same_without_versions_yaml(repository, tmp_path):
    repository.run("up")
    repository.run("index", "--store", repository.store, "--out", tmp_path / "copy", cwd=tmp_path)
    assert snapshot(tmp_path / "copy") == snapshot(repository.site)
