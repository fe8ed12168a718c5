"""The Python, torch and CUDA that a builder is given."""

import os
import re
import shutil
import socketserver
import subprocess
import sys
import threading

import pytest
from support.fake_torch import make_fake_torch
from support.program import PROGRAM, PYTHON, ROOT
from support.repository import ARCH, OTHER_ARCH, target
from support.serving import serving
from support.wheels import make_wheel

CPYTHON = "cp" + PYTHON.replace(".", "")
SHOW_TORCH = "python -c 'import torch; print(\"built with\", torch.__version__)'"


@pytest.fixture
def torch_folder(builds):
    builds.builder(SHOW_TORCH, requires_torch=True)
    builds.configure(torch_index=builds.folder.as_uri() + "/torch/{cuda}")
    return builds.folder / "torch/cu130"


@pytest.fixture
def default_index(builds, tmp_path):
    """Variables that make a local index the default one, with the wheels that the test gives."""
    # The build tools come from the real default index, through uv's cache.
    builds.build(env={"WHEELHOUSE_CACHE_DIR": str(tmp_path / "other-cache")})
    tools = next((tmp_path / "other-cache/environments").glob("*/lib/*/site-packages"))
    for info in tools.glob("*.dist-info"):
        make_wheel(tmp_path / "wheels", *info.stem.split("-"), files={})

    def with_torch_for(cuda):
        make_wheel(tmp_path / "wheels", "nvidia-cuda-runtime", f"{cuda}.96")
        needs = f"Requires-Dist: nvidia-cuda-runtime=={cuda}.96\n"
        make_fake_torch(
            tmp_path / "wheels",
            cuda=cuda,
            metadata=needs,
            local=False,
            tag=f"{CPYTHON}-{CPYTHON}-linux_{ARCH}",
        )
        builds.run("index", "--store", tmp_path / "wheels", "--out", tmp_path / "default", cwd=tmp_path)
        builds.builder(SHOW_TORCH, requires_torch=True)
        return {"UV_DEFAULT_INDEX": (tmp_path / "default/simple").as_uri()}

    return with_torch_for


def test_an_environment_is_made_once_even_by_two_processes_at_once(builds, torch_folder):
    make_fake_torch(torch_folder)
    builds.add_component("other", requires_torch=True)
    processes = [builds.run.start("build", "--component", name) for name in ("demo", "other")]
    output = "".join(process.communicate()[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0], output
    assert output.count("installing torch") == 1
    shutil.rmtree(torch_folder)
    assert "installing" not in builds.build().stderr
    assert "built with 2.11.0+cu130" in builds.log()


def test_torch_index_may_be_a_url_and_supplies_dependencies(builds, torch_folder, tmp_path):
    make_fake_torch(torch_folder, metadata="Requires-Dist: wheelhouse-test-dependency\n")
    make_wheel(torch_folder, "wheelhouse-test-dependency")
    builds.run("index", "--store", torch_folder, "--out", tmp_path / "site", cwd=tmp_path)
    builds.builder("python -c 'import torch, wheelhouse_test_dependency'")
    with serving(builds.run, tmp_path / "site") as url:
        builds.configure(torch_index=url + "simple")
        builds.run("up")
    assert builds.records()[0]["toolchain"]["torch"] == "2.11.0+cu130"


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"cuda": "12.8"}, "is for CUDA 12.8, but the row is for CUDA 13.0.2"),
        ({"cuda": None}, "is without CUDA"),
        (
            {"cxx11_abi": False},
            'without the C++11 ABI, so the row\'s wheel could not load; set cxx11_abi: "FALSE"',
        ),
        ({"version": "2.10.0"}, "cannot install torch==2.11.0 from torch_index"),
    ],
)
def test_the_wrong_torch_is_refused_and_not_kept(builds, torch_folder, wrong, message):
    wheel = make_fake_torch(torch_folder, **wrong)
    assert message in builds.build(status=1).stderr
    assert builds.builds == 0
    wheel.unlink()
    make_fake_torch(torch_folder)
    builds.build()


def test_torch_comes_from_the_default_index_if_that_build_is_for_the_rows_cuda(builds, default_index):
    builds.build(env=default_index("13.0"))
    assert "built with 2.11.0+cu130" in builds.log()


def test_otherwise_torchs_own_index_is_asked(builds, default_index):
    environment = default_index("12.8")
    asked = []

    class RefusingProxy(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline().decode())
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), RefusingProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{proxy.server_address[1]}"
        environment |= {
            "HTTPS_PROXY": url,
            "https_proxy": url,
            "NO_PROXY": "",
            "no_proxy": "",
            "UV_HTTP_RETRIES": "0",
        }
        try:
            error = builds.build(env=environment, status=1).stderr
        finally:
            proxy.shutdown()
    assert f"for cu130 and Python {PYTHON}, which the default package index lacks" in error
    assert error.count("\n    torch ") == 1
    assert f"default index has:\n    torch 2.11.0, CUDA 12.8, Python {PYTHON}\n" in error
    assert "/cu130/torch" in error
    assert "pytorch" in asked[0]


