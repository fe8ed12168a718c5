import subprocess
import sys
import venv

import pytest
from support.binaries import LINUX, compile_library
from support.program import PYTHON

DECLARATION = "#include <string>\nnamespace c10 {{ void fail({}); std::string version(); }}\n"


def make_torch(folder, abi=1, parameters="std::string, int"):
    source = DECLARATION.format(parameters) + f"void c10::fail({parameters}) {{}}"
    source += 'std::string c10::version() { return ""; }'
    compile_library(folder, source, f"-D_GLIBCXX_USE_CXX11_ABI={abi}", name="libc10.so")
    return folder


def make_extension(folder, abi=1):
    source = DECLARATION.format("std::string, int") + 'void run() { c10::fail("", 1); }'
    return {
        "ext.so": compile_library(make_torch(folder, abi), source, f"-D_GLIBCXX_USE_CXX11_ABI={abi}", "-lc10")
    }


def calling(folder, function, *options):
    source = f"void {function}(void); void run(void) {{ {function}(); }}"
    return {"ext.so": compile_library(folder, source, *options, language="c")}


def defining(folder, function, name, *options):
    return compile_library(folder, f"void {function}(void) {{}}", *options, name=name, language="c")


@pytest.fixture
def environment(tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    return tmp_path / "venv/bin/python", tmp_path / f"venv/lib/python{PYTHON}/site-packages"


@pytest.mark.parametrize("abi", [0, 1])
def test_the_other_string_abi(audit, tmp_path, abi):
    files = make_extension(tmp_path / "same", abi)
    assert not audit(files)["symbols_checked"]
    assert audit(files, "--libs", tmp_path / "same")["symbols_checked"]
    text = audit(files, "--libs", make_torch(tmp_path / "other", 1 - abi), error="undefined-symbol")["text"]
    assert f"`c10::fail(std::{'__cxx11::' * abi}string, int)`" in text
    assert f"_GLIBCXX_USE_CXX11_ABI={abi}, and libc10.so with {1 - abi}" in text


def test_another_torch_version_as_the_real_loader_finds_too(audit, tmp_path, environment):
    python, site = environment
    files = make_extension(tmp_path / "built")
    assert "libc10.so" in audit(files, "--against", python, error="missing-library")["text"]

    make_torch(site / "torch/lib", parameters="std::string, unsigned")
    (site / "torch-2.9.0.dist-info").mkdir()
    # A dependency that is not installed is no excuse for a symbol of torch's.
    report = audit(files, "--against", python, error="undefined-symbol", metadata="Requires-Dist: einops\n")
    assert (
        "than torch 2.9.0 (libc10.so has `c10::fail(std::__cxx11::string, unsigned int)`)" in report["text"]
    )
    load = [
        python,
        "-c",
        f"from ctypes import CDLL; CDLL('{site}/torch/lib/libc10.so'); CDLL('built/libdemo.so')",
    ]
    assert (
        "undefined symbol: _ZN3c104fail"
        in subprocess.run(load, cwd=tmp_path, capture_output=True, text=True).stderr
    )

    make_torch(site / "torch/lib")
    audit(files, "--against", python)
    subprocess.run(load, cwd=tmp_path, check=True)


def test_the_interpreter_s_symbols(audit, tmp_path):
    audit(calling(tmp_path, "PyErr_Clear"), "--against", sys.executable)
    files = calling(tmp_path, "PyFuture_Call")
    assert "another Python" in audit(files, "--against", sys.executable, error="undefined-symbol")["text"]
    audit(files, "--libs", tmp_path)
    audit(
        files,
        "--against",
        sys.executable,
        tag=LINUX.replace("py3-none", "cp38-cp38"),
        error="wrong-interpreter",
    )


def test_weak_symbols_the_driver_and_the_wheel_s_own_libraries(audit, tmp_path, wheelhouse):
    nothing = ("--libs", wheelhouse.folder)
    weak = "void hook(void) __attribute__((weak)); void run(void) { hook(); }"
    audit({"ext.so": compile_library(tmp_path, weak, language="c")}, *nothing)
    defining(tmp_path, "cuInit", "libcuda.so.1")
    audit(calling(tmp_path, "cuInit", "-l:libcuda.so.1"), *nothing)
    core = {"demo/libcore.so": defining(tmp_path, "core", "libcore.so")}
    audit(calling(tmp_path, "core", "-lcore", "-Wl,-rpath,$ORIGIN/demo") | core, *nothing)
    audit(calling(tmp_path, "cudaMalloc"), *nothing, error="undefined-symbol")


def test_a_symbol_of_another_version(audit, tmp_path):
    for version in ("V1", "V2"):
        (tmp_path / f"{version}.map").write_text(f"{version} {{ global: *; }};")
        defining(tmp_path / version, "f", "libdep.so", f"-Wl,--version-script=../{version}.map")
    files = calling(tmp_path / "V2", "f", "-ldep")
    audit(files, "--libs", tmp_path / "V2")
    assert "`f@V2`" in audit(files, "--libs", tmp_path / "V1", error="undefined-symbol")["text"]


def test_a_declared_dependency(audit, tmp_path, environment):
    python, site = environment
    defining(tmp_path, "dep", "libdep.so")
    linked, unlinked = calling(tmp_path, "dep", "-ldep"), calling(tmp_path, "dep")
    requires = {"metadata": "Requires-Dist: Dep_Core>=1\n"}
    assert "(dep-core)" in audit(linked, "--against", python, warning="missing-library", **requires)["text"]
    audit(unlinked, "--against", python, warning="undefined-symbol", **requires)
    audit(linked, "--against", python, error="missing-library", metadata="Requires-Dist: x; extra == 'dev'\n")

    defining(site / "dep", "dep", "libdep.so")
    (site / "dep_core-1.dist-info").mkdir()
    (site / "dep_core-1.dist-info/RECORD").write_text("dep/libdep.so,,\n")
    audit(linked, "--against", python, **requires)
    audit(unlinked, "--against", python, **requires)
    audit(unlinked, "--against", python, error="undefined-symbol")

    (site / "dep_core-1.dist-info/RECORD").write_text("dep/lib")
    text = audit(linked, "--against", python, error="unreadable", **requires)["text"]
    assert "dep_core-1.dist-info: row 1 of RECORD" in text


def test_a_template_that_was_never_instantiated(audit, tmp_path):
    source = "template <int N> void launch(); template <> void launch<64>() {} void run() { launch<128>(); }"
    files = {"ext.so": compile_library(tmp_path / "built", source)}
    report = audit(
        files, "--against", sys.executable, error="undefined-symbol", metadata="Requires-Dist: einops\n"
    )
    assert "`void launch<128>()`" in report["text"]
    assert "left out of its link" in report["text"]
