"""wheelhouse-ep under this machine's nvcc. example_test.py checks the wheel that `./dev run` builds.

The disassembly is read for what the emulator cannot show: wide accesses, fences, deadlines and spills.
"""

import shutil
import subprocess

import pytest
from support.compiled_kernels import check_ep_wheel
from support.ep import build_ep
from support.program import ROOT, TOOLS

pytestmark = pytest.mark.full


def test_the_wheel_has_sound_code_for_each_gpu_and_works_without_a_driver(tmp_path):
    build_ep(tmp_path)
    [wheel] = (tmp_path / "store").glob("*/*.whl")
    check_ep_wheel(wheel, tmp_path)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc on PATH")
def test_the_one_gpu_run_builds_without_libfabric_and_says_why_it_skips(tmp_path):
    if shutil.which("nvidia-smi"):
        pytest.skip("this machine has a GPU; run tests/cuda/one_gpu/run.py itself")
    command = [
        TOOLS / "python",
        ROOT / "tests/cuda/one_gpu/run.py",
        "--build",
        tmp_path,
        "--build-type",
        "None",
    ]
    assert "skipped: there is no usable GPU: " in subprocess.check_output(command, text=True)
