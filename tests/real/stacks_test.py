"""Real torches and CUDAs from a machine that has neither, and their wheels on an older system."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from support.conda import DOWNLOADS, bare_machine
from support.program import ROOT, TOOLS
from support.recipes import python_with, run_usage_check

pytestmark = pytest.mark.real

# The last is the newest torch on the index.
STACKS = [
    ("2.6.0", "12.4.1", "3.10"),
    ("2.8.0", "12.8.1", "3.12"),
    ("2.11.0", "13.0.2", "3.13"),
    ("2.16.0", "13.2.2", "3.14"),
]
PROVIDED = ["libtorch*", "libc10*", "libcudart*"]
RAISES = """
import platform, torch, causal_conv1d_cuda
loaded = {line.split("/")[-1].strip() for line in open("/proc/self/maps") if "libstdc++" in line}
print(platform.libc_ver(), loaded)
x = torch.zeros(1, 8, 8, dtype=torch.int8)
try:
    causal_conv1d_cuda.causal_conv1d_fwd(x, x, None, None, None, x, None, False)
except RuntimeError as error:
    print("raised", error)
"""


def old_system(folder, sysroot):
    """A root with the glibc 2.28 of AlmaLinux 8, and the libstdc++ of GCC 8 as that has it."""
    shutil.copytree(sysroot, folder, symlinks=True)
    client = [sys.executable, ROOT / "orchestrator/host/conda_client.py"]
    subprocess.run([*client, folder / "gcc", DOWNLOADS, "libstdcxx-ng=8", "libgcc-ng=8"], check=True)
    for library in (folder / "gcc/lib").glob("lib[sg][tc][dc]*.so.*"):
        shutil.copy(library, folder / "lib64", follow_symlinks=False)
    return folder


def run_in(root, visible, command):
    script = """
        for folder in /proc /dev /sys "$1"; do mkdir -p "$0$folder"; mount --rbind $folder "$0$folder"; done
        shift
        exec chroot "$0" "$@"
    """
    return subprocess.check_output(
        ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, root, visible, *command], text=True
    )


@pytest.mark.parametrize(("torch", "cuda", "python"), STACKS)
def test_causal_conv1d_needs_nothing_of_the_host(wheelhouse, tmp_path, tmp_path_factory, torch, cuda, python):
    wheelhouse("init", "--python", python, "--cuda", cuda, "--torch", torch)
    wheelhouse("add", "causal-conv1d", "--gpus", "9.0")
    said = wheelhouse("up", env=bare_machine(tmp_path / "machine"), timeout=7200).stderr
    print(said)
    assert "warning" not in said
    [wheel] = wheelhouse.folder.glob(".wheelhouse/store/*/*-manylinux_2_28_*.whl")
    [record] = wheel.parent.glob("*.record.json")
    assert json.loads(record.read_text())["wheels"][0]["audit"]["gpu_archs"] == ["9.0"]
    check_wheel(wheelhouse, wheel, tmp_path, torch, python, tmp_path_factory.mktemp("old") / "root")


def check_wheel(wheelhouse, wheel, tmp_path, torch, python, root):
    [report] = wheelhouse.json("audit", "--json", wheel)
    assert report["problems"] == []

    [fetched] = tmp_path.glob(f"cache/conda/python{python}-*/")
    user = python_with(tmp_path / "venv", f"torch=={torch}", wheel, python=fetched / "bin/python")
    run_usage_check(wheelhouse, user, "causal-conv1d")

    excluded = [word for library in PROVIDED for word in ("--exclude", library)]
    repair = [TOOLS / "auditwheel", "repair", *excluded, "--plat", wheel.stem.split("-")[-1], "--only-plat"]
    subprocess.run(
        [*repair, "--wheel-dir", tmp_path / "repaired", wheel], check=True, env={"PATH": f"{TOOLS}:/usr/bin"}
    )
    with zipfile.ZipFile(next(tmp_path.glob("repaired/*.whl"))) as archive:
        assert not [name for name in archive.namelist() if ".libs/" in name and not name.endswith("/")]

    for newer in [*fetched.glob("lib/libstdc++.so*"), *fetched.glob("lib/libgcc_s.so*")]:
        newer.unlink()
    old_system(root, next(tmp_path.glob("cache/conda/gcc*/*/sysroot")))
    output = run_in(root, tmp_path, [user, "-I", "-c", RAISES])
    print(output)
    assert re.match(r"\('glibc', '2\.28'\) \{'libstdc\+\+\.so\.6\.0\.25'\}\nraised .*input_type", output)


def test_install_a_package_that_has_no_recipe(wheelhouse, tmp_path):
    python = python_with(tmp_path / "venv", "torch==2.11.0")
    result = wheelhouse(
        "install", "torch-spline-conv==1.2.2", "--gpu-archs", "9.0", "--python", python, timeout=7200
    )
    print(result.stdout, result.stderr)
    assert result.stdout.endswith("`import torch_spline_conv` works\n")
    [wheel] = tmp_path.glob("cache/installs/*/*/.wheelhouse/built/*/*.whl")
    assert wheelhouse.json("audit", "--json", wheel)[0]["gpu_archs"] == ["9.0"]
