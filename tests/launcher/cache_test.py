"""What the compiler cache reuses, and what it must not."""

import shutil

import pytest
from support.extensions import function, hits, kernel, second_python
from support.fake_torch import make_fake_torch
from support.program import PYTHON, ROOT
from support.repository import ARCH, target

HOST = "C and C++"


def test_a_header_a_flag_or_another_torch_recompiles_what_it_must(extension, tmp_path):
    for version in ("2.11.0", "2.12.0"):
        make_fake_torch(tmp_path / "torch", version)
    extension.commit({"src/a.cpp": function("a"), "src/b.cpp": "#include <torch/api.h>\n"})
    extension.configure(torch_index=(tmp_path / "torch").as_uri())
    extension.change(requires_torch=True)
    cold = extension.build().stderr
    assert hits(cold, HOST) == (0, 2)
    assert all(words in cold for words in ("took ", "compiled 2 files in at most", "MiB  src/a.cpp"))

    extension.upstream.commit("only Python changes")
    assert hits(extension.build().stderr, HOST) == (2, 2)
    extension.commit({"include/value.h": "#define VALUE 2\n"})
    edited = extension.build().stderr
    assert (hits(edited, HOST), "src/a.cpp" in edited) == ((1, 2), True)
    extension.change(extra_env={"FLAG": "-O1"})
    assert hits(extension.build().stderr, HOST) == (0, 2)
    # Its headers are the same, byte for byte.
    extension.configure(build_matrix=[target(torch="2.12.0")])
    assert hits(extension.build().stderr, HOST) == (0, 2)


def test_the_second_python_compiles_only_what_includes_its_headers(extension, tmp_path):
    other, _ = second_python()
    make_fake_torch(tmp_path / "torch")
    extension.commit({"src/a.cpp": "#include <torch/api.h>\n", "src/module.cpp": "#include <patchlevel.h>\n"})
    extension.configure(
        torch_index=(tmp_path / "torch").as_uri(), build_matrix=[target(), target(python=other)]
    )
    extension.change(requires_torch=True)
    extension.build("--python", PYTHON)
    second = extension.build("--python", other).stderr
    assert (hits(second, HOST), "src/module.cpp" in second) == ((1, 2), True)


def test_a_header_that_only_the_host_pass_reads_counts_and_so_do_nvccs_variables(extension):
    host_only = '#ifndef __CUDA_ARCH__\n#include "host.h"\n#endif\n'
    extension.commit({"src/a.cu": kernel("a") + host_only, "include/host.h": "int before;\n"})
    extension.change(requires_cuda=True)
    extension.build()
    extension.commit({"include/host.h": "int after;\n"})
    assert "after" in extension.code(extension.build())[0].split()
    extension.change(extra_env={"NVCC_APPEND_FLAGS": "-Dafter=renamed"})
    assert "renamed" in extension.code(extension.build())[0].split()


def test_a_cmake_build_is_reused_by_the_second_python(wheelhouse):
    other, _ = second_python()
    for folder in ("build_scripts", "examples"):
        shutil.copytree(ROOT / folder, wheelhouse.folder / folder)
    component = "{path: examples/cuda-example, ref: v1, builder: cuda_example, runs_on: ubuntu-24.04, "
    wheelhouse.write(
        "versions.yaml",
        f"build_matrix: {[target(), target(python=other)]}\ncomponents:\n  cuda-example: {component}"
        "requires_torch: false, torch_cuda_arch_list: '9.0', max_jobs: auto}\n",
    )
    assert hits(wheelhouse("build", "--python", PYTHON).stderr) == (0, 2)
    second = wheelhouse("build", "--python", other).stderr
    assert (hits(second), "src/module.cu" in second) == ((1, 2), True)


@pytest.mark.skipif(not shutil.which(f"{ARCH}-linux-gnu-g++"), reason="only Debian's family has that name")
def test_the_compiler_that_debians_python_names_is_cached_too(extension):
    extension.commit({"a.cpp": "int a;\n"})
    extension.builder(f"{ARCH}-linux-gnu-g++ -c a.cpp -o a.o")
    assert [hits(extension.build().stderr, HOST) for _ in range(2)] == [(0, 1), (1, 1)]


def test_remote_storage_is_shared_between_machines(extension, tmp_path):
    extension.commit({"src/a.cpp": function("a")})
    remote = {"CCACHE_REMOTE_STORAGE": f"file:{tmp_path}/remote"}
    extension.build(env=remote)
    assert hits(extension.build(env=remote | extension.on_machine("other")).stderr, HOST) == (1, 1)


def test_a_row_that_compiles_nothing_needs_no_ccache_and_gets_no_report(repository, tmp_path):
    assert "took" not in repository.run("build").stderr
    assert not (tmp_path / "cache/conda").exists()


def test_without_ccache_the_build_goes_on_and_says_so(extension, tmp_path):
    extension.commit({"src/a.cpp": function("a")})
    extension.change(extra_env={"MAMBA_CHANNEL_ALIAS": tmp_path.as_uri()})
    assert "did nothing, as ccache could not be installed" in extension.build().stderr


@pytest.mark.parametrize(
    ("compile", "warning"),
    [
        ("true", "the builder ran no nvcc through the launcher"),
        ('"$WHEELHOUSE_LAUNCHER" nvcc -ptx a.cu', "did nothing for 1 CUDA file"),
    ],
)
def test_a_cache_that_did_nothing_is_warned_of(extension, compile, warning):
    extension.commit({"a.cu": ""})
    extension.builder(compile, requires_cuda=True, torch_cuda_arch_list="9.0", verify_wheel_archs=False)
    assert warning in extension.build().stderr
