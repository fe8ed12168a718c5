import json
import shutil
import subprocess

import pytest
from support.fake_torch import make_fake_torch
from support.program import PYTHON, ROOT
from support.projects import Project, everything_in, sdist_index

TORCH_EXTENSION = """\
import os
from torch.utils.cpp_extension import CUDAExtension
FORCE = os.getenv("DEMO_FORCE_BUILD")
setup(ext_modules=[CUDAExtension("demo", ["demo.cu"])])
"""


def first_entry(wheelhouse):
    lines = (wheelhouse.folder / "versions.yaml").read_text().splitlines()
    return lines[lines.index("build_matrix:") + 1]


def test_init_makes_a_valid_repository(wheelhouse, refused):
    wheelhouse.write(".gitignore", "# .wheelhouse/")
    wheelhouse("init")
    assert "0 components" in wheelhouse("check").stdout
    wheelhouse("workflows", "--check")
    assert f'python: "{PYTHON}"' in first_entry(wheelhouse)
    assert (wheelhouse.folder / ".gitignore").read_text() == "# .wheelhouse/\n.wheelhouse/\n"
    script = "build_scripts/common.sh"
    assert (wheelhouse.folder / script).read_bytes() == (ROOT / script).read_bytes()
    assert "a repository already" in refused("init")


def test_init_takes_the_stack_of_the_installed_torch(wheelhouse, tmp_path):
    shutil.unpack_archive(make_fake_torch(tmp_path, "2.9.1", cuda="12.8"), tmp_path / "site", "zip")
    wheelhouse("init", env={"PYTHONPATH": str(tmp_path / "site")})
    assert 'cuda: "12.8.0", torch: "2.9.1"' in first_entry(wheelhouse)


def test_init_that_fails_leaves_nothing(wheelhouse, refused):
    assert "--python: '3' is not a Python version" in refused("init", "new", "--python", "3", status=2)
    wheelhouse.write(".github", "in the way")
    assert ".github" in refused("init")


@pytest.mark.parametrize("inner", ["inner", "my wheels"])
def test_init_leaves_the_workflows_of_a_surrounding_repository_alone(wheelhouse, project, inner):
    project.release("1.0")
    subprocess.check_call(["git", "init", "--quiet", wheelhouse.folder])
    wheelhouse("init")
    workflows = everything_in(wheelhouse.folder / ".github")
    assert "was left alone" in wheelhouse("init", inner).stderr
    wheelhouse("add", "demo", "--url", project.url, cwd=wheelhouse.folder / inner)
    assert everything_in(wheelhouse.folder / ".github") == workflows


def test_only_the_file_that_the_workflows_name_updates_them(wheelhouse, versions):
    for name in ("wheels", "wheels.yaml"):
        shutil.copy(versions, wheelhouse.folder / name)
    wheelhouse("workflows", "--config", "wheels.yaml")
    for name, is_left in [("versions.yaml", True), ("wheels", True), ("wheels.yaml", False)]:
        assert ("left alone" in wheelhouse("add", "--python", "3.13", "--config", name).stderr) == is_left


def test_a_pure_project_gets_one_row(wheelhouse, versions, project):
    project.release("1.0", python=">=3.12")
    before = versions.read_text()
    output = wheelhouse("add", "demo", "--url", "../upstream/demo").stdout
    assert versions.read_text() == before + (
        "\ncomponents:\n  demo:\n"
        '    url: "../upstream/demo"\n    ref: v1.0\n    builder: demo\n    wheel_packages: [demo]\n'
        "    requires_torch: false\n    requires_cuda: false\n    portable: true\n"
        "    arches: [x86_64]\n    python_versions: [3.12]\n"
    )
    assert "its build compiles nothing" in output
    assert "1 row" in wheelhouse("check").stdout
    assert (wheelhouse.folder / ".github/workflows/build-demo.yml").exists()


def test_a_torch_extension_gets_every_row_and_flags_override(wheelhouse, versions, project):
    project.release("1.0", {"setup.py": TORCH_EXTENSION}, backend="setuptools")
    output = wheelhouse("add", "demo", "--url", project.url).stdout
    assert "setup.py imports torch" in output
    assert "3 new rows" in output
    assert versions.read_text().endswith(
        '    wheel_packages: [demo]\n    torch_cuda_arch_list: "8.0;9.0;10.0;12.0"\n'
        '    enforce_arch_list: true\n    max_jobs: auto\n    extra_env:\n      DEMO_FORCE_BUILD: "TRUE"\n'
    )
    flags = ["--no-requires-torch", "--package", "a", "--package", "b", "--gpus", "9.0a", "--builder", "demo"]
    wheelhouse("add", "other", "--url", project.url, *flags)
    assert (
        "    builder: demo\n    wheel_packages: [a, b]\n    requires_torch: false\n"
        "    torch_cuda_arch_list: 9.0a\n"
    ) in versions.read_text()


