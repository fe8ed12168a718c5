"""The Python, the compiler and the CUDA 12 toolkit that come from conda-forge."""

import json
import re
import shutil
import subprocess
import zipfile

import pytest
from support.conda import bare_machine, conda_mirror
from support.extensions import Extension
from support.program import ROOT, TOOLS
from support.repository import ARCH, target

# Each line needs something that the libstdc++ of an older system lacks, or keeps in its own way.
MODERN_LIBRARY = r"""
#include <charconv>
#include <condition_variable>
#include <filesystem>
#include <iostream>
#include <mutex>
#include <regex>
#include <sstream>
#include <thread>
extern "C" void speak() {
  std::ostringstream text;
  std::once_flag once;
  const auto write = [&] { text << 1.5 << std::filesystem::path("a/b.c").stem(); };
  std::thread([&] { std::call_once(once, write); }).join();
  char digits[9] = {};
  std::to_chars(digits, digits + 8, 0.25);
  try {
    std::rethrow_exception(std::make_exception_ptr(std::runtime_error(digits)));
  } catch (const std::exception& error) {
    text << error.what() << std::regex_match("ab", std::regex("[a-b]+"));
  }
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable().wait(lock, [] { return true; });
  std::cout << text.str() << ' ' << 42 << std::endl;
}
"""
LOAD = "import ctypes, os; ctypes.CDLL(os.path.dirname(__file__) + '/demo_libs/libdemo.so').speak()"


@pytest.fixture
def extension(wheelhouse):
    return Extension(wheelhouse)


def link_with(extension, flags):
    script = extension.folder / "build_scripts/custom.sh"
    script.write_text(script.read_text().replace("c++ -shared ./*.o", f"c++ -shared ./*.o {flags}"))


