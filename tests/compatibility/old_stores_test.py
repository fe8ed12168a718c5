"""Every store that a release has written still opens whole. write_store.py says what the archives hold."""

import json
import subprocess
from pathlib import Path

import pytest
from support.installers import install
from support.repository import snapshot
from write_repository import OUTPUTS

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.gz"))
REPOSITORIES = sorted(Path(__file__).parent.glob("repositories/*.tar.gz"))


def links(site):
    """What installers and lock files rely on. Later releases may add keys."""
    keys = ["url", "hashes", "core-metadata", "size", "upload-time", "requires-python", "yanked"]
    return {
        str(page.relative_to(site)): [
            [file.get(key) for key in keys] for file in json.loads(page.read_text())["files"]
        ]
        for page in site.glob("**/simple/*/index.json")
    }


def installed(index, folder, *requirements):
    install("pip", index.as_uri(), folder, *requirements)
    modules = {path.stem: {} for path in folder.glob("*.py")}
    for name, values in modules.items():
        exec((folder / f"{name}.py").read_text(), values)
    return {name: (values["VALUE"], values["TORCH"]) for name, values in modules.items()}


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_an_old_store_opens_whole_and_can_be_added_to(wheelhouse, archive, tmp_path):
    subprocess.run(["tar", "-xf", archive], cwd=wheelhouse.folder, check=True)
    store, old_site = wheelhouse.folder / ".wheelhouse/store", wheelhouse.folder / ".wheelhouse/site"
    published, site = snapshot(store), tmp_path / "site"

    report = json.loads(wheelhouse("verify", "--complete", "--json").stdout)
    assert report["problems"] == report["rows_without_wheels"] == report["unrecorded_wheels"] == []
    plan = json.loads(wheelhouse("plan", "--json").stdout)
    assert [(row["action"], row["publish_again"]) for row in plan] == [("skip", False)] * 4

    assert wheelhouse("index", "--out", site).stderr == ""
    assert len(links(site)) == 9
    assert links(site) == links(old_site)
    assert snapshot(site / "files") == snapshot(old_site / "files")
    assert installed(
        site / "cu130/torch2.12/simple", tmp_path / "target", "moving", "stacked", "retired"
    ) == {
        "moving": ("first", None),
        "stacked": ("per torch", "2.12.0+cu130"),
        "retired": ("from git", None),
    }

    wheelhouse.write("moving/module.py", "VALUE = 'new'\n")
    assert "moving-1.0-3-py3-none-any.whl" in wheelhouse("up", "--component", "moving").stdout
    wheelhouse("verify", "--complete", "--index", old_site)
    assert published.items() < snapshot(store).items()


@pytest.fixture(params=REPOSITORIES, ids=lambda path: path.name)
def old(wheelhouse, request):
    """The folder of a repository that write_repository.py packed."""
    subprocess.run(["tar", "-xf", request.param], cwd=wheelhouse.folder, check=True)
    return wheelhouse.folder


def rows_to_build(wheelhouse):
    return [row["component"] for row in wheelhouse.json("plan", "--json") if row["action"] == "build"]


def append(file, text):
    file.write_text(file.read_text() + text)


def test_an_old_repository_verifies_plans_indexes_and_prints_as_it_did(wheelhouse, old, tmp_path):
    wheelhouse("verify", "--complete", "--index", old / ".wheelhouse/site")
    assert rows_to_build(wheelhouse) == []
    wheelhouse("index", "--out", tmp_path / "site")
    assert links(tmp_path / "site") == links(old / ".wheelhouse/site") != {}
    for command in ("matrix", "release-meta"):
        assert wheelhouse(command, *OUTPUTS[command]).stdout == (old / "printed" / command).read_text()

    append(old / "build_scripts/common.sh", "# A comment.\nadded() {\n  true\n}\n")
    assert rows_to_build(wheelhouse) == []
    before, now = json.loads((old / "printed/plan").read_text())[-1], wheelhouse.json("plan", "--json")[-1]
    assert before.items() < now.items()


@pytest.mark.parametrize("command", ["up", "publish"])
def test_the_first_run_records_the_files_that_an_old_record_lacks(wheelhouse, old, command):
    store = old / ".wheelhouse/store"
    published = snapshot(store)
    for _ in range(2):
        wheelhouse(command)
        added = sorted(snapshot(store).items() - published.items())
        assert [(name.split("-")[0], name.endswith(".record.json")) for name, _ in added] == [
            ("helped", True)
        ]

    append(old / "ci/build_scripts/common.sh", "# A comment.\n")
    append(old / "build_scripts/helper.sh", "echo 'VALUE = 2' >>module.py\n")
    assert rows_to_build(wheelhouse) == ["helped"]
    assert "helped-1.0-1-py3-none-any.whl" in wheelhouse("up").stdout
