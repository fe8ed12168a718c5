"""Libraries that load where they were built, and not everywhere."""

import struct
import subprocess
import sys

import pytest
from support.binaries import LINUX, compile_library
from support.program import TOOLS
from support.repository import ARCH
from support.wheels import make_wheel

MANYLINUX = f"py3-none-manylinux_2_28_{ARCH}"
MODULE = "void* PyInit_ext(void) { return 0; }"
LOADS_A = "import ctypes, os; ctypes.CDLL(os.path.dirname(__file__) + '/liba.so')"
only_x86 = pytest.mark.skipif(ARCH != "x86_64", reason="it is about x86_64")


def c_library(folder, source, *options, **name):
    return compile_library(folder, source, *options, language="c", **name)


def load_error(library):
    command = [sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}')"]
    return subprocess.run(command, capture_output=True, text=True).stderr


def two_libraries(folder, *options):
    return {
        "demo/lib/libg.so": c_library(folder, "int g;", name="libg.so"),
        "demo/liba.so": c_library(folder, "extern int g; int a() { return g; }", "-lg", *options),
    }


def test_a_run_path_into_the_build_folder_fails_the_row(repository, tmp_path):
    repository.run.write("build_scripts/plain.sh", f"cp {tmp_path}/made/*.whl dist/\n")

    def build(run_path, status):
        files = two_libraries(tmp_path, f"-Wl,-rpath,{run_path}") | {"demo/__init__.py": LOADS_A}
        make_wheel(tmp_path / "made", tag=LINUX, files=files)
        return repository.run("up", status=status).stderr

    errors = build(tmp_path, 1)
    assert f"demo/liba.so looks for libg.so in {tmp_path}, which only the build machine has" in errors
    assert "give it the run path $ORIGIN/lib" in errors
    assert repository.wheels() == []
    assert "warning" not in build("$ORIGIN/lib", 0)


def test_the_import_check_does_not_see_the_build_folder(repository, tmp_path):
    """The audit lets this one pass, as a dependency might have the library."""
    source = repository.folder / ".wheelhouse/work" / repository.plan()[0]["id"] / "source"
    files = {"demo/liba.so": two_libraries(tmp_path, f"-Wl,-rpath,{source}")["demo/liba.so"]}
    needs = "Requires-Dist: other; python_version < '3'\n"
    wheel = make_wheel(tmp_path, tag=LINUX, files=files | {"demo/__init__.py": LOADS_A}, metadata=needs)
    repository.run.write("build_scripts/plain.sh", f"cp {tmp_path}/libg.so . && cp {wheel} dist/\n")
    assert "libg.so: cannot open shared object" in repository.run("build", status=1).stderr
    assert (source / "libg.so").exists()


def test_what_else_may_lead_the_loader_to_a_library(audit, tmp_path):
    audit(two_libraries(tmp_path), warning="unreachable-library")
    audit(two_libraries(tmp_path, "-Wl,-rpath,/home/ci:${ORIGIN}/../demo/lib"), warning="build-path")
    files = two_libraries(tmp_path, "-Wl,-rpath,/home/ci")
    audit(files | {"demo/__init__.py": "ctypes.CDLL(here / 'lib/libg.so')"}, warning="build-path")
    first = c_library(tmp_path, "extern int g; int b() { return g; }", "-lg", "-Wl,-rpath,$ORIGIN/demo/lib")
    audit(files | {"demo-1.0.data/platlib/libfirst.so": first}, warning="build-path")


def test_an_executable_stack(audit, tmp_path):
    library = c_library(tmp_path, MODULE, "-Wl,-z,execstack")
    assert audit({"ext.so": library}, warning="executable-stack")["host"] == {"executable_stack": True}
    assert "glibc 2.41" in audit({"ext.so": library}, tag=MANYLINUX, error="executable-stack")["text"]
    with_plug_in = {"ext.so": c_library(tmp_path, MODULE), "libplug.so": library}
    assert "host" not in audit(with_plug_in, tag=MANYLINUX, warning="executable-stack")


