"""Components that need each other, at build time or at run time."""

import json
import shutil

import pytest
from support.repository import OTHER_ARCH, target
from support.stores import all_stores


def builder(repository, name, before="", requires=""):
    """Gives the component a builder of its own, which first runs `before`."""
    script = (repository.folder / "build_scripts/plain.sh").read_text()
    script = script.replace(
        '"Requires-Python',
        f'"Requires-Dist: {requires}\\nRequires-Python' if requires else '"Requires-Python',
    )
    repository.run.write(f"build_scripts/{name}.sh", f"set -e\n{before}\n{script}")
    repository.change(name, builder=name)


@pytest.fixture
def zlib(repository):
    """A sibling whose name sorts after `demo`."""
    return repository.add_component("zlib_like")


@pytest.fixture
def built_against(repository, zlib):
    builder(
        repository, "demo", """python -c 'import zlib_like as z; print(f"VALUE = {z.VALUE!r}")' >module.py"""
    )
    repository.change(build_requires=["zlib_like"])


def forget_local_builds(repository):
    shutil.rmtree(repository.folder / ".wheelhouse/built")


def built(repository):
    return repository.counter.read_text().split()


@pytest.fixture
def imports_sibling(repository, zlib):
    (repository.upstream.folder / "module.py").write_text("import zlib_like\n")
    repository.upstream.git("commit", "--quiet", "--all", "--message", "use the sibling")
    builder(repository, "demo", requires="zlib-like")
    repository.change(imports=["demo"])


def test_the_sibling_may_be_built_under_another_row_of_its_slot(repository, imports_sibling):
    repository.configure(build_matrix=[target(), target(torch="2.12.0")])
    repository.change(torch_versions=["2.12.0"])
    repository.run("up")


def test_a_siblings_build_that_was_given_up_is_not_used(repository, zlib, imports_sibling):
    repository.run("up", "--component", "zlib_like")
    builder(repository, "zlib_like", "echo 'raise ImportError' >module.py")
    repository.run("up", "--component", "zlib_like", status=1)
    repository.change("zlib_like", builder="plain")
    repository.run("up", "--component", "demo")


@all_stores
def test_a_run_time_dependency_is_waited_for_or_taken_from_the_store(repository, imports_sibling):
    repository.change("zlib_like", max_jobs="auto")
    repository.run("up")
    assert len(repository.wheels()) == 2

    forget_local_builds(repository)
    repository.change(extra_env={"AGAIN": "1"})
    repository.run("up", "--component", "demo")
    assert built(repository) == ["demo", "zlib_like", "demo"]


@all_stores
def test_a_build_requirement_is_installed_and_its_change_rebuilds_the_row(repository, zlib, built_against):
    demo, required = repository.plan("--component", "demo")
    assert (demo["needs"], required["needs"]) == ([required["id"]], [])
    repository.run("up", "--component", "demo")

    zlib.commit("second")
    assert repository.plan()[0]["reason"] == "build_requires zlib_like changed"
    repository.run("up", "--component", "zlib_like")
    assert "no wheel: demo" in repository.run("verify").stdout
    forget_local_builds(repository)
    repository.run("up")
    assert repository.installed()["VALUE"] == "second"
    assert built(repository) == ["zlib_like", "demo"] * 2


def test_build_makes_a_requirement_itself_and_hands_over_only_the_chosen_row(repository, built_against):
    [wheel] = repository.run("build", "--component", "demo", "--out", "out").stdout.split()
    assert wheel.endswith("/demo-1.0-py3-none-any.whl")
    assert built(repository) == ["zlib_like", "demo"]

    assert (
        "a build of zlib_like that is not published"
        in repository.run("publish", "--component", "demo", status=1).stderr
    )
    assert repository.run("publish").stdout.count("published ") == 2


@pytest.mark.parametrize("fault", ["builder", "ref"])
def test_a_failure_stops_the_rows_that_need_it_and_no_other(repository, built_against, fault):
    repository.add_component("other")
    if fault == "builder":
        builder(repository, "zlib_like", "exit 3")
    else:
        repository.change("zlib_like", ref="absent")
    assert "as it requires zlib_like" in repository.run("up", status=1).stderr
    assert built(repository) == ["other"]
    assert (repository.site / "simple/other").exists()


def test_check_refuses_a_cycle_an_unknown_name_and_a_requirement_with_no_row(repository, built_against):
    def refusal():
        return repository.run("check", status=1).stderr

    repository.change("zlib_like", build_requires=["demo"])
    assert "makes a cycle: demo -> zlib_like -> demo" in refusal()
    repository.change("zlib_like", build_requires=["dmeo"])
    assert "there is no component 'dmeo'; did you mean 'demo'?" in refusal()
    repository.configure(build_matrix=[target(), target(arch=OTHER_ARCH)])
    repository.change("zlib_like", build_requires=[], arches=[OTHER_ARCH])
    assert "'zlib_like' has no row for" in refusal()
    repository.change("zlib_like", portable=True)
    demo, _, required = json.loads(repository.run("plan", "--json").stdout)
    assert demo["needs"] == [required["id"]]
