"""Whether a given wheel will work, with libraries from the real compilers."""

import json
import re
import shutil
import subprocess

import pytest
from support.local_environment import A100, H100, problems
from support.repository import ARCH, OTHER_ARCH
from support.wheels import make_wheel

TAG = f"py3-none-linux_{ARCH}"


def library(folder, file, source, *command):
    (folder / file).write_text(source)
    subprocess.run([*command, "-shared", file, "-o", "library.so"], cwd=folder, check=True)
    return {"demo/library.so": (folder / "library.so").read_bytes()}


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc on PATH")
def test_its_kernels_must_cover_the_gpus_as_a_file_and_in_an_index(here, repository, tmp_path):
    kernel = "__global__ void set(int* value) { *value = 1; }"
    nvcc = ["nvcc", "-Xcompiler=-fPIC", "-gencode=arch=compute_90,code=sm_90"]
    wheel = make_wheel(tmp_path, tag=TAG, files=library(tmp_path, "kernel.cu", kernel, *nvcc))
    repository.run.write("build_scripts/plain.sh", f"mkdir -p dist && cp '{wheel}' dist/\n")
    repository.run("up")
    [listed] = json.loads((repository.site / "wheels.json").read_text())["stacks"][0]["wheels"]
    assert (listed["gpu_archs"], listed["glibc"][:2]) == (["9.0"], "2.")

    here.add_nvidia(H100)
    assert f"{wheel.name} will work here" in here.doctor(wheel, "--index", repository.site).stdout
    here.add_nvidia(H100, A100)
    text = here.doctor(wheel, "--index", repository.site, status=1).stdout
    assert "demo/library.so has no code for compute capability 8.0, only for 9.0" in text
    assert "add 8.0 to the torch_cuda_arch_list of demo" in text


def test_an_undefined_symbol_is_named(here, tmp_path):
    source = "namespace c10 { void gone(int); } void call() { c10::gone(1); }"
    wheel = make_wheel(tmp_path, tag=TAG, files=library(tmp_path, "call.cpp", source, "c++", "-fPIC"))
    assert (
        "c10::gone(int)" in problems(here.report(wheel, status=1)["wheels"][0])["undefined-symbol"]["message"]
    )


def test_a_damaged_wheel_will_not_work(here):
    assert (
        "will not work here"
        in here.doctor(here.run.write("demo-1.0-py3-none-any.whl", "PK"), status=1).stdout
    )
    assert "there is no file" in here.doctor("absent-1.0-py3-none-any.whl", status=1).stderr


def test_each_wheel_gets_its_own_verdict(here, tmp_path):
    here.install_torch()
    wheels = [
        make_wheel(tmp_path),
        make_wheel(tmp_path, tag=f"py3-none-linux_{OTHER_ARCH}"),
        make_wheel(tmp_path, version="1.0+cu13torch2.8"),
        make_wheel(tmp_path, version="2.0", metadata="Requires-Python: ~=2.7\n"),
    ]
    verdicts = here.report(*wheels, status=1)["wheels"]
    assert [list(problems(verdict)) for verdict in verdicts] == [[], ["cpu"], ["torch"], ["python"]]


def install(here, wheel):
    here.uv("pip", "install", "--no-index", "--no-deps", "--python", here.python, wheel)


def test_an_installed_package_is_judged_without_its_wheel(here, tmp_path):
    source = "namespace c10 { void gone(int); } void call() { c10::gone(1); }"
    wheel = make_wheel(tmp_path, tag=TAG, files=library(tmp_path, "call.cpp", source, "c++", "-fPIC"))
    assert "demo is not installed for" in here.doctor("demo", status=2).stderr
    install(here, wheel)
    wheel.unlink()
    text = here.doctor("Demo", status=1).stdout
    assert "The installed demo 1.0 will not work here" in text
    assert "demo/library.so needs `c10::gone(int)`" in text

    mended = library(tmp_path, "call.cpp", "void call() {}", "c++", "-fPIC")["demo/library.so"]
    (here.site_packages / "demo/library.so").unlink()
    assert list(problems(here.report("demo", status=1)["wheels"][0])) == ["damaged-library"]
    (here.site_packages / "demo/library.so").write_bytes(b"")
    assert list(problems(here.report("demo", status=1)["wheels"][0])) == ["damaged-library"]
    (here.site_packages / "demo/library.so").write_bytes(mended)
    assert "The installed demo 1.0 will work here" in here.doctor("demo").stdout
    here.doctor("demo>=1")
    assert "demo 1.0 is installed, which is not ==2" in here.doctor("demo==2", status=1).stderr


def test_a_dependency_that_is_not_installed_excuses_no_missing_library(here, tmp_path):
    here.install_torch()
    library(tmp_path, "runtime.c", "int launch;", "cc", "-Wl,-soname,libcudart.so.9")
    (tmp_path / "library.so").rename(tmp_path / "libcudart.so")
    files = library(tmp_path, "call.c", "int x;", "cc", "-Wl,--no-as-needed", "libcudart.so")
    install(here, make_wheel(tmp_path, tag=TAG, files=files, metadata="Requires-Dist: einops\n"))
    text = here.doctor("demo", status=1).stdout
    assert "needs libcudart.so.9, which nothing here provides" in text
    assert "wheelhouse install demo" in text


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc on PATH")
def test_an_installed_packages_kernels_must_cover_the_gpus(here, tmp_path):
    kernel = "__global__ void set(int* value) { *value = 1; }"
    nvcc = ["nvcc", "-Xcompiler=-fPIC", "-gencode=arch=compute_90,code=sm_90"]
    install(here, make_wheel(tmp_path, tag=TAG, files=library(tmp_path, "kernel.cu", kernel, *nvcc)))
    here.doctor("demo", "--gpu-archs", "9.0")
    assert list(problems(here.report("demo", "--gpu-archs", "8.0", status=1)["wheels"][0])) == ["gpu-arch"]


def test_an_installation_whose_files_are_not_known_gets_no_verdict(here, tmp_path):
    install(here, make_wheel(tmp_path))
    info = here.site_packages / "demo-1.0.dist-info"
    (info / "direct_url.json").write_text(json.dumps({"url": "file:///demo", "dir_info": {"editable": True}}))
    assert "is an editable installation" in here.doctor("demo", status=1).stderr
    (info / "RECORD").unlink()
    assert "was not installed from a wheel" in here.doctor("demo", status=1).stderr


def test_an_environments_folder_stands_for_its_python_and_the_cure_is_printed(here, tmp_path):
    here.install_torch()
    wheel = make_wheel(tmp_path, version="1.0+cu13torch2.8")
    options = ["--python", here.folder / "venv", "--gpus", "9.0;8.0"]
    text = here.doctor(wheel, *options, status=1).stdout
    assert re.search(r"Judged for +compute capability 8.0, 9.0\n", text)
    assert text.endswith(f"wheelhouse install demo --python '{here.python}' --gpu-archs 8.0,9.0\n")
    assert "wheelhouse install" not in here.doctor(make_wheel(tmp_path), *options).stdout
    here.run("audit", wheel, "--against", here.folder / "venv")
    result = here.run("audit", "--json", "ops.so", wheel, status=1)
    assert "is a library, not a wheel" in result.stderr
    assert [report["ok"] for report in json.loads(result.stdout)] == [False, True]


def test_a_folder_that_is_no_environment_does_not_hide_a_program(here):
    (here.run.folder / "python3").mkdir()
    here.run("doctor", "--python", "python3")
