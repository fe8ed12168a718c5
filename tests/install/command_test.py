"""`wheelhouse install`, with a stand-in for torch and a source release that has real CUDA files."""

import io
import os
import signal
import subprocess
import sys
import tarfile
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from pip._internal.models.index import PyPI
from support.conda import DOWNLOADS
from support.fake_torch import make_fake_torch
from support.local_environment import A100, H100, LocalEnvironment
from support.program import PYTHON, ROOT
from support.serving import serving, serving_with
from support.wheels import make_wheel

REAL_INDEX = os.environ.get("PIP_INDEX_URL", PyPI.simple_url)
# No other name is passed on, or a made-up one would build and run a stranger's package.
FROM_THE_REAL_INDEX = {
    "build",
    "cuda-toolkit",
    "ninja",
    "packaging",
    "pip",
    "py-rattler",
    "pyproject-hooks",
    "pyyaml",
    "setuptools",
    "wheel",
}
# The parts of cuda-toolkit, which a machine without an installed CUDA 13.0 fetches.
NVIDIAS_PREFIX = "nvidia-"
# As many real ones do, it names GPUs of its own.
BACKEND = f"""
import os, pathlib, platform, subprocess, sys, time
sys.path.insert(0, {str(ROOT / "tests")!r})
import torch
from support.wheels import make_wheel

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    nvcc = os.environ["CUDA_HOME"] + "/bin/nvcc"
    for name in "ab":
        targets = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"]
        subprocess.check_call([nvcc, "-c", name + ".cu", "-o", name + ".o", "-Xcompiler=-fPIC", *targets])
        if (pause := pathlib.Path(pathlib.Path("PAUSE").read_text())).exists():
            pause.unlink()
            time.sleep(600)
    subprocess.run([nvcc, "-shared", "a.o", "b.o", "-o", "libdemo.so"], check=True)
    tag = "cp%d%d-" % sys.version_info[:2] * 2 + "linux_" + platform.machine()
    files = {{"demo/__init__.py": f"TORCH = {{torch.__version__!r}}"}}
    files["demo/libdemo.so"] = open("libdemo.so", "rb").read()
    needs = "Requires-Dist: torch\\nRequires-Dist: packaging\\n"
    return make_wheel(wheel_directory, tag=tag, files=files, metadata=needs).name
"""
PYPROJECT = """
[build-system]
requires = ["torch"]
build-backend = "backend"
backend-path = ["."]
[project]
name = "demo"
version = "1.0"
dependencies = ["{torch}"]
"""


