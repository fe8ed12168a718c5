"""The audit as `build` and `publish` run it."""

import pytest
from support.binaries import LINUX, compile_cuda, compile_library, find_nvcc
from support.repository import OTHER_ARCH, target
from support.wheels import make_wheel


@pytest.fixture
def builds(repository, tmp_path):
    """Has the builder hand in one wheel for each package, with this library in it."""

    def arrange(libraries, **settings):
        for name, library in libraries.items():
            make_wheel(tmp_path / "made", name, tag=LINUX, files={f"{name}/lib.so": library})
        repository.run.write("build_scripts/plain.sh", f"mkdir -p dist && cp {tmp_path}/made/*.whl dist/\n")
        repository.change(wheel_packages=list(libraries), **settings)

    return arrange


def test_an_undefined_symbol_is_not_published(repository, builds, tmp_path):
    builds({"demo": compile_library(tmp_path, "void absent(int); void run() { absent(1); }")})
    assert "needs `absent(int)`" in repository.run("up", status=1).stderr
    assert repository.wheels() == []


def test_a_wheel_of_kernels_may_count_on_what_its_rows_main_wheel_requires(repository, tmp_path):
    """As flashinfer-jit-cache does on apache-tvm-ffi, which only flashinfer-python declares."""
    provider = compile_library(tmp_path, 'extern "C" void TVMFFIErrorSetRaised() {}', name="libffi_demo.so")
    ffi = make_wheel(tmp_path, "ffi", tag=LINUX, files={"ffi/libffi_demo.so": provider})
    calls = 'extern "C" void {0}(); void run() {{ {0}(); }}'

    def build(symbol, metadata, status):
        kernels = {"kernels/lib.so": compile_library(tmp_path, calls.format(symbol))}
        make_wheel(tmp_path / "made", "kernels", tag=LINUX, files=kernels)
        make_wheel(tmp_path / "made", "demo", metadata=metadata)
        return repository.run("build", "--force", status=status).stderr

    script = f"pip install --no-index {ffi} && mkdir -p dist && cp {tmp_path}/made/*.whl dist/\n"
    repository.run.write("build_scripts/plain.sh", script)
    repository.change(wheel_packages=["demo", "kernels"], imports=[])
    assert "TVMFFI" not in build("TVMFFIErrorSetRaised", "Requires-Dist: ffi\n", 0)
    assert "`TVMFFIOther`, which nothing defines" in build("TVMFFIOther", "Requires-Dist: ffi\n", 1)
    assert "`TVMFFIErrorSetRaised`, which nothing defines" in build("TVMFFIErrorSetRaised", "", 1)

    # Where another arch's row makes the main wheel, what that requires is out of sight.
    repository.configure(build_matrix=[target(), target(arch=OTHER_ARCH)])
    next((tmp_path / "made").glob("demo-*")).unlink()
    assert "install its dependencies (demo)" in repository.run("build", "--force").stderr


def test_a_row_with_a_gpu_list_needs_kernels(repository, builds, tmp_path):
    builds({"demo": compile_library(tmp_path, "int x;")}, torch_cuda_arch_list="9.0")
    assert "no GPU kernels at all" in repository.run("up", status=1).stderr
    repository.change(verify_wheel_archs=False)
    repository.run("up")


def test_a_cuda_row_without_a_gpu_list_or_kernels_gets_a_warning(repository, tmp_path):
    find_nvcc()
    needs = "Requires-Dist: nvidia-nccl-cu12\nRequires-Dist: nvidia-cudnn-cu13\n"
    wheel = make_wheel(tmp_path, version="1.0+cu128", metadata=needs)
    repository.run.write("build_scripts/plain.sh", f"cp {wheel} dist/\n")
    repository.change(requires_cuda=True, imports=[])
    warnings = repository.run("up").stderr
    assert "it has no GPU kernels, though its component requires CUDA" in warnings
    assert "`nvidia-nccl-cu12`, which is for another CUDA" in warnings
    recorded = repository.records()[0]["wheels"][0]["audit"]["problems"]
    assert [problem["code"] for problem in recorded] == ["wrong-label", "wrong-requirement", "no-gpu-code"]
    repository.change(verify_wheel_archs=False)
    assert "no GPU kernels" not in repository.run("build", "--force").stderr


def test_one_wheel_s_kernels_serve_the_row_and_a_library_can_be_exempt(repository, builds, tmp_path):
    cubin = compile_cuda(tmp_path, "sm_80", name="kernel.cubin")
    builds({"demo": compile_library(tmp_path, "int x;"), "kernels": cubin}, torch_cuda_arch_list="8.0;9.0")
    errors = repository.run("up", status=1).stderr
    assert "kernels/lib.so lacks machine code for 9.0" in errors
    assert "no GPU kernels" not in errors
    repository.change(exempt_libraries=["kernels/*"])
    repository.run("up")
    assert [wheel["audit"]["gpu_archs"] for wheel in repository.records()[0]["wheels"]] == [[], ["8.0"]]


def test_publish_checks_again_and_the_record_keeps_the_result(repository, builds, tmp_path):
    source = "#include <pthread.h>\nvoid* start = (void*)pthread_create;"
    builds({"demo": compile_library(tmp_path, source, "-Wl,-rpath,/home/ci", language="c")})
    assert "looks for libraries in /home/ci" in repository.run("build").stderr
    repository.change(max_glibc="2.28")
    assert "max_glibc allows 2.28" in repository.run("publish", status=1).stderr
    repository.change(max_glibc="2.34")
    repository.run("publish")
    recorded = repository.records()[0]["wheels"][0]["audit"]
    assert (recorded["glibc"], recorded["problems"][0]["code"]) == ("2.34", "build-path")


def test_a_retagged_wheel_passes(repository, audit):
    repository.run("up")
    repository.upstream.commit("second")
    repository.run("up")
    (retagged,) = repository.store.glob("*/demo-1.0-*-py3-none-any.whl")
    audit(retagged)
