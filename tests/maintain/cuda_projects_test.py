"""What `add` finds out about a CUDA project that has no recipe."""

import pytest
import yaml
from support.projects import pyproject

SETUP = """\
import os
from torch.utils.cpp_extension import CUDAExtension
{}
setup(ext_modules=[CUDAExtension("demo", ["demo.cu"])]{})
"""


@pytest.fixture
def add(wheelhouse, versions, project):
    def run(files, **options):
        project.release("1.0", files, **options)
        result = wheelhouse("add", "demo", "--url", project.url)
        return yaml.safe_load(versions.read_text())["components"]["demo"], result

    return run


def test_the_variables_that_turn_cuda_on_are_set_or_named(add):
    names = [
        "FORCE_CUDA",
        "FORCE_ONLY_CUDA",
        "DEMO_NO_CUDA",
        "DEMO_SKIP_BUILD_CUDA",
        "DEMO_BUILD_OPS",
        "CUDA_HOME",
    ]
    code = "".join(f"os.getenv('{name}', '0')\n" for name in names) + "macros = [('WITH_CUDA', None)]"
    entry, result = add({"setup.py": SETUP.format(code, "")}, backend="setuptools")
    assert entry["extra_env"] == {"FORCE_CUDA": "1"}
    assert "DEMO_BUILD_OPS, FORCE_ONLY_CUDA  " in result.stdout
    assert "NO_CUDA" not in result.stdout


@pytest.mark.parametrize("backend", ["scikit-build-core", "setuptools"])
def test_the_cmake_options_that_turn_cuda_on_are_set_or_named(add, backend):
    cmake = """
    option(DEMO_CUDA      "demo: use CUDA (or not)"   OFF)
    option(DEMO_CUDA_GRAPHS "graphs" OFF)
    option(OTHER_CUDA "already on" ON)
    target_link_libraries(demo CUDA::cublas)
    """
    files = {"CMakeLists.txt": cmake, "demo.cu": "", "setup.py": "setup(ext_modules=[])"}
    entry, result = add(files, backend=backend)
    assert entry["requires_cuda_libraries"] is True
    if backend == "setuptools":
        assert "extra_env" not in entry
        assert "DEMO_CUDA  " in result.stdout
    else:
        assert entry["extra_env"] == {"CMAKE_ARGS": "-DDEMO_CUDA=ON"}


@pytest.mark.parametrize(("target", "is_enforced"), [("80", True), ("90a", False)])
def test_a_project_that_names_its_own_targets_is_held_to_the_list(add, target, is_enforced):
    code = f"flags = ['-gencode', 'arch=compute_{target},code=sm_{target}']"
    entry, _ = add({"setup.py": SETUP.format(code, "")}, backend="setuptools")
    assert ("torch_cuda_arch_list" in entry, "enforce_arch_list" in entry) == (is_enforced, is_enforced)


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": pyproject() + 'dependencies = ["torch>=2.7,<2.7.1"]\n'},
        {"pyproject.toml": pyproject(requires=["torch>=2.7,<2.7.1"])},
        {"PKG-INFO": "Name: demo\nRequires-Dist: numpy<1\nRequires-Dist: torch>=2.7,<2.7.1\n"},
        {"setup.py": SETUP.format("install_requires = [\n  'numpy',\n  'torch>=2.7,<2.7.1',\n]", "")},
        {"setup.py": SETUP.format("", ', install_requires=["a[b]", "torch>=2.7,<2.7.1"]')},
    ],
)
def test_a_requirement_that_excludes_the_rows_torch_is_told_at_once(add, files):
    assert "demo requires torch>=2.7,<2.7.1, which excludes the matrix's torch 2.11.0" in add(files)[1].stderr


def test_other_requirements_are_not(add):
    lines = ["torch>=2", "torchvision<1", "torch<2; extra == 'old'", "torch @ file:///torch.whl#sha256=0"]
    assert (
        "excludes" not in add({"PKG-INFO": "".join(f"Requires-Dist: {line}\n" for line in lines)})[1].stderr
    )
