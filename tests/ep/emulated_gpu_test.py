"""deep_ep's CUDA back end from Python, with real torch and libfabric, and its kernels on the emulator."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.ep import FRAMEWORK_CHECKS, torchrun
from support.program import ROOT, TOOLS

pytestmark = pytest.mark.real

FOLDER = Path(__file__).with_name("emulated")
GPU_CHECKS = [
    "the_allocator_is_informed",
    "a_call_waits_for_masks_and_hooks_on_other_streams",
    "c15_each_rank_finds_its_gpu",
]


def build_packages(python, folder):
    packages, build = (
        shutil.copytree(ROOT / "components/wheelhouse-ep/src", folder / "packages"),
        folder / "build",
    )
    install = [TOOLS / "uv", "pip", "install", "--quiet", "--system-certs", "--python", python]
    subprocess.run([*install, "--target", folder, "nanobind==3.1.0"], check=True)
    options = [
        f"-DPython_EXECUTABLE={python}",
        f"-Dnanobind_DIR={folder}/nanobind/cmake",
        "-DCMAKE_CXX_FLAGS=-O1",
    ]
    subprocess.run(["cmake", "-S", FOLDER, "-B", build, "-G", "Ninja", *options], check=True)
    subprocess.run(
        ["cmake", "--build", build, "--target", "_native", "--parallel", str(os.cpu_count())], check=True
    )
    shutil.copy(next(build.glob("_native*.so")), packages / "wheelhouse_ep")
    return packages


def test_the_frameworks_call_patterns_with_streams_and_events(ep_python, tmp_path):
    variables = {"PYTHONPATH": str(build_packages(ep_python, tmp_path)), "WHEELHOUSE_EP_NVL_GROUP_SIZE": "2"}
    printed = torchrun(ep_python, 4, FOLDER / "on_emulated_gpu.py", **variables)
    for check in [*FRAMEWORK_CHECKS, *GPU_CHECKS]:
        assert printed.count(f"passed {check}") == 4


def test_the_one_gpu_runs_torch_baseline_checks_its_result_and_prints_two_times(ep_python):
    command = [ep_python, ROOT / "tests/cuda/one_gpu/torch_routing.py", "cpu", "4", "16", "64", "8", "3"]
    assert [float(seconds) > 0 for seconds in subprocess.check_output(command).split()] == [True, True]