class Machine(LocalEnvironment):
    def __init__(self, wheelhouse):
        super().__init__(wheelhouse)
        # A uv environment has no pip.
        (self.site_packages / "pip").unlink()
        self.pause = self.folder / "pause"
        self.index = wheelhouse.folder.parent / "index"
        self.release()

    def release(self, torch="torch"):
        """The index has the source release, and leaves the build tools to the real one."""
        files = {
            "pyproject.toml": PYPROJECT.format(torch=torch),
            "backend.py": BACKEND,
            "PAUSE": str(self.pause),
        }
        files |= {f"{name}.cu": f"__global__ void {name}(int* out) {{ *out = 1; }}" for name in "ab"}
        (self.index / "demo").mkdir(parents=True, exist_ok=True)
        with tarfile.open(self.index / "demo/demo-1.0.tar.gz", "w:gz") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(f"demo-1.0/{name}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        (self.index / "demo/index.html").write_text('<a href="demo-1.0.tar.gz">demo-1.0.tar.gz</a>')

    def environment(self):
        return {
            "PATH": f"{self.programs}:{self.run.environment['PATH']}",
            "UV_DEFAULT_INDEX": self.index_url,
            "VIRTUAL_ENV": str(self.folder / "venv"),
        }

    def install(self, *arguments, **options):
        return self.run("install", *arguments, env=self.environment(), **options)

    def another_environment(self, name, *options, version="2.11.0"):
        self.uv("venv", *options, "--python", sys.executable, self.folder / name)
        wheel = make_fake_torch(self.folder / "torch", version)
        self.uv("pip", "install", "--no-index", "--python", self.folder / name, wheel)
        return self.folder / name


def index_in_front_of_the_real_one(folder):
    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            name = self.path.strip("/")
            if name not in FROM_THE_REAL_INDEX and not name.startswith(NVIDIAS_PREFIX):
                return super().do_GET()
            self.send_response(302)
            self.send_header("Location", REAL_INDEX.rstrip("/") + self.path)
            return self.end_headers()

    return serving_with(partial(Handler, directory=folder))


@pytest.fixture
def machine(wheelhouse):
    machine = Machine(wheelhouse)
    with index_in_front_of_the_real_one(machine.index) as machine.index_url:
        yield machine


def torch_files(machine):
    return {path: path.stat().st_ctime_ns for path in machine.site_packages.glob("torch/*.py")}


def test_it_builds_for_this_machines_gpu_once_and_ctrl_c_loses_nothing(machine):
    machine.install_torch()
    machine.add_nvidia(H100, H100)
    before = torch_files(machine)
    plan = machine.install("demo", "--dry-run").stdout
    assert f"Python {PYTHON}, torch 2.11.0+cu130, CUDA 13.0, GPU 9.0\n" in plan
    assert "demo: build 1.0 from its source release; about " in plan
    assert not list(machine.site_packages.glob("demo*"))

    machine.pause.touch()
    with machine.run.start("install", "demo", env=machine.environment()) as process:
        while machine.pause.exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    result = machine.install("demo")
    assert "from the cache: 1 of 2 CUDA files" in result.stderr
    assert "enforce_arch_list dropped sm_80" in result.stderr
    assert "installing torch" not in result.stderr
    assert result.stdout.endswith("`import demo` works\n")
    assert "\n  + packaging==" in result.stderr
    assert (
        subprocess.check_output([machine.python, "-c", "import demo, packaging; print(demo.TORCH)"])
        == b"2.11.0+cu130\n"
    )
    assert torch_files(machine) == before

    second = machine.another_environment("second")
    result = machine.install("Demo==1.0", "--python", second)
    assert "from an earlier build" in result.stdout
    assert "building" not in result.stderr
    assert list(second.glob("lib/*/site-packages/demo/libdemo.so"))

    other_gpu = machine.install("demo", "--gpu-archs", "8.0", "--dry-run")
    assert "no code for compute capability 8.0" in other_gpu.stderr
    assert "demo: build 1.0" in other_gpu.stdout
    other_torch = machine.another_environment("third", version="2.11.1")
    assert "demo: build 1.0" in machine.install("demo", "--python", other_torch, "--dry-run").stdout


def test_an_index_is_asked_first_and_its_wheel_is_audited(machine, tmp_path):
    machine.install_torch()
    machine.add_nvidia(A100)
    make_wheel(tmp_path / "wheels", "demo", "0.9+cu130torch2.11", metadata="Requires-Dist: torch>=2\n")
    make_wheel(tmp_path / "wheels", "other", "1.0+cu128torch2.8")
    make_wheel(tmp_path / "wheels", "greedy", metadata="Requires-Dist: torch>=2.12\n")
    make_wheel(tmp_path / "wheels", "broken", files={"broken.py": "import absent"})
    make_wheel(tmp_path / "wheels", "damaged", files={"damaged-1.0.dist-info/RECORD": "", "damaged.py": ""})
    machine.run("index", "--store", tmp_path / "wheels", "--out", tmp_path / "site")
    with serving(machine.run, tmp_path / "site") as url:
        assert (
            "take demo-0.9+cu130torch2.11-py3-none-any.whl from the index"
            in machine.install("demo", "--index", url).stdout
        )
        assert (machine.site_packages / "demo/__init__.py").exists()
        result = machine.install("demo==1.0", "--index", url, "--dry-run")
        assert "demo: build 1.0" in result.stdout
        assert "may be another project" in result.stderr
        for name, words in {
            "other": "not from the index: it is for torch 2.8",
            "damaged": "not from the index: damaged.py is not in RECORD",
            "greedy": "keep its torch 2.11.0+cu130",
            "broken": "it is installed, but `import broken` fails",
        }.items():
            assert words in machine.install(name, "--index", url, status=1).stderr


@pytest.mark.full
def test_a_conda_environment_and_one_that_borrows_its_torch(machine, tmp_path):
    conda, borrower = tmp_path / "conda", tmp_path / "borrower"
    client = [sys.executable, ROOT / "orchestrator/host/conda_client.py"]
    subprocess.run([*client, conda, DOWNLOADS, "python=3.10"], check=True, stdout=subprocess.DEVNULL)
    machine.uv("pip", "install", "--no-index", "--python", conda, make_fake_torch(tmp_path))
    machine.uv("venv", "--system-site-packages", "--python", conda / "bin/python", borrower)
    make_wheel(tmp_path / "wheels", metadata="Requires-Dist: torch\n")
    make_wheel(tmp_path / "wheels", "greedy", metadata="Requires-Dist: torch>=2.12\n")
    machine.run("index", "--store", tmp_path / "wheels", "--out", tmp_path / "site")
    arguments = ["install", "demo", "--index", tmp_path / "site", "--gpu-archs", "9.0"]
    machine.run(*arguments, "--python", borrower)
    assert "keep its torch" in machine.run(*arguments, "greedy", "--python", borrower, status=1).stderr
    assert [path.name for path in borrower.glob("lib/*/site-packages/*.dist-info")] == ["demo-1.0.dist-info"]
    machine.run(*arguments, env={"CONDA_PREFIX": str(conda), "VIRTUAL_ENV": ""})
    assert (conda / "lib/python3.10/site-packages/demo").exists()
    (conda / "lib/python3.10/EXTERNALLY-MANAGED").touch()
    assert (
        "-m venv --system-site-packages"
        in machine.run(*arguments, "--python", conda, "--dry-run", status=1).stderr
    )


def test_a_recipe_gets_its_own_spelling_of_the_gpu_and_its_measured_time(machine, tmp_path):
    machine.install_torch()
    plan = machine.install("flashinfer", "megablocks", "--gpu-archs", "9.0", "--dry-run").stdout
    assert "flashinfer: build v0.6.13 by its recipe; it has never been timed" in plan
    assert "megablocks: build 0.10.0 by its recipe; about 3 minutes" in plan
    machine.install_torch("2.8.0", cuda="12.8")
    machine.install("flashinfer", "--gpu-archs", "12.0", "--dry-run")
    for gpu in ("9.0", "12.0"):
        assert (
            f"{gpu}a" in next(tmp_path.glob(f"cache/installs/flashinfer-*/{gpu}/versions.yaml")).read_text()
        )


def test_it_says_what_to_do_about_what_is_lacking(machine):
    def error(*arguments, status=1):
        return machine.install(*arguments, status=status).stderr

    assert "has no torch, and a wheel is built for one torch. Install" in error("demo")
    machine.install_torch(cuda=None)
    assert "is built without CUDA. Replace it" in error("demo")
    machine.install_torch()
    assert "the GPU 7.0; install a torch for CUDA 12.6" in error("demo", "--gpu-archs", "7.0")
    machine.install_torch("2.6.0", cuda="12.4")
    assert "as in --gpu-archs 9.0" in error("demo")
    assert "CUDA 12.4, which cannot compile for the GPU 12.0" in error("demo", "--gpu-archs", "12.0")
    machine.add_nvidia(H100)
    machine.release(torch="torch>=2.7")
    assert "demo 1.0 requires torch>=2.7, and torch 2.6.0+cu124 is installed" in error("demo")
    assert "no source release of demo 2.0; the newest that have one are 1.0" in error("demo==2.0")
    assert "did you mean causal-conv1d?" in error("causal-conv1d-nonesuch")
    assert "neither NAME nor NAME==VERSION" in error("demo>=1", status=2)
    assert "in place of an extra" in error("demo[all]", status=2)
    assert "named twice" in error("demo==1.0", "demo==2.0", status=2)