def test_what_a_builder_installs_reaches_no_later_build(builds, tmp_path):
    wheel = make_wheel(tmp_path, "leak")
    builds.builder(f"""
        python -c 'import leak' && exit 1
        pip install --no-index {wheel}
        python -c 'import leak'
    """)
    builds.add_component("other", builder="custom")
    builds.build()
    assert "installing" not in builds.build("--component", "demo").stderr


def test_a_builder_may_not_swap_torch(builds, torch_folder, tmp_path):
    make_fake_torch(torch_folder)
    builds.builder(f"pip install --no-index {make_fake_torch(tmp_path, '2.12.0')}")
    assert "installed its own torch 2.12.0+cu130, which hid the row's" in builds.build(status=1).stderr


def test_a_builders_edit_of_torch_reaches_no_later_build(builds, torch_folder):
    make_fake_torch(torch_folder)
    builds.builder("echo '__version__ = 0' >> \"$(python -c 'import torch; print(torch.__file__)')\"")
    assert "something changed the environment" in builds.build().stderr
    builds.builder(SHOW_TORCH)
    builds.build()
    assert "built with 2.11.0+cu130" in builds.log()


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"arch": OTHER_ARCH}, f"it is for {OTHER_ARCH}, and this machine is"),
        ({"python": "3.99"}, "cannot install python 3.99.*"),
        ({"cuda": "11.1.1"}, "no complete CUDA 11.1 toolkit was found"),
    ],
)
def test_a_row_that_this_host_cannot_build_gets_a_reason(builds, row, reason):
    builds.configure(build_matrix=[target(**row)])
    builds.change(requires_cuda=True)
    assert reason in builds.build(status=1).stderr


def test_a_portable_row_builds_with_any_arch_and_python(builds):
    builds.configure(build_matrix=[target(arch=OTHER_ARCH, python="3.99")])
    builds.change(portable=True)
    assert builds.build().stdout.endswith("demo-1.0-py3-none-any.whl\n")


def test_a_matching_host_toolkit_is_used(builds, tmp_path):
    nvcc = builds.run.write(
        "cuda/bin/nvcc", "#!/bin/sh\necho Cuda compilation tools, release 12.8, V12.8.93\n"
    )
    nvcc.chmod(0o755)
    builds.run.write("cuda/include/cuda_runtime.h", "")
    builds.configure(build_matrix=[target(cuda="12.8.1")])
    builds.builder(f"[[ $(command -v nvcc) == {nvcc} && $CUDA_HOME/bin/nvcc == {nvcc} ]]", requires_cuda=True)
    builds.run("up", env={"CUDA_HOME": str(nvcc.parents[1])})
    assert builds.records()[0]["toolchain"]["nvcc"] == "12.8.93"


def test_nvidias_wheels_make_a_toolkit_that_links_the_runtime_and_the_driver(builds, tmp_path):
    source = tmp_path / "a.cu"
    source.write_text(
        "#include <cuda.h>\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); return cuMemFree(0); }"
    )
    script = f"""
        [[ $CUDA_HOME == {tmp_path}/cache/* ]]
        nvcc -c {source} -o a.o
        c++ a.o -L"$CUDA_HOME/lib64" -lcudart -lcuda
        readelf --dynamic a.out
    """
    builds.builder(script, requires_cuda=True)
    builds.build(env={"WHEELHOUSE_CUDA": "wheels"})
    assert {"libcuda.so.1", "libcudart.so.13"} <= set(re.findall(r"Shared library: \[(.+)\]", builds.log()))


@pytest.mark.full
def test_cudnn_and_nccl_join_that_toolkit(builds, tmp_path):
    source = tmp_path / "a.cu"
    source.write_text(
        "#include <cudnn.h>\n#include <nccl.h>\nint main() { return ncclGroupEnd() + cudnnGetVersion(); }"
    )
    builds.builder(f"nvcc {source} -lcudnn -lnccl -lcublas", requires_cuda=True, requires_cudnn=True)
    builds.run("up", env={"WHEELHOUSE_CUDA": "wheels"})
    toolchain = builds.records()[0]["toolchain"]
    assert re.fullmatch(r"9\.\d+\.\d+ 2\.\d+\.\d+", f"{toolchain['cudnn']} {toolchain['nccl']}")


def test_without_uv_the_pinned_one_is_installed(builds, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / f"bin/python{PYTHON}").symlink_to(os.path.realpath(sys.executable))
    (tmp_path / "bin/uv").write_text("#!/bin/sh\nexit 127\n")
    (tmp_path / "bin/uv").chmod(0o755)
    environment = builds.run.environment | {"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    command = [shutil.copy(PROGRAM, tmp_path), "build"]
    result = subprocess.run(command, cwd=builds.folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    pinned = re.search("^uv==.+", (ROOT / "tools/requirements/test.txt").read_text(), re.MULTILINE)[0]
    assert f"installing {pinned} into" in result.stderr
