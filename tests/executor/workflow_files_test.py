"""What `wheelhouse workflows` writes, and what it leaves alone."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.actions.workflows import load_workflow, load_workflows, started_by
from support.program import ROOT, TOOLS, shared_data
from support.repository import snapshot, target

FOLDER = ".github/workflows"
CPUS = ["x86_64", "aarch64"]


def triggers(repository, name):
    return load_workflow(repository.folder / FOLDER / name)["on"]


@pytest.fixture(params=["own", "classic", "unusual", "pinned", "buckets"])
def generated(request, repository):
    """Folders of generated workflows that differ in every way that the templates can."""
    if request.param == "own":
        return ROOT
    if request.param == "classic":
        shutil.copy(shared_data("classic.versions.yaml"), repository.folder / "versions.yaml")
    elif request.param == "buckets":
        repository.add_component("base")
        repository.configure(github={"store": "s3://wheels/store", "site": "s3://wheels/site"})
    elif request.param == "pinned":
        pin = {"url": "https://example.invalid/wheelhouse", "ref": "v1", "sha256": {"x86_64": "0" * 64}}
        repository.add_component("base")
        repository.change(build_requires=["base"])
        repository.configure(build_matrix=[target(arch=arch) for arch in CPUS], github={"program": pin})
    else:
        repository.add_component("on", patches=["it's [1].diff"])
        repository.configure(
            build_matrix=[target(python="3.10"), target(arch="ppc64le")],
            github={"branch": "it's", "program": {"url": "file:///a b"}, "runner_setup": "set up.sh"},
        )
    repository.run("workflows")
    return repository.folder


def lint(folder, program, *options):
    files = sorted(str(file.relative_to(folder)) for file in folder.glob(f"{FOLDER}/*.yml"))
    assert len(files) >= 9
    result = subprocess.run(
        [program, *options, *files], cwd=folder, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_actionlint_passes(generated):
    program = shutil.which("actionlint", path=f"{TOOLS}:{os.environ['PATH']}")
    if not program:
        pytest.skip("there is no actionlint; ./dev installs it on x86_64")
    if generated != ROOT:
        # Only in a git repository does it check calls against the workflows that are called.
        subprocess.run(["git", "init", "--quiet"], cwd=generated, check=True)
    lint(generated, program, f"-shellcheck={shutil.which('shellcheck', path=TOOLS) or ''}")


def test_zizmor_passes(generated):
    lint(generated, TOOLS / "zizmor", "--offline", "--no-config", "--strict-collection")


def test_this_repository_has_its_workflows_up_to_date(wheelhouse):
    assert "is up to date" in wheelhouse("workflows", "--check", cwd=ROOT).stderr


@pytest.mark.parametrize("cpus", [1, 2])
def test_one_component_gets_under_300_lines(wheelhouse, cpus):
    matrix = [target(arch=arch, python=python) for arch in CPUS[:cpus] for python in ("3.11", "3.12")]
    wheelhouse.write("versions.yaml", json.dumps({"build_matrix": matrix, "components": {}}))
    wheelhouse("add", "flash-attn")
    assert (
        0 < sum(len(file.read_text().splitlines()) for file in (wheelhouse.folder / FOLDER).iterdir()) < 300
    )


def test_the_tags_of_the_store_start_no_release(repository):
    repository.add_component("v8")
    repository.run("workflows")
    workflows = load_workflows(repository.folder)
    tags = ["v1.2", "v2.0-rc1", "verl-platforms-v0.1.0", "v8-main"]
    assert [tag for tag in tags if started_by(workflows, "push", {"tags": [tag]})] == tags[:2]


def test_pinning_writes_the_releases_hashes_and_keeps_the_rest(repository, github, program_release):
    other = {"url": program_release, "ref": "v0", "sha256": {"aarch64": "a" * 64}}
    repository.configure(build_matrix=[target(arch=arch) for arch in CPUS], github={"program": other})
    before = snapshot(repository.folder)
    assert "Name a public release" in repository.run("workflows", "--pin", "v2", status=1).stderr
    assert snapshot(repository.folder) == before

    repository.run("workflows", "--pin", "v1")
    repository.run("workflows", "--check")
    jobs = load_workflow(repository.folder / FOLDER / "_run.yml")["jobs"]
    archive = github.release("v1").assets[0]
    assert jobs["start"]["steps"][1]["env"] == {
        "URL": f"{program_release.removesuffix('.git')}/releases/download/v1/{archive.name}",
        "SHA256": hashlib.sha256(archive.content).hexdigest(),
    }
    assert "./dev bundle" in jobs["aarch64"]["steps"][0]["run"]


def test_the_files_of_release_318903a_pass_the_check_until_they_lack_a_component(wheelhouse):
    archive = ROOT / "tests/compatibility/repositories/318903a.tar.gz"
    subprocess.run(["tar", "-xf", archive], cwd=wheelhouse.folder, check=True)
    assert "newer ones exist" in wheelhouse("workflows", "--check").stderr
    (wheelhouse.folder / FOLDER / "build-own.yml").unlink()
    assert "build-own.yml is missing" in wheelhouse("workflows", "--check", status=1).stderr
    assert "as new as this one" in wheelhouse("workflows").stderr
    assert "newer" not in wheelhouse("workflows", "--check").stderr


def test_a_runner_of_ones_own_is_told_what_it_needs(repository):
    repository.configure(build_matrix=[target(arch="x86_64")])
    repository.change(runs_on=["self-hosted", "big"])
    assert "labels self-hosted, big. It needs version 2.327.1" in repository.run("workflows").stderr
    assert "setup-python" not in "".join(map(Path.read_text, (repository.folder / FOLDER).iterdir()))


def test_choices_and_paths_follow_versions_yaml(repository):
    repository.run.write("build_scripts/own.sh", 'source "$(dirname "${BASH_SOURCE[0]}")/plain.sh"\n')
    repository.run.write("lib/extra.h", "")
    repository.config["components"]["own"] = {
        "path": "src/c++",
        "ref": "v1",
        "builder": "own",
        "sources": ["lib/extra.h"],
        "patches": ["fix.diff"],
        "python_versions": ["3.10"],
    }
    repository.configure(build_matrix=[target(python="3.10"), target(python="3.13", torch="2.12.0")])
    repository.run("workflows")

    def choices(name):
        inputs = triggers(repository, name)["workflow_dispatch"]["inputs"]
        return inputs["python"]["options"], inputs["torch"]["options"]

    assert choices("build-own.yml") == (["all", "3.10"], ["all", "2.11.0"])
    assert choices("build-all.yml") == (["all", "3.10", "3.13"], ["all", "2.11.0", "2.12.0"])
    assert triggers(repository, "build-own.yml")["push"]["paths"] == [
        ".github/workflows/build-own.yml",
        "build_scripts/own.sh",
        "build_scripts/plain.sh",
        "fix.diff",
        "lib/extra.h",
        r"src/c\+\+/**",
        "versions.yaml",
    ]


def test_check_names_each_difference_and_writes_nothing(repository):
    repository.add_component("old")
    repository.run("workflows")
    mine = repository.run.write(f"{FOLDER}/mine.yml", "on: push\n")
    repository.run("workflows", "--check")
    del repository.config["components"]["old"]
    repository.add_component("new", patches=["new.diff"])

    before = snapshot(repository.folder / FOLDER)
    report = repository.run("workflows", "--check", status=1).stdout
    assert snapshot(repository.folder / FOLDER) == before
    for line in [
        "build-new.yml is missing",
        "pull-request.yml is out of date",
        "build-old.yml is no longer needed",
    ]:
        assert line in report

    assert f"deleted {FOLDER}/build-old.yml" in repository.run("workflows").stdout
    assert repository.run("workflows").stdout == ""
    assert mine.read_text() == "on: push\n"


def test_files_of_others_are_touched_only_on_request(repository):
    repository.run.write(f"{FOLDER}/release.yml", "on: push\n")
    verl = repository.run.write(f"{FOLDER}/build-apex.yml", "run: python ci/generate_matrix.py\n")
    mine = repository.run.write(f"{FOLDER}/mine.yml", "on: push\n")
    before = snapshot(repository.folder / FOLDER)

    error = repository.run("workflows", status=1).stderr
    assert "release.yml has the name of a generated workflow" in error
    assert "build-apex.yml is verl-wheelhouse's" in error
    assert snapshot(repository.folder / FOLDER) == before

    assert f"replaced {FOLDER}/release.yml" in repository.run("workflows", "--replace").stdout
    assert (verl.exists(), mine.exists()) == (False, True)
    repository.run("workflows", "--check")


def test_a_linked_folder_is_refused(repository, tmp_path):
    (repository.folder / ".github").symlink_to(tmp_path)
    assert "GitHub reads no workflow through one" in repository.run("workflows", status=1).stderr


def test_a_file_that_a_step_could_not_name_is_refused(repository):
    file = (repository.folder / "versions.yaml").rename(repository.folder / "my versions.yaml")
    assert "cannot name my versions.yaml" in repository.run("workflows", "--config", file, status=1).stderr


def test_a_repository_without_components_gets_no_empty_matrix(repository):
    repository.configure(components={})
    repository.run("workflows")
    names = [file.name for file in sorted((repository.folder / FOLDER).iterdir())]
    assert names == ["_component.yml", "_row.yml", "_run.yml", "publish-index.yml", "pull-request.yml"]


def test_a_hosted_row_that_would_have_no_nvcc_is_warned_of(repository):
    repository.configure(build_matrix=[target(cuda="11.8.0")])
    repository.change(requires_cuda=True)
    assert "github.runner_setup" in repository.run("workflows").stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"proxy_secret": "A }} B"}, "the secret's name, not its value"),
        ({"branch": "release/*"}, "git allows no branch"),
        ({"program": {"ref": "v1"}}, "url"),
        ({"program": {"url": "${{ github.token }}"}}, "would evaluate the expression"),
        ({"program": {"url": "https://a.invalid/b", "ref": "v1", "sha256": {"x86_64": "abc"}}}, "64 hex"),
        ({"program": {"url": "https://a.invalid/b", "sha256": {"x86_64": "a" * 64}}}, "the release's tag"),
        ({"store": "s3://wheels/store"}, "site"),
        ({"store": "s3://wheels/$(id)", "site": "s3://wheels"}, "write s3://BUCKET/PREFIX"),
        ({"runner_setup": "../setup.sh"}, "leaves the repository"),
        ({"runner_setup": "absent.sh"}, "cannot find 'absent.sh'"),
    ],
)
def test_bad_settings_are_refused_at_their_place(repository, settings, message):
    repository.configure(github=settings)
    error = repository.run("check", status=1).stderr
    assert message in error
    assert "versions.yaml:" in error