def test_a_segment_that_the_real_loader_refuses(audit, tmp_path):
    library = bytearray(c_library(tmp_path, "int x = 1;"))
    (table,), (count,) = struct.unpack_from("<Q", library, 32), struct.unpack_from("<H", library, 56)
    last_load = max(at for at in range(table, table + 56 * count, 56) if library[at : at + 4] == b"\1\0\0\0")
    declares_more = library.copy()
    struct.pack_into("<Q", declares_more, last_load + 48, 1 << 21)
    assert "before 2.35" in audit({"libdemo.so": declares_more}, tag=MANYLINUX, error="misaligned")["text"]
    audit({"libdemo.so": declares_more}, warning="misaligned")

    library[last_load + 8] ^= 8
    (tmp_path / "libdemo.so").write_bytes(library)
    assert "aligned" in load_error(tmp_path / "libdemo.so")
    audit({"libdemo.so": library}, error="misaligned")


def test_small_pages_on_arm(audit, tmp_path):
    def for_arm(page):
        library = c_library(tmp_path, "int x = 1;", "-nostdlib", f"-Wl,-z,max-page-size={page}")
        return {"libdemo.so": library[:18] + struct.pack("<H", 183) + library[20:]}

    tag = "py3-none-linux_aarch64"
    assert audit(for_arm(4096), tag=tag, warning="page-size")["host"] == {"max_page_size": 4096}
    audit(for_arm(65536), tag=tag)


def test_static_thread_local_storage_as_the_real_loader_finds_too(audit, tmp_path):
    source = "__thread char block[65536]; char* get(void) { return block; }"
    audit({"libdemo.so": c_library(tmp_path, source)})
    assert load_error(tmp_path / "libdemo.so") == ""
    audit({"libdemo.so": c_library(tmp_path, source, "-ftls-model=initial-exec")}, warning="static-tls")
    assert "static TLS" in load_error(tmp_path / "libdemo.so")


@only_x86
def test_a_library_that_is_marked_for_a_newer_cpu(audit, tmp_path):
    audit({"libdemo.so": c_library(tmp_path, "int x;", "-march=x86-64", "-mneeded")})
    files = {"libdemo.so": c_library(tmp_path, "int x;", "-march=x86-64-v3", "-mneeded")}
    assert audit(files, warning="cpu-level")["host"] == {"x86_level": 3}


@pytest.mark.parametrize(
    ("needed", "version", "problem"),
    [
        ("libgcc_s.so.1", "GCC_12.0.0", {"error": "library-too-new"}),
        ("libz.so.1", "ZLIB_1.2.12", {"error": "library-too-new"}),
        ("libz.so.1", "ZLIB_1.2.9", {}),
        ("libc.so.6", "GLIBC_PRIVATE", {"warning": "private-glibc"}),
        ("libnuma.so.1", "libnuma_1.1", {"warning": "not-manylinux"}),
        ("libX11.so.6", "X", {}),
        ("libpython3.11.so.1.0", "X", {"warning": "links-libpython", "tag": LINUX}),
    ],
)
def test_system_libraries_against_the_tag(audit, tmp_path, needed, version, problem):
    (tmp_path / "map").write_text(f"{version} {{ global: *; }};")
    c_library(tmp_path / "system", "int f;", "-nostdlib", "-Wl,--version-script=../map", name=needed)
    source = MODULE + "extern int f; int get(void) { return f; }"
    module = c_library(tmp_path, source, "-nostdlib", f"-Wl,system/{needed}")
    audit({"ext.so": module}, **({"tag": MANYLINUX} | problem))


def test_the_other_c_library(audit, tmp_path):
    files = {"libdemo.so": c_library(tmp_path, "#include <stdio.h>\nvoid* f = puts;")}
    audit(files, tag=f"py3-none-musllinux_1_2_{ARCH}", error="wrong-libc")
    musl = ["--replace-needed", "libc.so.6", f"libc.musl-{ARCH}.so.1"]
    subprocess.run([TOOLS / "patchelf", *musl, tmp_path / "libdemo.so"], check=True)
    files = {"libdemo.so": (tmp_path / "libdemo.so").read_bytes()}
    audit(files, tag=MANYLINUX, error="wrong-libc", warning="not-manylinux")


def test_the_stable_abi(audit, tmp_path):
    def calling(function):
        return {"ext.abi3.so": c_library(tmp_path, f"void {function}(void); void* f = {function};")}

    def tag(python):
        return LINUX.replace("py3-none", f"{python}-abi3")

    files = calling("PyType_GetName")
    audit(files, tag=tag("cp311"))
    assert "(stable since 3.11)" in audit(files, tag=tag("cp310"), warning="unstable-abi")["text"]
    assert "PyCode_New" in audit(calling("PyCode_New"), tag=tag("cp311"), warning="unstable-abi")["text"]
