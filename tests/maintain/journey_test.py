"""From an empty folder to installed wheels, with real build backends."""

import subprocess
import sys

import pytest
from support.fake_torch import make_fake_torch
from support.installers import install
from support.program import PYTHON, ROOT
from support.projects import pyproject
from support.wheels import make_wheel


def installed(wheelhouse, requirement, code, installer="uv"):
    target = wheelhouse.folder.parent / f"installed-{requirement}"
    install(installer, (wheelhouse.folder / ".wheelhouse/site/simple").as_uri(), target, requirement)
    return subprocess.check_output([sys.executable, "-c", code], cwd=target, text=True).strip()


def test_init_add_up_and_bump_give_two_versions(wheelhouse, project):
    project.release("1.9")
    wheelhouse("init")
    wheelhouse("add", "demo", "--url", project.url, "--ref", "v1.9")
    wheelhouse("up")

    project.release("1.10")
    project.release("2.0rc1")
    assert "behind" in wheelhouse("bump", "--check", status=1).stdout
    assert "demo: v1.9 -> v1.10\n1 row to build" in wheelhouse("bump", "demo").stdout
    wheelhouse("up")

    assert installed(wheelhouse, "demo", "import demo; print(demo.VALUE)") == "1.10"
    assert installed(wheelhouse, "demo==1.9", "import demo; print(demo.VALUE)", "pip") == "1.9"
    wheelhouse("bump", "--check")
    wheelhouse("check")
    wheelhouse("workflows", "--check")
    assert "0 rows to build" in wheelhouse("bump", "demo", "v1.9").stdout


def test_the_builder_keeps_the_rows_torch(wheelhouse, project, tmp_path):
    make_fake_torch(tmp_path / "torch", "2.11.0")
    make_fake_torch(tmp_path / "offered", "2.12.0")
    make_wheel(tmp_path / "offered", "needs-torch", metadata="Requires-Dist: torch\n")
    make_wheel(tmp_path / "offered", "needs-newer", metadata="Requires-Dist: torch>=2.12\n")
    script = "import needs_torch, setuptools, torch\n"
    script += "open('demo.py', 'w').write(f'TORCH = {torch.__version__!r}')\n"
    files = {"setup.py": script + "setuptools.setup(py_modules=['demo'])\n"}
    requires = ["torch==2.12.0", "needs-torch", "absent-here; os_name == 'nt'"]
    project.release("1.0", files, backend="setuptools", requires=requires)
    project.release("1.1", files, backend="setuptools", requires=[*requires, "needs-newer"])
    wheelhouse("init", "--cuda", "13.0.2", "--torch", "2.11.0")
    with (wheelhouse.folder / "versions.yaml").open("a") as file:
        file.write(f"torch_index: {(tmp_path / 'torch').as_uri()}\n")
    wheelhouse.environment["PIP_FIND_LINKS"] = str(tmp_path / "offered")

    wheelhouse("add", "demo", "--url", project.url, "--ref", "v1.0")
    wheelhouse("up")
    assert installed(wheelhouse, "demo", "import demo; print(demo.TORCH)") == "2.11.0+cu130"
    [log] = (wheelhouse.folder / ".wheelhouse/logs").glob("*[0-9].log")
    assert "asks for torch==2.12.0, and is built with the row's 2.11.0+cu130" in log.read_text()

    wheelhouse("bump", "demo")
    wheelhouse("up", status=1)
    assert "cannot install the project's build requirements" in log.read_text()


def test_a_compiled_folder_of_the_repository_builds(wheelhouse):
    wheelhouse("init")
    wheelhouse.write("own/pyproject.toml", pyproject("own", backend="setuptools"))
    wheelhouse.write(
        "own/setup.py", "from setuptools import *\nsetup(ext_modules=[Extension('own', ['own.c'])])\n"
    )
    wheelhouse.write(
        "own/own.c",
        '#include <Python.h>\nstatic PyModuleDef module = {PyModuleDef_HEAD_INIT, "own", "in C"};\n'
        "PyMODINIT_FUNC PyInit_own(void) { return PyModuleDef_Init(&module); }\n",
    )
    wheelhouse("add", "own", "--path", ".", cwd=wheelhouse.folder / "own")
    wheelhouse("up")
    assert installed(wheelhouse, "own", "import own; print(own.__doc__)") == "in C"
    assert (
        f"cp{PYTHON.replace('.', '')}"
        in next(wheelhouse.folder.glob(".wheelhouse/store/own-v1.0*/*.whl")).name
    )


@pytest.mark.full
def test_a_cuda_project_with_scikit_build_core_builds(wheelhouse):
    wheelhouse("init", "--cuda", "13.0.2")
    subprocess.check_call(["cp", "-r", ROOT / "examples/cuda-example", wheelhouse.folder])
    wheelhouse("add", "cuda-example", "--path", "cuda-example", "--gpus", "9.0")
    wheelhouse("up")
    assert (
        installed(wheelhouse, "cuda-example", "import cuda_example as m; print(m.__name__)") == "cuda_example"
    )
