"""What must not get into a store, and what a damaged store must not be taken for."""

import json
import shutil

import pytest
from support.repository import ARCH, OTHER_ARCH, target
from support.stores import all_stores
from support.wheels import make_wheel


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"PACKAGES": "demo stray"}, "stray is not in wheel_packages (demo)"),
        ({"PACKAGES": "stray"}, "the builder made no wheel of demo"),
        ({"PACKAGES": "de__mo"}, "two underscores in a row"),
        ({"TAG": "cp39-cp39-any"}, "would not install a wheel tagged cp39-cp39"),
        ({"TAG": f"py3-none-linux_{OTHER_ARCH}"}, f"not for Linux on {ARCH}"),
    ],
)
def test_the_wheels_must_be_those_of_the_row(repository, environment, cause):
    repository.change(extra_env=environment)
    assert cause in repository.run("up", status=1).stderr
    assert repository.wheels() == []


def test_a_file_name_must_agree_with_metadata(repository):
    with (repository.folder / "build_scripts/plain.sh").open("a") as script:
        script.write("mv dist/demo-1.0-py3-none-any.whl dist/demo-1.0+cu130-py3-none-any.whl\n")
    assert "METADATA says demo 1.0" in repository.run("build", status=1).stderr


@all_stores
def test_a_package_may_be_absent_only_if_another_arch_supplies_it(repository):
    repository.configure(build_matrix=[target(), target(arch=OTHER_ARCH)])
    repository.change(wheel_packages=["demo", "extra"])
    repository.run("build")
    assert "it has no wheel of extra" in repository.run("publish", status=1).stderr

    # The other arch's row, as its own machine would have published it.
    repository.change(portable=True, extra_env={"PACKAGES": "demo extra"})
    repository.run("up", "--arch", OTHER_ARCH)
    repository.change(portable=False, extra_env={})
    repository.run("publish", "--arch", ARCH)
    assert repository.plan("--arch", ARCH)[0]["action"] == "skip"


def test_one_failed_row_does_not_stop_the_others(repository):
    repository.add_component("absent", ref="no-such-branch")
    repository.add_component("broken", builder="broken")
    repository.run.write("build_scripts/broken.sh", "exit 3\n")
    repository.configure(build_matrix=[target(), target(arch=OTHER_ARCH)])

    errors = repository.run("up", status=1).stderr
    assert "3 rows failed" in errors
    assert f"demo {OTHER_ARCH}" in next(
        line for line in errors.splitlines() if "not built here" in line and "demo" in line
    )
    assert repository.installed()["VALUE"] == "first"


@all_stores
def test_wheels_go_from_one_machine_to_another_through_a_folder(repository, tmp_path):
    printed = repository.run("build", "--out", tmp_path / "out").stdout
    assert [str(path) for path in (tmp_path / "out").rglob("*.whl")] == printed.split()
    shutil.rmtree(repository.folder / ".wheelhouse")

    assert "run `wheelhouse build` first" in repository.run("publish", status=1).stderr
    repository.run("publish", "--from", tmp_path / "out")
    assert "nothing new" in repository.run("publish", "--from", tmp_path / "out").stderr
    assert repository.plan()[0]["action"] == "skip"


def test_a_finished_build_is_not_repeated_unless_forced(repository):
    for arguments, builds in [([], 1), ([], 1), (["--force"], 2)]:
        repository.run("build", *arguments)
        assert repository.builds == builds


def test_publish_refuses_a_wheel_that_changed_after_its_build(repository):
    wheel = repository.folder / repository.run("build").stdout.strip()
    make_wheel(wheel.parent)
    assert "has changed since it was built" in repository.run("publish", status=1).stderr
    assert repository.wheels() == []


def test_publish_refuses_a_build_that_versions_yaml_no_longer_describes(repository):
    repository.run("build")
    repository.change(extra_env={"MODE": "fast"})
    assert "out of date (extra_env MODE none -> fast)" in repository.run("publish", status=1).stderr


