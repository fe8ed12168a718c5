"""What `wheelhouse workflows` writes, and what it leaves alone."""

import os
import shutil
import subprocess

import pytest
from support.actions.run import load_workflow
from support.program import ROOT, TOOLS, shared_data
from support.repository import snapshot, target

FOLDER = ".github/workflows"


def triggers(repository, name):
    return load_workflow((repository.folder / FOLDER / name).read_text())["on"]


@pytest.fixture(params=["own", "classic", "unusual"])
def generated(request, repository):
    """Folders of generated workflows that differ in every way that the templates can."""
    if request.param == "own":
        return ROOT
    if request.param == "classic":
        shutil.copy(shared_data("classic.versions.yaml"), repository.folder / "versions.yaml")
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
    assert len(files) > 10
    result = subprocess.run(
        [program, *options, *files], cwd=folder, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_actionlint_passes(generated):
    program = shutil.which("actionlint", path=f"{TOOLS}:{os.environ['PATH']}")
    if not program:
        pytest.skip("there is no actionlint; ./dev installs it where there is micromamba")
    if generated != ROOT:
        # Only in a git repository does it check calls against the workflows that are called.
        subprocess.run(["git", "init", "--quiet"], cwd=generated, check=True)
    lint(generated, program, f"-shellcheck={shutil.which('shellcheck', path=TOOLS) or ''}")


def test_zizmor_passes(generated):
    lint(generated, TOOLS / "zizmor", "--offline", "--no-config", "--strict-collection")


def test_this_repository_has_its_workflows_up_to_date(wheelhouse):
    wheelhouse("workflows", "--check", cwd=ROOT)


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
    repository.add_component("new")

    before = snapshot(repository.folder / FOLDER)
    report = repository.run("workflows", "--check", status=1).stdout
    assert snapshot(repository.folder / FOLDER) == before
    for line in ["build-new.yml is missing", "daily.yml is out of date", "build-old.yml is no longer needed"]:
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
    assert names == ["_index.yml", "_program.yml", "publish-index.yml", "pull-request.yml"]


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
        ({"runner_setup": "../setup.sh"}, "leaves the repository"),
        ({"runner_setup": "absent.sh"}, "cannot find 'absent.sh'"),
    ],
)
def test_bad_settings_are_refused_at_their_place(repository, settings, message):
    repository.configure(github=settings)
    error = repository.run("check", status=1).stderr
    assert message in error
    assert "versions.yaml:" in error
