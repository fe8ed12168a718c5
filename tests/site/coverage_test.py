"""The landing page's coverage grid follows the store and versions.yaml, and nothing else."""

import html
import re
import shutil

import pytest
from support.legacy import publish_as_upstream
from support.sample_store import SampleStore, sample_site
from support.sites import contents
from support.stores import all_stores_if_full
from support.wheels import make_wheel


def grid(repository):
    """The state of each cell, and the reasons."""
    repository.run("index", "--out", repository.site)
    page = (repository.site / "index.html").read_text()
    reasons = [html.unescape(reason) for reason in re.findall(r"<bdi>(.*?)</bdi>", page)]
    return re.findall(r'<td><\w class="(\w+)"', page) + reasons


@all_stores_if_full
def test_a_row_goes_through_every_state(repository, store_kind):
    # A prefix that nothing was published to may be a mistyped one, so `index` refuses it.
    if store_kind != "s3":
        assert grid(repository) == ["missing"]
    repository.run("up")
    assert grid(repository) == ["published"]

    repository.upstream.commit("second", "2.0", tag="v2")
    repository.change(ref="v2", extra_env={"TOKEN": "secret"})
    assert grid(repository) == ["stale", "ref main -> v2; extra_env TOKEN changed"]
    repository.run("up")
    assert grid(repository) == ["published"]

    repository.run("yank", "demo-2.0-py3-none-any.whl", "--reason", "bad")
    assert grid(repository) == ["yanked", "bad"]
    repository.tamper("demo-2.0-*.whl", None)
    assert grid(repository) == ["missing", "demo-2.0-py3-none-any.whl is gone from the store, or has changed"]


def test_only_what_would_be_rebuilt_is_stale(repository):
    repository.run("up")
    repository.change(max_jobs=8, ref=repository.upstream.git("rev-parse", "--short", "HEAD"))
    assert grid(repository) == ["published"]
    repository.change(imports=["demo.ops"], patches=["fix.diff"])
    assert grid(repository) == [
        "stale",
        "patch fix.diff added; imports now names demo.ops, which was never imported",
    ]


@pytest.mark.parametrize("store_kind", ["github"])
def test_a_release_of_verl_wheelhouse_counts_as_published(repository, github):
    publish_as_upstream(repository, github)
    assert grid(repository) == ["published"]
    assert "it was never audited" in (repository.site / "details/demo/index.html").read_text()
    repository.change(torch_cuda_arch_list="9.0")
    assert grid(repository) == ["stale", "GPU list none -> 9.0"]


@pytest.mark.parametrize("store_kind", ["github"])
def test_an_adopted_submodule_is_stale_under_another_ref(repository, github):
    url = repository.config["components"]["demo"].pop("url")
    repository.run.write(".gitmodules", f'[submodule "demo"]\npath = demo\nurl = {url}\n')
    repository.change(path="demo")
    publish_as_upstream(repository, github)
    repository.run("publish")
    assert grid(repository) == ["published"]
    repository.change(ref="v2")
    assert grid(repository) == ["stale", "ref main -> v2"]


def test_the_same_store_and_file_give_the_same_bytes_anywhere(wheelhouse, tmp_path):
    store = sample_site(wheelhouse)
    moved = shutil.copytree(wheelhouse.folder, tmp_path / "moved", copy_function=shutil.copy)
    wheelhouse("index", "--out", "again", cwd=moved, env={"TZ": "Asia/Tokyo", "LC_ALL": "C"})
    assert contents(moved / "again") == contents(store.site)


def test_without_versions_yaml_the_grid_shows_what_the_store_has(wheelhouse):
    store = sample_site(wheelhouse)
    (wheelhouse.folder / "versions.yaml").unlink()
    wheelhouse("index", "--store", store.folder, "--out", store.site, "--url", "https://wheels.example")
    page = (store.site / "index.html").read_text()
    assert sorted(re.findall(r'<td><a class="(\w+)"', page)) == ["published"] * 13 + ["yanked"]
    assert '"https://wheels.example/cu130/torch2.11/simple/"' in page


@pytest.mark.parametrize("url", ["wheels.example", "https://me:secret@wheels.example/", 'https://a/"$(id)'])
def test_an_address_that_cannot_go_into_a_command_is_refused(repository, url):
    assert "--url: " in repository.run("index", "--out", "site", "--url", url, status=2).stderr
    repository.configure(index={"url": url})
    assert re.search(r"versions.yaml:\d+:\d+: .*url: ", repository.run("check", status=1).stderr)


def test_many_packages_each_get_a_picker_and_keep_the_landing_page_small(wheelhouse):
    rows = [("13.0.2", f"2.{minor}.0", "3.12", "x86_64") for minor in range(40)]
    store = SampleStore(wheelhouse, rows)
    for number in range(300):
        store.add(f"package{number}", "v1", rows if number == 0 else [rows[number % 40]])
    store.index()
    page = (store.site / "index.html").read_text()
    assert (page.count("<td><b"), page.count('class="panel"')) == (12_000, 40)
    assert len(page) < 600_000
    assert "package7==1.0" in (store.site / "details/package7/index.html").read_text()


def test_a_large_plain_folder_leads_to_its_simple_pages(index, wheels, site):
    make_wheel(wheels)
    index()
    assert (site / "details/demo/index.html").exists()
    for number in range(2000):
        make_wheel(wheels, version=f"2.{number}")
    index()
    assert not (site / "details/demo").exists()
    assert 'href="simple/demo/"' in (site / "index.html").read_text()
