"""Each GPU's share of a CUDA file is compiled once, and gives what plain nvcc would."""

import shutil

import pytest
from support.gpu_targets import KERNEL, cached_steps, gencode


def assert_same_as_plain(kernels):
    assert kernels.disassembly() == kernels.disassembly("plain-a.cu.o")


def test_an_added_gpu_is_compiled_alone_and_a_removed_one_costs_nothing(kernels):
    with_ptx = gencode(80, 90) + " -gencode arch=compute_90,code=compute_90"
    assert cached_steps(kernels.compile(gencode(80), plain=gencode(80))) == (0, 1, 0, 1)
    assert_same_as_plain(kernels)
    assert cached_steps(kernels.compile(with_ptx, plain=with_ptx)) == (1, 2, 1, 2)
    assert_same_as_plain(kernels)
    assert kernels.archs() == ({"8.0", "9.0"}, {"9.0"})
    assert cached_steps(kernels.compile(gencode(90), plain=gencode(90))) == (1, 1, 1, 1)
    assert_same_as_plain(kernels)


def test_a_header_that_only_one_gpus_pass_reads_is_noticed(kernels):
    choice = '#if __CUDA_ARCH__ == 900\n#include "hopper.h"\n#else\n#define VALUE 2\n#endif\n'
    kernels.commit({"value.h": choice, "hopper.h": "#define VALUE 3\n"})
    both = gencode(80, 90)
    kernels.compile(both)
    before = kernels.disassembly()
    kernels.commit({"hopper.h": "#define VALUE 5\n"})
    assert cached_steps(kernels.compile(both, plain=both)) == (1, 2, 1, 2)
    assert kernels.disassembly() != before
    assert_same_as_plain(kernels)


def test_code_that_reads_the_list_of_gpus_is_compiled_again(kernels):
    kernels.commit(
        {"value.h": "constexpr int kGpus[] = {__CUDA_ARCH_LIST__};\n#define VALUE sizeof(kGpus)\n"}
    )
    kernels.compile(gencode(80))
    assert cached_steps(kernels.compile(gencode(80, 90), plain=gencode(80, 90))) == (0, 2, 0, 2)
    assert_same_as_plain(kernels)


def test_cubs_names_follow_the_list_although_the_front_end_does_not_run(kernels):
    reduce = """
    #include <cub/warp/warp_reduce.cuh>
    __global__ void sum(int* out, cub::NullType*) {
      __shared__ cub::WarpReduce<int>::TempStorage storage;
      *out = cub::WarpReduce<int>(storage).Sum(out[threadIdx.x]);
    }
    """
    kernels.commit({"a.cu": reduce})
    kernels.compile(gencode(80))
    assert cached_steps(kernels.compile(gencode(80, 90), plain=gencode(80, 90)))[:2] == (1, 2)
    assert "SM_800_900" in "".join(kernels.disassembly())
    assert_same_as_plain(kernels)


def test_another_flag_is_a_miss_and_a_warning_is_repeated_on_a_hit(kernels):
    kernels.commit(
        {"a.cu": KERNEL + "__global__ void idle() {\n#ifdef __CUDA_ARCH__\nint unused;\n#endif\n}\n"}
    )
    kernels.compile(gencode(80))
    assert cached_steps(kernels.compile(gencode(80) + " -Xptxas -O1")) == (1, 1, 0, 1)
    assert '"unused" was declared but never referenced' in kernels.log()
    assert cached_steps(kernels.compile(gencode(80) + " --use_fast_math"))[:2] == (0, 1)


def test_nvccs_variables_reach_each_step(kernels):
    kernels.commit({"value.h": "#define VALUE (ONE + TWO + THREE)\n"})
    kernels.aim(gencode(80), plain=gencode(80))
    variables = kernels.config["components"]["demo"]["extra_env"]
    for three in (3, 4):
        flags = {"NVCC_PREPEND_FLAGS": "-DONE=1 -O2", "NVCC_APPEND_FLAGS": f"-DTWO=2 -DTHREE={three}"}
        kernels.change(extra_env=variables | flags)
        assert cached_steps(kernels.build().stderr) == (0, 1, 0, 1)
        assert_same_as_plain(kernels)


def test_the_steps_travel_with_the_objects_and_damaged_ones_are_made_again(kernels, tmp_path):
    kernels.compile(gencode(80))
    # The object is a hit, so no step is asked for.
    kernels.compile(gencode(80), "--cache-out", tmp_path / "out")
    other = {"WHEELHOUSE_CACHE_DIR": str(tmp_path / "other")}
    # The toolkit's path counts, and a fetched toolkit would move with the cache.
    if fetched := next(tmp_path.glob("cache/cuda/*/nvidia/cu13"), None):
        other["CUDA_HOME"] = str(fetched)
    shutil.rmtree(kernels.folder / ".wheelhouse")
    kernels.folder = kernels.run.folder = kernels.folder.rename(tmp_path / "elsewhere")
    both = gencode(80, 90)
    assert cached_steps(kernels.compile(both, "--cache-in", tmp_path / "out", plain=both, env=other))[:2] == (
        1,
        2,
    )
    assert_same_as_plain(kernels)

    for step in (tmp_path / "other").glob("compiled/**/steps/*"):
        step.write_bytes(step.read_bytes()[:-9])
    assert cached_steps(kernels.compile(gencode(90), plain=gencode(90), env=other)) == (0, 1, 0, 1)
    assert_same_as_plain(kernels)


@pytest.mark.parametrize("options", ["-rdc=true", "-G", "--keep", "-dc -gencode arch=compute_80,code=lto_80"])
def test_a_call_that_is_not_fully_understood_is_left_to_nvcc(kernels, options):
    assert cached_steps(kernels.compile(f"{gencode(80)} {options}")) is None
    assert kernels.archs()[0] == {"8.0"}


def test_an_error_in_one_gpus_pass_is_reported_and_not_kept(kernels):
    kernels.commit(
        {"value.h": "#if __CUDA_ARCH__ == 900\n#define VALUE missing\n#else\n#define VALUE 1\n#endif\n"}
    )
    kernels.aim(gencode(80, 90))
    for _ in range(2):
        assert 'identifier "missing" is undefined' in kernels.build(status=1).stderr