def unpacked(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def run_paths(library):
    dynamic = subprocess.check_output(["readelf", "--dynamic", library], text=True)
    return re.findall(r"Library r\w*path: \[(.*)\]", dynamic)


def test_a_cuda_12_row_needs_no_python_compiler_or_toolkit_of_the_host(wheelhouse, tmp_path):
    shutil.copytree(ROOT / "examples/cuda-example", wheelhouse.folder / "example")
    wheelhouse("init", "--python", "3.10", "--cuda", "12.4.1", "--torch", "2.6.0")
    wheelhouse("add", "cuda-example", "--path", "example", "--gpus", "9.0")
    (tmp_path / "scratch").mkdir()
    (tmp_path / "cache").rename(tmp_path / "scratch/cache")
    (tmp_path / "cache").symlink_to("scratch/cache")
    said = wheelhouse("up", env=bare_machine(tmp_path / "machine")).stderr
    for subject in ("Python 3.10", "GCC 12.4.0 for glibc 2.28", "CUDA 12.4"):
        assert f"installing {subject} from conda-forge" in said
    assert "warning" not in said
    flags = "import sysconfig; print(sysconfig.get_config_var('LDSHARED'))"
    assert "/cache/" not in subprocess.getoutput(f'{tmp_path}/cache/conda/python*/bin/python -c "{flags}"')
    assert "from the cache: 0 of 2 CUDA files" in said

    [wheel] = wheelhouse.folder.glob(".wheelhouse/store/*/*.whl")
    assert wheel.name.endswith(f"manylinux_2_28_{ARCH}.whl")
    [library] = unpacked(wheel, tmp_path / "files").rglob("*.so")
    assert run_paths(library) == []
    [file] = wheel.parent.glob("*.record.json")
    record = json.loads(file.read_text())
    assert record["import_check"]["modules"] == ["cuda_example"]
    assert record["wheels"][0]["audit"]["gpu_archs"] == ["9.0"]
    assert re.search(r"\bpython-3\.10\.\d+-\w+", record["toolchain"]["conda_python"])
    assert re.search(r"\bcuda-nvcc-tools-12\.4\.\d+-\w+", record["toolchain"]["conda_cuda"])
    assert re.search(r"\bsysroot_\S+-2\.28-\w+", record["toolchain"]["conda_compiler"])


@pytest.mark.parametrize(
    "glibc", ["2_28", *(pytest.param(other, marks=pytest.mark.full) for other in ("2_17", "2_34"))]
)
def test_modern_cpp_gets_the_tag_that_auditwheel_gives_it_and_runs(extension, glibc):
    extension.commit({"src/a.cpp": MODERN_LIBRARY})
    (extension.upstream.folder / "module.py").write_text(LOAD)
    extension.upstream.git("commit", "--all", "--message", "load it")
    link_with(extension, "-pthread")
    extension.configure(manylinux=glibc)
    wheel = extension.folder / extension.build().stdout.strip()
    assert wheel.name.endswith(f"manylinux_{glibc}_{ARCH}.whl")
    assert '1.5"b"0.251 42\n' in extension.log("*.imports.log")
    shown = " ".join(subprocess.check_output([TOOLS / "auditwheel", "show", wheel], text=True).split())
    assert int(re.search(r'platform tag: "manylinux_2_(\d+)_', shown)[1]) <= int(glibc[2:])
    assert extension.run.json("audit", "--json", wheel)[0]["ok"]


@pytest.mark.full
def test_the_tag_is_withheld_or_the_row_fails_where_the_audit_does_not_prove_it(extension, tmp_path):
    extension.commit({"src/a.cpp": "int a() { return 1; }"})
    extension.configure(manylinux="2_28")
    link_with(extension, "-Wl,--no-as-needed -lgomp")
    result = extension.build()
    assert "needs libgomp.so.1, which not every system has" in result.stderr
    assert result.stdout.endswith(f"-linux_{ARCH}.whl\n")

    extension.commit({"src/a.cpp": "#include <zstd.h>"})
    assert "`manylinux: false` on the component" in extension.build(status=1).stderr

    extension.commit({"src/a.cpp": "#include <dlfcn.h>\nvoid* a() { return dlopen(0, 0); }"})
    extension.script()
    extension.change(extra_env={"PATH": "/usr/bin:/bin:" + str(TOOLS)})
    assert "needs glibc 2.34, but manylinux allows 2.28" in extension.build(status=1).stderr
    extension.change(manylinux=False)
    assert extension.build().stdout.endswith(f"-linux_{ARCH}.whl\n")


def test_only_a_row_that_has_the_key_is_rebuilt_for_it(builds):
    builds.add_component("pure", portable=True)
    builds.add_component("host", manylinux=False)
    builds.run("up")
    builds.configure(manylinux="2_28")
    reasons = {row["component"]: row["reason"] for row in builds.plan() if row["action"] == "build"}
    assert reasons == {"demo": "manylinux none -> 2.28"}
    builds.configure(build_matrix=[target(cuda="11.8.0")])
    builds.change(requires_cuda=True)
    assert "set `manylinux: false`" in builds.build("--component", "demo", status=1).stderr
    builds.configure(manylinux="2_31")
    assert 'write "2_17", "2_28" or "2_34"' in builds.run("check", status=1).stderr


def test_no_run_path_leads_into_the_cache(extension, tmp_path):
    extension.commit({"src/a.cpp": "int a() { return 1; }"})
    link_with(extension, f"-Wl,-rpath,{tmp_path}/cache/lib:'$ORIGIN'")
    result = extension.build()
    assert "build machine" not in result.stderr
    files = unpacked(extension.folder / result.stdout.strip(), tmp_path / "files")
    assert run_paths(files / "demo_libs/libdemo.so") == ["$ORIGIN"]


@pytest.mark.parametrize(("major", "is_replaced"), [(13, False), (14, True)])
def test_a_host_compiler_that_nvcc_would_refuse_is_replaced(builds, major, is_replaced):
    programs = {
        "bin/c++": f"echo '#define __GNUC__ {major}'",
        "cuda/bin/nvcc": "echo Cuda compilation tools, release 12.4, V12.4.131",
    }
    for name, script in programs.items():
        builds.run.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    builds.run.write("cuda/include/cuda_runtime.h", "")
    builds.configure(build_matrix=[target(cuda="12.4.1")])
    builds.change(requires_cuda=True)
    path = f"{builds.folder}/bin:{TOOLS}:/usr/bin:/bin"
    builds.run("up", env={"PATH": path, "CUDA_HOME": str(builds.folder / "cuda")})
    assert ("12.4.0, glibc 2.28" in builds.records()[0]["toolchain"]["cxx"]) == is_replaced


@pytest.mark.parametrize(
    "setting",
    [
        "channel_alias: {url}",
        "custom_channels:\n  conda-forge: {url}/",
        "channels: [defaults, '{url}/conda-forge']",
        "mirrored_channels:\n  conda-forge: ['{url}/conda-forge']",
        "channel_alias: http://mirror.invalid\nproxy_servers:\n  http: {url}",
    ],
)
def test_condas_mirror_and_proxy_are_followed(builds, tmp_path, setting):
    builds.configure(build_matrix=[target(python="3.99")])
    with conda_mirror() as mirror:
        mirror.answer = lambda request: (mirror.asked.append(request.path), request.send_error(404))
        url = mirror.url.replace("://", "://user:secret@")
        (tmp_path / "condarc").write_text(setting.format(url=url))
        error = builds.build(env={"CONDARC": str(tmp_path / "condarc")}, status=1).stderr
    assert "cannot install python 3.99.*" in error
    assert "secret" not in error
    assert any("/conda-forge/noarch/" in path for path in mirror.asked)
