"""`fetch`, and `build --offline` once the remotes and the index are gone."""

import shutil
import tarfile

import pytest
from support.builds import Builds
from support.wheels import make_wheel


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def builds(wheelhouse, tmp_path, cache):
    wheelhouse.environment |= {"WHEELHOUSE_CACHE_DIR": str(cache), "PIP_FIND_LINKS": str(tmp_path / "links")}
    (tmp_path / "links").mkdir()
    builds = Builds(wheelhouse)
    builds.change(portable=True)
    return builds


def cut_off(tmp_path):
    shutil.rmtree(tmp_path / "upstream")
    for wheel in (tmp_path / "links").iterdir():
        wheel.unlink()


def test_what_was_fetched_builds_with_its_submodule_tag_and_requirements(builds, tmp_path):
    make_wheel(tmp_path / "links", "by-script", metadata="Requires-Dist: below\n")
    for name in ("below", "by-project"):
        make_wheel(tmp_path / "links", name)
    inner = builds.add_component("inner")
    del builds.config["components"]["inner"]
    upstream = builds.upstream
    upstream.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", inner.folder.as_uri())
    (upstream.folder / "pyproject.toml").write_text('[build-system]\nrequires = ["by-project", "torch"]\n')
    upstream.commit("second", tag="v1")
    builds.builder(
        "name=by-project\n"
        "pip install --quiet 'by-script>=1' \\\n  $name  # pip install never-run\n"
        "python -c 'import below, by_project' && test -f inner/module.py && test $(git describe --tags) = v1"
    )
    assert "warning" not in builds.run("fetch").stderr
    assert builds.builds == 0
    cut_off(tmp_path)
    builds.run("build", "--offline")
    builds.run("publish")
    assert builds.records()[0]["import_check"]["modules"] == ["demo"]


def test_a_source_that_was_not_fetched_is_named(builds):
    log = builds.run("build", "--offline", status=1).stderr
    assert f"the git repository {builds.upstream.folder.as_uri()} is not in the cache" in log
    assert "run `wheelhouse fetch`" in log


@pytest.mark.full
def test_a_toolchain_that_was_not_fetched_is_named(builds, tmp_path):
    own_cache = {"WHEELHOUSE_CACHE_DIR": str(tmp_path / "cache")}
    builds.run("build", env=own_cache)
    shutil.rmtree(tmp_path / "cache/environments")
    assert "the environment py3." in builds.build("--offline", env=own_cache, status=1).stderr


@pytest.mark.full
def test_a_builder_that_wants_more_is_told_what(builds, tmp_path):
    make_wheel(tmp_path / "links", "hidden")
    builds.builder("name=hidden; pip install $name")
    builds.run("fetch")
    builds.run.environment["PIP_FIND_LINKS"] = ""
    assert "`wheelhouse fetch --component demo --with hidden`" in builds.build("--offline", status=1).stderr
    builds.run("fetch", "--with", "hidden", env={"PIP_FIND_LINKS": str(tmp_path / "links")})
    builds.build("--offline")

    builds.builder(
        "python -c 'import urllib.request as r; r.urlopen(\"http://files.invalid/a.tar?key=hush\")'"
    )
    assert "its builder asked for http://files.invalid/a.tar. " in builds.build("--offline", status=1).stderr


@pytest.mark.full
def test_a_dependency_that_only_the_wheel_names_takes_another_fetch_and_no_other_build(builds, tmp_path):
    make_wheel(tmp_path / "links", "late")
    script = builds.folder / "build_scripts/plain.sh"
    script.write_text(script.read_text().replace("3.9\\n", "3.9\\nRequires-Dist: late\\n"))
    builds.run("fetch")
    log = builds.run("build", "--offline", status=1).stderr
    assert ("late" in log, "The build is kept" in log) == (True, True)
    builds.run("fetch")
    cut_off(tmp_path)
    builds.run("build", "--offline")
    assert builds.builds == 1


@pytest.mark.full
def test_a_source_release_builds_offline(builds, tmp_path):
    builds.run("fetch")
    project = tmp_path / "index/demo"
    project.mkdir(parents=True)
    with tarfile.open(project / "demo-1.0.tar.gz", "w:gz") as archive:
        for name in ("module.py", "VERSION"):
            archive.add(builds.upstream.folder / name, f"demo-1.0/{name}")
    (project / "index.html").write_text('<a href="demo-1.0.tar.gz">demo-1.0.tar.gz</a>')
    builds.change(url=None, path=None, sdist="demo", ref="1.0")
    assert (
        "source release of demo 1.0 is not in the cache" in builds.run("build", "--offline", status=1).stderr
    )
    builds.run("fetch", env={"UV_DEFAULT_INDEX": project.parent.as_uri()})
    shutil.rmtree(project)
    assert builds.run("build", "--offline").stdout.strip().endswith("demo-1.0-py3-none-any.whl")


@pytest.mark.full
def test_a_requirement_in_a_remote_store_is_not_built_again(builds, github, tmp_path):
    store = ("--store", f"github:{github.repository}")
    builds.add_component("base", portable=True)
    builds.run("up", "--component", "base", *store)
    shutil.rmtree(builds.folder / ".wheelhouse/built")
    builds.builder("python -c 'import base'", build_requires=["base"])
    builds.run("fetch", "--component", "demo", *store)
    cut_off(tmp_path)
    asked = len(github.log)
    builds.run("build", "--offline", "--component", "demo", *store)
    assert (builds.builds, len(github.log)) == (2, asked)
