"""Which files of the repository rebuild a row, and that every command agrees on it."""

import re

import pytest
from support.program import ROOT


def start_builder_with(repository, line):
    script = repository.folder / "build_scripts/plain.sh"
    script.write_text(f"{line}\n{script.read_text()}")


def verdicts(repository):
    """What plan, verify and the site say of the one row."""
    repository.run("index", "--out", repository.site)
    [cell] = re.findall(r'<td><\w class="(\w+)"', (repository.site / "index.html").read_text())
    return (
        repository.plan()[0]["action"],
        bool(repository.run.json("verify", "--json")["rows_without_wheels"]),
        cell,
    )


def test_an_edit_to_a_script_that_the_builder_runs_rebuilds_the_row(repository):
    repository.run.write("build_scripts/helper.sh", "echo 'VALUE = 1' >module.py\n")
    start_builder_with(repository, 'bash "$(dirname "$0")/helper.sh"')
    repository.run("up")
    repository.run.write("build_scripts/unrelated.sh", "true\n")
    assert verdicts(repository) == ("skip", False, "published")

    repository.run.write("build_scripts/helper.sh", "echo 'VALUE = 2' >module.py\n")
    assert repository.plan()[0]["reason"] == "script build_scripts/helper.sh changed"
    assert verdicts(repository) == ("build", True, "stale")
    repository.run("up")
    assert repository.installed()["VALUE"] == 2


def test_common_sh_may_gain_comments_and_functions(repository):
    common = (ROOT / "build_scripts/common.sh").read_text()
    repository.run.write("build_scripts/common.sh", common)
    start_builder_with(repository, 'source "$(dirname "$0")/common.sh"; arch_list_strip_dots 9.0')
    repository.run("up")
    for text, action in [
        (f"# A comment.\n{common}\n# Another.\nnew_function() {{\n  true\n}}\n", "skip"),
        (common.replace("--no-deps", "--no-deps --pre"), "skip"),
        (common.replace("${list//./}", "$list"), "build"),
        (common + "export CFLAGS=-O3\n", "build"),
    ]:
        repository.run.write("build_scripts/common.sh", text)
        assert repository.plan()[0]["action"] == action, text


def test_inputs_covers_what_no_script_names(repository):
    repository.change(inputs=["settings"])
    assert "cannot find 'settings'" in repository.run("check", status=1).stderr
    assert "`inputs` names settings" in repository.run("plan", status=1).stderr
    repository.run.write("settings/a.txt", "1")
    repository.run("up")
    repository.run.write("settings/a.txt", "2")
    repository.run.write("settings/deep/b.txt", "")
    assert repository.plan()[0]["reason"] == "input settings/a.txt changed; input settings/deep/b.txt added"
    repository.run("workflows")
    assert "'settings/**'" in (repository.folder / ".github/workflows/build-demo.yml").read_text()


def test_plan_verify_and_the_site_agree_on_a_component_of_the_repository(repository):
    repository.run.write("demo/VERSION", "1.0")
    repository.change(url=None)
    for value in ("first", "second", "first"):
        repository.run.write("demo/module.py", f"VALUE = {value!r}\n")
        assert verdicts(repository)[1:] == (True, "stale" if repository.builds else "missing")
        repository.run("up")
        assert verdicts(repository) == ("skip", False, "published")
    assert repository.builds == 2


@pytest.mark.parametrize("command", ["plan", "build", "publish", "up", "verify", "index --out site"])
def test_a_store_of_an_unknown_scheme_is_wrong_usage(repository, command):
    errors = repository.run(*command.split(), "--store", "gs://bucket", status=2).stderr
    assert "there is no store for gs://" in errors
    assert not list(repository.folder.glob("gs*"))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("up", "there is no store for gs://"),
        ("index", "there is no store for gs://"),
        ("build", "--out: it takes a folder"),
    ],
)
def test_so_is_such_a_url_in_place_of_a_folder(repository, command, words):
    assert words in repository.run(command, "--out", "gs://bucket", status=2).stderr
    assert repository.builds == 0
