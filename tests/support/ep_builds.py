"""Quick builds of wheelhouse-ep, without nvcc or optimisation, and environments that have them.

$EP_TEST_FOLDER keeps them between runs, so that only what has changed is compiled again.
"""

import fcntl
import os
import shutil
import subprocess
import sys

from support.program import ROOT, TOOLS

COMPONENT = ROOT / "components/wheelhouse-ep"
REQUIREMENTS = ROOT / "tools/requirements"


def uv(*arguments, **options):
    subprocess.run([TOOLS / "uv", "--quiet", "--system-certs", *arguments], check=True, **options)


def new_environment(folder):
    uv("venv", "--allow-existing", "--python", sys.executable, folder)
    return folder / "bin/python"


def install(python, *requirements):
    uv("pip", "install", "--python", python, *requirements)


def site_packages(python):
    return next(python.parents[1].glob("lib/*/site-packages"))


class Builds:
    """Each part is made when a test first asks for it, by the first of the test processes to do so."""

    def __init__(self, session_folder):
        self.session_folder = session_folder
        self.folder = session_folder / os.environ.get("EP_TEST_FOLDER", "")
        self.folder.mkdir(parents=True, exist_ok=True)
        session_folder.mkdir(exist_ok=True)

    def once(self, name, make):
        with (self.session_folder / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (self.session_folder / f"{name}.done").exists():
                make(self.folder / name)
                (self.session_folder / f"{name}.done").touch()
        return self.folder / name

    def torch(self):
        """An interpreter with the build tools, and the torch that the tests of verl have downloaded."""

        def make(folder):
            tools = ["nanobind==3.1.0", "scikit-build-core==1.2.1"]
            install(
                new_environment(folder), "--constraints", REQUIREMENTS / "verl.txt", "torch", "numpy", *tools
            )

        return self.once("torch", make) / "bin/python"

    def wheel(self):
        def make(folder):
            settings = [
                f"build-dir={folder}/build",
                "cmake.define.USE_CUDA=OFF",
                "cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0",
                f"cmake.define.CMAKE_PROJECT_INCLUDE={ROOT}/tests/ep/quick_build.cmake",
            ]
            options = ["--no-build-isolation", "--python", self.torch(), *(f"-C{each}" for each in settings)]
            uv("build", "--wheel", *options, "--out-dir", folder, COMPONENT)

        return next(self.once("wheel", make).glob("*.whl"))

    def python(self, folder, *requirements):
        """A new environment that sees torch, and gets each of the requirements in turn."""
        python = new_environment(folder)
        (site_packages(python) / "torch.pth").write_text(f"{site_packages(self.torch())}\n")
        for requirement in requirements:
            install(python, "--no-deps", "--reinstall", requirement)
        return python

    def clients(self):
        """An interpreter with the wheel, vLLM, SGLang and megatron-core."""

        def make(folder):
            python = new_environment(folder)
            install(python, "--no-deps", "--requirements", REQUIREMENTS / "ep-clients.txt")
            install(python, "--reinstall", self.wheel())

        return self.once("clients", make) / "bin/python"

    def emulated_packages(self):
        """A folder for PYTHONPATH, in which the emulator has the place of CUDA."""

        def make(folder):
            options = [
                f"-DPython_EXECUTABLE={self.torch()}",
                f"-Dnanobind_DIR={site_packages(self.torch())}/nanobind/cmake",
                "-DCMAKE_CXX_FLAGS=-O1",
            ]
            source, build, packages = ROOT / "tests/ep/emulated", folder / "build", folder / "packages"
            subprocess.run(["cmake", "-S", source, "-B", build, "-G", "Ninja", *options], check=True)
            jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
            subprocess.run(["cmake", "--build", build, "--target", "_native", "--parallel", jobs], check=True)
            shutil.rmtree(packages, ignore_errors=True)
            shutil.copytree(COMPONENT / "src", packages)
            shutil.copy(next(build.glob("_native*.so")), packages / "wheelhouse_ep")

        return self.once("emulated", make) / "packages"
