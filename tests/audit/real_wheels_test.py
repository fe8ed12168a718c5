"""Published wheels, which must pass, and are held to cuobjdump and auditwheel. They are 4 GB to download."""

import json
import re
import subprocess
import sys
import zipfile

import pytest
from support.binaries import cuobjdump_archs
from support.local_environment import H100, problems
from support.program import PYTHON, TOOLS
from support.repository import ARCH

pytestmark = pytest.mark.real

# Each with the codes of its warnings. They are for Python 3.11, and for x86_64 unless another CPU follows.
POPULAR = {
    "apache-tvm-ffi==0.1.16": "",
    "bitsandbytes==0.51.0": "build-path glibc-too-new libstdc++-too-new",
    "cryptography==51.0.1": "",
    "ctranslate2==4.9.5": "",
    "cuda-bindings==13.5.1": "",
    "cupy-cuda12x==14.3.0": "",
    "cupy-cuda13x==14.2.0": "libstdc++-too-new tag-mismatch",
    "faiss-cpu==1.16.1": "",
    "grpcio==1.86.1": "",
    "jaxlib==0.10.2": "",
    "llvmlite==0.50.0": "",
    "mpi4py==4.1.2": "",
    "numpy==2.4.6 aarch64": "",
    "numpy==2.4.6": "",
    "nvidia-curand==10.4.5.76": "",
    "nvidia-curand-cu12==10.3.10.19": "",
    "nvidia-nvshmem-cu13==3.9.1": "",
    "onnxruntime-gpu==1.32.0": "",
    "opencv-python-headless==5.1.0.95": "",
    "pillow==13.0.0": "",
    "pyarrow==27.0.0": "",
    "ray==2.61.0": "static-tls tag-mismatch",
    "scipy==1.17.1": "build-path",
    "tokenizers==1.0.1": "",
    "torch==2.11.0": "",
    "torchvision==0.29.2": "build-path tag-mismatch",
    "triton==3.9.0 aarch64": "build-path",
    "triton==3.9.0": "build-path",
    "vllm==0.36.0": "tag-mismatch",
    "xgboost==3.2.0": "",
}


@pytest.fixture
def download(tmp_path):
    def run(requirement, cpu="x86_64"):
        tags = [f"manylinux_2_{minor}_{cpu}" for minor in (34, 28, 27, 24, 17)] + [f"manylinux2014_{cpu}"]
        options = ["--python-version=3.11", "--no-deps", *(f"--platform={tag}" for tag in tags)]
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "-qd", tmp_path, *options, requirement], check=True
        )
        (wheel,) = tmp_path.glob("*.whl")
        return wheel

    yield run
    for wheel in tmp_path.glob("*.whl"):
        wheel.unlink()


@pytest.mark.parametrize("name", POPULAR)
def test_a_popular_wheel_has_no_error(wheelhouse, here, download, name):
    wheel = download(*name.split())
    (report,) = json.loads(wheelhouse("audit", "--json", wheel).stdout)
    assert report["libraries"]
    assert sorted({problem["code"] for problem in report["problems"]}) == POPULAR[name].split()
    if PYTHON == "3.11" and wheel.stem.endswith(ARCH):
        wheelhouse("audit", wheel, "--against", here.python)


@pytest.mark.parametrize(
    ("name", "is_refused"), [("nvidia-curand-cu12==10.3.10.19", False), ("nvidia-curand==10.4.5.76", True)]
)
def test_gpu_code_shows_whether_cuda_13_compiled_it(here, download, name, is_refused):
    here.add_nvidia(H100, driver="550.54.15", cuda="12.4")
    (verdict,) = here.report(download(name, ARCH), status=int(is_refused))["wheels"]
    assert list(problems(verdict)) == ["driver"] * is_refused


@pytest.mark.parametrize(
    "name",
    [
        "nvidia-nccl-cu13==2.32.7",
        "nvidia-curand==10.4.5.76",
        "nvidia-curand==10.4.5.76 aarch64",
        "nvidia-curand-cu12==10.3.10.19",
        "torch==2.11.0",
    ],
)
def test_a_published_wheel(wheelhouse, audit, download, tmp_path, name):
    wheel = download(*name.split())
    has_build_path = "[build-path]" in wheelhouse("audit", wheel).stdout
    report = audit(wheel, warning="build-path" if has_build_path else None)
    assert report["gpu_archs"]

    with zipfile.ZipFile(wheel) as archive:
        for library in report["libraries"]:
            found = set(library["gpu_archs"]), set(library["ptx_archs"])
            assert found == cuobjdump_archs(archive.extract(library["path"], tmp_path)), library["path"]

    shown = subprocess.run(
        [TOOLS / "auditwheel", "show", wheel], capture_output=True, text=True, check=True
    ).stdout
    versions = re.findall(r"'GLIBC_([\d.]+)'", shown)
    assert report["glibc"] == max(versions, key=lambda version: [int(part) for part in version.split(".")])