def test_sdists_are_added_and_bumped_past_yanked_and_early_releases(wheelhouse, versions, tmp_path, refused):
    wheelhouse.environment |= sdist_index(
        tmp_path / "index", ["1.9", "1.10", "1.11", "2.0b1"], yanked=["1.11"]
    )
    wheelhouse("add", "demo", "--sdist", "demo", "--ref", "1.9")
    before = versions.read_text()
    assert "no source release of demo 3.0" in refused("bump", "demo", "3.0")
    wheelhouse("bump", "demo")
    assert versions.read_text() == before.replace("ref: 1.9", 'ref: "1.10"')


def test_a_json_file_stays_json(wheelhouse, repository):
    project = Project(wheelhouse, "other")
    project.release("1.0")
    wheelhouse("add", "other", "--url", project.url)
    wheelhouse("add", "--python", "3.99")
    config = json.loads((wheelhouse.folder / "versions.yaml").read_text())
    assert config["components"]["other"]["portable"] is True
    assert config["build_matrix"][1] == repository.config["build_matrix"][0] | {"python": "3.99"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("demo --url URL --ref 1.0", 1, "did you mean 'v1.0'?"),
        ("demo --url URL --ref v3.0", 1, "requires Python >=3.99"),
        ("demo --url URL --ref v2.0", 1, "not valid TOML at line 1"),
        ("demo --url https://name:secret@127.0.0.1/x", 2, "holds credentials"),
        ("demo --url URL --sdist demo", 2, "one of --url, --sdist and --path"),
        ("demo --url URL --gpus fast", 2, "--gpus: "),
        ("demo --url URL --portable --no-portable", 2, "contradict"),
        ("demo --url URL --path ..", 2, "--path: '..' leaves the repository"),
        ("demo --path ..", 1, "outside the repository"),
        ("demo --path missing", 1, "is not a folder"),
        ("demo --path build_scripts", 1, "no pyproject.toml and no setup.py"),
        ("a/b --url URL", 2, "cannot name a component"),
        ("common --url URL", 1, "what builders share"),
        ("mine --url URL", 1, "pass `--builder mine`"),
        ("demo --python 3.13", 2, "no other option"),
        ("--python 3.12", 1, "already has Python 3.12"),
    ],
)
@pytest.mark.usefixtures("versions")
def test_what_add_refuses(wheelhouse, project, refused, arguments, status, message):
    project.release("1.0")
    project.release("2.0", {"pyproject.toml": "[oops"})
    project.release("3.0", python=">=3.99")
    wheelhouse.write("build_scripts/mine.sh", "")
    assert message in refused("add", *arguments.replace("URL", project.url).split(), status=status)


def test_a_late_failure_is_undone(wheelhouse, versions, project, refused):
    project.release("1.0")
    versions.chmod(0o640)
    obstacle = wheelhouse.write(".github", "in the way")
    assert ".github" in refused("add", "demo", "--url", project.url)
    assert versions.stat().st_mode & 0o777 == 0o640
    obstacle.unlink()
    wheelhouse.write("build_scripts/common.sh", "# Of our own making.\n")
    assert "common.sh lacks" in refused("add", "demo", "--url", project.url)


@pytest.mark.usefixtures("versions")
def test_commands_at_once_lose_no_edit(wheelhouse, project, refused):
    project.release("1.0")
    for process in [wheelhouse.start("add", name, "--url", project.url) for name in "abc"]:
        process.communicate()
    assert "3 components" in wheelhouse("check").stdout
    assert "already has the component 'a'" in refused("add", "A", "--url", project.url)


def test_a_python_is_added_for_each_arch_with_warnings(wheelhouse, versions, project):
    project.release("1.0", python=">=3.9,<3.13")
    gone = Project(wheelhouse, "gone")
    gone.release("1.0")
    wheelhouse("add", "demo", "--url", project.url, "--no-portable")
    wheelhouse("add", "gone", "--url", gone.url, "--no-portable")
    wheelhouse("add", "pure", "--url", project.url)
    shutil.rmtree(gone.folder)
    before = versions.read_text()

    result = wheelhouse("add", "--python", "3.13")
    entries = [
        f'  - {{arch: {arch}, cuda: 13.0.2, python: "3.13", torch: 2.11.0}}\n'
        for arch in ["x86_64", "aarch64"]
    ]
    assert versions.read_text() == before.replace("# new\n", "# new\n" + "".join(entries))
    assert "demo v1.0 requires Python >=3.9,<3.13, which excludes 3.13" in result.stderr
    assert "cannot tell whether gone supports" in result.stderr
    assert "pure gets no new row" in result.stderr
    assert "4 new rows" in result.stdout
    wheelhouse("workflows", "--check")
