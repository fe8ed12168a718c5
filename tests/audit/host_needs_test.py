"""What a machine must supply: from the audit, through the record and the site, to `doctor`."""

import json
import subprocess
import sys

import pytest
from support.binaries import LINUX, NVIDIA_TOOLS, compile_cuda, compile_library
from support.local_environment import H100, problems
from support.repository import ARCH
from support.wheels import make_wheel

# GCC 9 gave this constructor its own symbol, in GLIBCXX_3.4.26.
SOURCE = """#include <sstream>
extern int nodes;
std::ostringstream* stream() { return nodes ? new std::ostringstream : nullptr; }"""


def test_a_host_library_and_libstdcxx_are_recorded_shown_and_looked_for(here, repository, tmp_path):
    compile_library(tmp_path / "host", "int nodes;", name="libdemonuma.so.1")
    files = {"demo/libdemo.so": compile_library(tmp_path, SOURCE, "-Wl,host/libdemonuma.so.1")}
    wheel = make_wheel(tmp_path, tag=LINUX, files=files)
    repository.run.write("build_scripts/plain.sh", f"cp {wheel} dist/\n")
    repository.run.environment["LD_LIBRARY_PATH"] = str(tmp_path / "host")
    repository.run("up")

    recorded = repository.records()[0]["wheels"][0]["audit"]["host"]
    assert (recorded["libraries"], recorded["glibcxx"]) == (["libdemonuma.so.1"], "3.4.26")
    [listed] = json.loads((repository.site / "wheels.json").read_text())["stacks"][0]["wheels"]
    assert listed["host"] == recorded
    page = (repository.site / "details/demo/index.html").read_text()
    assert "libdemonuma.so.1, libstdc++ with GLIBCXX_3.4.26" in page

    def found(status):
        report = here.report("--index", repository.site, wheel, status=status)
        return problems(report["index"]["packages"][0]), problems(report["wheels"][0])

    assert found(0) == ({}, {})
    del repository.run.environment["LD_LIBRARY_PATH"]
    in_index, as_file = found(1)
    assert in_index["host-library"]["message"] == "it needs libdemonuma.so.1, which this machine lacks"
    assert "libdemonuma.so.1" in as_file["missing-library"]["message"]

    # A copy that a package keeps for itself does not count.
    compile_library(here.site_packages / "other", "int x;", "-nostdlib", name="libstdc++.so.6")
    assert list(found(1)[0]) == ["host-library"]
    summary = repository.site / "wheels.json"
    summary.write_text(summary.read_text().replace("3.4.26", "3.4.99"))
    assert found(1)[0]["libstdc++"]["message"].startswith("it needs GLIBCXX_3.4.99, which /")


def test_a_library_that_a_package_brings_is_not_the_hosts(audit, tmp_path):
    def needing(name):
        compile_library(tmp_path / "libs", "int x;", name=name)
        source = "extern int x; int f() { return x; }"
        return {"libdemo.so": compile_library(tmp_path, source, f"-Wl,libs/{name}")}

    toolkit = ("--libs", tmp_path / "libs")
    assert audit(needing("libcublas.so.13"), *toolkit)["host"] == {"libraries": ["libcublas.so.13"]}
    assert "host" not in audit(needing("libcublas.so.13"), *toolkit, metadata="Requires-Dist: torch\n")
    assert "host" not in audit(needing("libcuda.so.1"))
    absent = {"metadata": "Requires-Dist: ffi\n", "warning": "missing-library"}
    assert "host" not in audit(needing("libffi_demo.so.1"), "--against", sys.executable, **absent)


def test_what_only_a_plug_in_needs_is_optional(here, audit, repository, tmp_path):
    compile_library(tmp_path / "host", "int ranks;", name="libdemompi.so.40")
    source = "#include <pthread.h>\nextern int ranks; void* uses[] = {&ranks, (void*)pthread_create};"
    files = {
        "demo/libcore.so": compile_library(tmp_path, "int x;"),
        "demo/libplug.so": compile_library(tmp_path, source, "-Wl,host/libdemompi.so.40"),
    }
    report = audit(files, "--against", sys.executable, warning="missing-library")
    assert report["host"] == {"optional_libraries": ["libdemompi.so.40"]}
    audit(files, tag=f"py3-none-manylinux_2_28_{ARCH}", warning="glibc-too-new")
    audit(files, "--max-glibc", "2.28", error="glibc-too-new")

    # Where it is built, it must load.
    wheel = make_wheel(tmp_path, tag=LINUX, files=files)
    repository.run.write("build_scripts/plain.sh", f"cp {wheel} dist/\n")
    assert "which nothing here provides" in repository.run("up", status=1).stderr
    repository.run("up", env={"LD_LIBRARY_PATH": str(tmp_path / "host")})
    assert "a part of it needs libdemompi.so.40" in here.doctor("--index", repository.site).stdout


def test_ptx_from_cuda_13_needs_its_driver(here, audit, tmp_path):
    wheel = make_wheel(tmp_path, tag=LINUX, files={"demo/libk.so": compile_cuda(tmp_path, "compute_80")})
    ptx = subprocess.check_output([NVIDIA_TOOLS / "cuobjdump", "-ptx", tmp_path / "libkernels.so"], text=True)
    assert f".version {audit(wheel)['host']['ptx_version']}\n" in ptx

    here.add_nvidia(H100, driver="550.54.15", cuda="12.4")
    found = problems(here.report(wheel, status=1)["wheels"][0])
    assert "of CUDA 12.4, is too old to compile: that takes CUDA 13." in found["ptx"]["message"]
    assert "580" in found["driver"]["fix"]
    here.add_nvidia(H100, driver="999.1", cuda="13.9")
    assert problems(here.report(wheel)["wheels"][0])["ptx"]["severity"] == "warning"


@pytest.mark.skipif(ARCH != "x86_64", reason="it is about x86_64")
def test_the_cpu_level(here, tmp_path):
    library = compile_library(tmp_path, "int x;", "-march=x86-64-v3", "-mneeded")
    wheel = make_wheel(tmp_path, tag=LINUX, files={"libdemo.so": library})
    (here.folder / "proc").mkdir()
    flags = "processor\t: 0\nflags\t\t: sse2 cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3 avx"
    (here.folder / "proc/cpuinfo").write_text(flags)
    assert "it needs an x86-64-v3 CPU, and this one reaches v2" in here.doctor(wheel, status=1).stdout
    (here.folder / "proc/cpuinfo").write_text(flags + " abm avx2 bmi1 bmi2 f16c fma movbe xsave\n")
    here.doctor(wheel)
