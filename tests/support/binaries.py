"""Libraries from the real compilers, and what NVIDIA's cuobjdump sees in them."""

import platform
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

LINUX = f"py3-none-linux_{platform.machine()}"
KERNEL = "__global__ void kernel(int* out) { *out = 1; }\n"
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
NVIDIA_TOOLS = Path(sysconfig.get_path("platlib")) / "nvidia/cu13/bin"


def compile_library(folder, source, *options, name="libdemo.so", language="c++"):
    """Returns the bytes of the library, which stays in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [
        "g++",
        "-shared",
        "-fPIC",
        "-x",
        language,
        "-",
        "-o",
        name,
        f"-Wl,-soname,{name}",
        "-L.",
        *options,
    ]
    subprocess.run(command, input=source, text=True, cwd=folder, check=True)
    return (folder / name).read_bytes()


def find_nvcc():
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path=f"/usr/local/cuda/bin:{NVIDIA_TOOLS}")
    if not nvcc or "release 13." not in subprocess.check_output([nvcc, "--version"], text=True):
        pytest.skip("there is no nvcc of CUDA 13 on PATH or in /usr/local/cuda")
    return nvcc


def compile_cuda(folder, targets, *options, source=KERNEL, name="libkernels.so"):
    """`targets` is such as "sm_90a compute_80". The name's suffix chooses a library, a cubin or a fatbin."""
    (folder / "source.cu").write_text(source)
    kind = Path(name).suffix[1:]
    nvcc = find_nvcc()
    # NVIDIA's wheels have lib/ where nvcc looks for lib64/.
    library = ["-shared", "-Xcompiler=-fPIC", f"-L{Path(nvcc).parents[1] / 'lib'}"]
    codes = [f"-gencode=arch=compute_{target.split('_')[1]},code={target}" for target in targets.split()]
    command = [nvcc, *(library if kind == "so" else [f"-{kind}"]), *codes, *options]
    subprocess.run([*command, "source.cu", "-o", name], cwd=folder, check=True)
    return (folder / name).read_bytes()


def cuobjdump_archs(path):
    """The dotted targets of its cubins, and of its PTX. Unlike --list-elf, the full listing keeps an `f`."""
    listing = subprocess.run([NVIDIA_TOOLS / "cuobjdump", path], capture_output=True, text=True)
    assert listing.returncode == 0 or "does not contain device code" in listing.stderr, listing.stderr
    entries = re.findall(r"Fatbin (elf|ptx) code:\n=+\narch = sm_(\d+)(\d[af]?)\n", listing.stdout)
    return tuple(
        {f"{major}.{minor}" for kind, major, minor in entries if kind == wanted} for wanted in ("elf", "ptx")
    )
