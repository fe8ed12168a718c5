"""`verify` finds each way in which records, files and an index can disagree."""

import json
import shutil

from support.repository import OTHER_ARCH, target
from support.serving import serving
from support.stores import all_stores

pytestmark = all_stores

WHEEL = "demo-1.0-py3-none-any.whl"


def problems(repository, *arguments):
    result = json.loads(repository.run("verify", "--json", *arguments, status=1).stdout)
    assert result["ok"] is False
    return "\n".join(result["problems"])


def test_a_stored_file_that_is_gone_or_changed_is_a_problem(repository, store_kind):
    if store_kind == "github":
        repository.github.gives_digests = False
    repository.run("up")
    repository.run("verify")
    [wheel] = repository.store.glob("*/*.whl")
    repository.tamper(WHEEL, wheel.read_bytes()[::-1])
    assert f"{WHEEL} does not have the recorded sha256" in problems(repository)
    repository.tamper("*.metadata", None)
    assert f"{WHEEL}.metadata is recorded, but is not in the store" in problems(repository)


def test_a_wheel_without_a_record_is_shown_and_is_no_problem(repository):
    repository.run("up")
    repository.tamper("*.record.json", None)
    result = json.loads(repository.run("verify", "--json").stdout)
    assert result["unrecorded_wheels"] == repository.wheels()


def test_rows_without_a_wheel_are_listed_and_fail_only_on_request(repository):
    repository.run("up")
    repository.run("verify", "--complete")
    repository.configure(build_matrix=[target(), target(arch=OTHER_ARCH)])
    assert f"no wheel: demo {OTHER_ARCH}" in repository.run("verify").stdout
    result = json.loads(repository.run("verify", "--complete", "--json", status=1).stdout)
    assert (len(result["rows_without_wheels"]), result["problems"]) == (1, [])


def test_a_live_index_is_checked_and_may_be_behind_the_store(repository):
    repository.run("up")
    with serving(repository.run) as url:
        for index in [url, f"{url}simple/"]:
            repository.run("verify", "--index", index)
        repository.upstream.commit("second")
        repository.run("build")
        repository.run("publish")
        assert "does not list demo-1.0-1-py3-none-any.whl" in problems(repository, "--index", url)
    repository.run("verify", "--index", url, status=1)


def test_each_kind_of_damage_to_a_site_is_found(repository, tmp_path):
    repository.run("up")
    [wheel] = repository.records()[0]["wheels"]
    for page, old, new, cause in [
        ("simple/demo/index.html", wheel["sha256"], "0" * 64, "another sha256"),
        ("simple/demo/index.html", wheel["metadata_sha256"], "0" * 64, "metadata"),
        ("simple/demo/index.html", "<a ", '<a data-yanked="" ', "shown as yanked"),
        ("simple/demo/index.html", "demo-1.0", "demo-2.0", "which the store does not have"),
        ("simple/demo/index.json", wheel["sha256"], "0" * 64, "another sha256"),
        ("simple/index.html", "demo/", "other/", "does not list demo"),
        ("cu130/torch2.11/simple/demo/index.html", wheel["sha256"], "0" * 64, "cu130/torch2.11"),
    ]:
        site = shutil.copytree(repository.site, tmp_path / "damaged", dirs_exist_ok=True)
        (site / page).write_text((site / page).read_text().replace(old, new))
        assert cause in problems(repository, "--index", site), page