@all_stores
def test_an_old_folder_of_wheels_does_not_roll_the_index_back(repository, tmp_path):
    repository.run("build", "--out", tmp_path / "old")
    repository.run("up")
    repository.upstream.commit("second")
    repository.run("up")
    repository.run("publish", "--from", tmp_path / "old")
    assert len(repository.records()) == 2


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda record: json.dumps(record)[:40], "the record is damaged: it is not a JSON object"),
        (lambda record: json.dumps(record | {"serial": "one"}), "'serial' cannot be a string"),
        (lambda record: json.dumps(record | {"torch": "../.."}), "'torch' cannot be '../..'"),
        (lambda record: json.dumps({"format": 2}), "Upgrade wheelhouse"),
    ],
)
@all_stores
def test_an_unreadable_record_is_an_error_and_never_a_reason_to_build(repository, damage, cause):
    repository.run("up")
    name = repository.tamper("*.record.json", damage(repository.records()[0]).encode())
    for command in ["plan", "up"]:
        errors = repository.run(command, status=1).stderr
        assert cause in errors
        assert name in errors
    assert repository.builds == 1


def test_a_store_that_is_no_folder_is_an_error(repository):
    assert "versions.yaml" in repository.run("plan", "--store", "versions.yaml", status=1).stderr


@all_stores
def test_a_deleted_wheel_is_replaced_under_a_new_name(repository):
    repository.run("up")
    repository.tamper("*.whl", None)
    assert "is gone from the store" in repository.plan()[0]["reason"]
    repository.run("up")
    assert [name.split("/")[1] for name in repository.wheels()] == ["demo-1.0-1-py3-none-any.whl"]
    assert repository.installed()["VALUE"] == "first"


@pytest.mark.parametrize(
    ("demand", "reason"),
    [
        ({"imports": ["absent"]}, "imports now names absent"),
        ({"wheel_packages": ["demo", "other"]}, "wheel_packages now names other"),
    ],
)
def test_a_published_or_earlier_build_must_meet_new_demands(repository, demand, reason):
    repository.run("up")
    repository.change(extra_env={"MODE": "fast"})
    repository.run("up")
    repository.change(**demand)
    assert reason in repository.plan()[0]["reason"]

    repository.change(extra_env={})
    shutil.rmtree(repository.folder / ".wheelhouse/built")
    assert reason in repository.run("publish", status=1).stderr
    repository.run("up", status=1)
    assert len(repository.records()) == 2


def test_a_stale_build_of_an_in_repo_folder_is_refused(repository):
    del repository.config["components"]["demo"]["url"]
    repository.configure()
    repository.run.write("demo/VERSION", "1.0")
    repository.run.write("demo/module.py", "VALUE = 1\n")
    repository.run("build")
    repository.run.write("demo/module.py", "VALUE = 2\n")
    assert "out of date (source content" in repository.run("publish", status=1).stderr


def test_a_yank_holds_for_every_copy_of_the_same_bytes(repository):
    repository.change(extra_env={"REPRODUCIBLE": "1"})
    repository.run("up")
    repository.run("yank", "demo-1.0-py3-none-any.whl", "--reason", "bad")
    for value in ["second", "first"]:
        repository.upstream.commit(value)
        repository.run("up")
    assert repository.installed()["VALUE"] == "second"
    assert repository.run("yank", "demo-1.0-2-py3-none-any.whl", "--undo").stdout.count("restored") == 2


def test_a_store_that_has_moved_is_not_taken_for_an_empty_one(repository):
    repository.run("up")
    repository.store.rename(repository.folder / "elsewhere")
    for command in [
        ["index", "--out", repository.site],
        ["verify", "--index", repository.site],
        ["yank", "demo-1.0-py3-none-any.whl", "--undo"],
    ]:
        assert "there is no store at" in repository.run(*command, status=1).stderr
    assert repository.installed()["VALUE"] == "first"


def test_verify_accepts_a_trees_url_and_a_replaced_wheel_but_not_an_unbuilt_ref(repository):
    repository.run("up")
    next(repository.store.glob("*/*.whl")).unlink()
    repository.run("up")
    repository.run("verify", "--complete", "--index", repository.site / "cu130/torch2.11/simple")
    for tree in ["simple", "cu130/torch2.11/simple/", "index.html"]:
        repository.run("verify", "--index", tree, cwd=repository.site)

    (repository.site / "wheels.json").unlink()
    assert "wheels.json is missing" in repository.run("verify", "--index", repository.site, status=1).stdout
    repository.change(ref=repository.upstream.commit("never built"))
    assert "no wheel: demo" in repository.run("verify", "--complete", status=1).stdout
