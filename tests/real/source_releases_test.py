"""Each recipe for a source release, against real torch. `-k NAME` chooses one."""

import ctypes

import pytest
from support.recipes import TOOLKIT, TORCH, add_recipe, pip_install, python_with, run_usage_check

pytestmark = pytest.mark.real

HOURS = 3600
EXTENSIONS = [
    "megablocks",
    "nv-grouped-gemm",
    "deepspeed",
    "torch-scatter",
    "mamba-ssm",
    "torch-cluster",
    "gsplat",
]


def build_and_install(wheelhouse, tmp_path, name, **changes):
    add_recipe(wheelhouse, name, **changes)
    print(wheelhouse("up", env=TOOLKIT, timeout=3 * HOURS).stderr)
    [row] = wheelhouse.json("plan", "--json")
    assert row["action"] == "skip"
    [wheel] = wheelhouse.folder.glob(".wheelhouse/store/*/*.whl")
    [report] = wheelhouse.json("audit", "--json", wheel)
    assert report["gpu_archs"] == ["9.0"]
    python = python_with(tmp_path / "venv", f"torch=={TORCH}")
    pip_install(wheelhouse, python, name)
    return python, wheel


# readme_test.py has causal-conv1d.
@pytest.mark.parametrize("name", EXTENSIONS)
def test_a_torch_extension(wheelhouse, tmp_path, name):
    python, _ = build_and_install(wheelhouse, tmp_path, name)
    run_usage_check(wheelhouse, python, name)


def test_llama_cpp_python(wheelhouse, tmp_path):
    smaller = {"CMAKE_ARGS": "-DGGML_CUDA_FA=OFF"}
    python, _ = build_and_install(wheelhouse, tmp_path, "llama-cpp-python", extra_env=smaller)
    # torch has brought CUDA's libraries.
    folders = [*tmp_path.glob("venv/lib/*/site-packages/nvidia/cu13/lib")]
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        folders.append(tmp_path)
        (tmp_path / "libcuda.so.1").symlink_to(next(tmp_path.glob("cache/**/stubs/libcuda.so")))
    run_usage_check(wheelhouse, python, "llama-cpp-python", LD_LIBRARY_PATH=":".join(map(str, folders)))
