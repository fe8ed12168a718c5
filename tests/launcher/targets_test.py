"""enforce_arch_list, ptx_from and compare-ptx, with the real nvcc."""

from support.gpu_targets import KERNEL, cached_steps, gencode

PAIR = {"torch_cuda_arch_list": "8.0;9.0", "ptx_from": {"9.0": "8.0"}}


def test_unlisted_and_unknown_targets_are_dropped_and_a_missing_gpu_is_added(kernels):
    log = kernels.compile(gencode(53, 75, 80, 100), torch_cuda_arch_list="8.6;9.0", enforce_arch_list=True)
    assert kernels.archs() == ({"8.0", "9.0"}, set())
    assert "enforce_arch_list dropped sm_53, sm_75, sm_100, in 1 file" in log
    assert "enforce_arch_list added sm_90, in 1 file" in log


def test_a_file_for_special_targets_and_relocatable_code_are_left_alone(kernels):
    kernels.compile(gencode("90a"), torch_cuda_arch_list="8.0", enforce_arch_list=True)
    assert kernels.archs()[0] == {"9.0a"}
    assert "kept the package's own targets in 1 file, such as a.cu" in kernels.compile(
        gencode(75) + " -rdc=true"
    )
    assert kernels.archs()[0] == {"7.5"}


def test_without_the_key_the_build_says_what_it_would_save(kernels):
    log = kernels.compile(gencode(75, 90), torch_cuda_arch_list="9.0")
    assert kernels.archs()[0] == {"7.5", "9.0"}
    assert (
        "compiles for sm_75, which no listed GPU would load; `enforce_arch_list: true` would have saved"
        in log
    )
    assert "enforce_arch_list" not in kernels.compile(gencode(80), torch_cuda_arch_list="8.6")


def test_nvcc_is_reached_when_setup_py_calls_it_by_its_path(kernels):
    call = "subprocess.check_call([os.environ['CUDACXX'], *'-arch=sm_75 -c a.cu'.split()])"
    kernels.builder(f'python -c "import os, subprocess; {call}"; cp a.o "$KEEP/a.cu.o"')
    kernels.compile("", torch_cuda_arch_list="9.0", enforce_arch_list=True)
    assert kernels.archs() == ({"9.0"}, set())


def test_ptx_from_runs_the_front_end_once_for_both(kernels):
    log = kernels.compile(gencode(80, 90), plain="-gencode arch=compute_80,code=[sm_80,sm_90]", **PAIR)
    assert cached_steps(log) == (0, 1, 0, 2)
    assert "ptx_from saved the front end for sm_90, in 1 file" in log
    assert kernels.disassembly() == kernels.disassembly("plain-a.cu.o")


def test_the_new_keys_count_for_a_row_only_when_they_are_set(kernels):
    kernels.aim(gencode(80, 90), torch_cuda_arch_list="8.0;9.0")
    kernels.run("up")
    kernels.change(enforce_arch_list=False, ptx_from={}, requires_cuda_libraries=False)
    assert kernels.plan()[0]["action"] == "skip"
    kernels.change(enforce_arch_list=True, **PAIR)
    reasons = kernels.run("plan").stdout
    assert "enforce_arch_list" in reasons
    assert "9.0 from 8.0" in reasons


def test_compare_ptx_names_the_file_and_the_kernel_that_differ(kernels):
    newer = (
        "__global__ void pick(int* out) {\n#if __CUDA_ARCH__ >= 900\n  out[1] = 7;\n#endif\n  *out = 1;\n}\n"
    )
    kernels.aim(gencode(80, 90), **PAIR)
    assert "a.cu: 9.0 from 8.0: same (1 kernel)" in kernels.run("compare-ptx").stdout
    kernels.commit({"b.cu": KERNEL + newer})
    lines = kernels.run("compare-ptx", status=1).stdout.splitlines()
    assert lines[:2] == ["a.cu: 9.0 from 8.0: same (1 kernel)", "b.cu: 9.0 from 8.0: differs (2 kernels)"]
    assert lines[2].startswith("  pick(int*): from offset 0x")
    assert lines[-1].endswith("the machine code is the same in 1 of 2 comparisons")
    assert not list(kernels.folder.glob(".wheelhouse/**/*.whl"))


def test_compare_ptx_sees_launch_bounds_and_the_list_of_gpus_but_not_cubs_names(kernels):
    bounds = "#if __CUDA_ARCH__ >= 900\n#define MOST 1024\n#else\n#define MOST 256\n#endif\n"
    kernels.commit(
        {
            "a.cu": bounds + "__global__ void __launch_bounds__(MOST) fill(int* out) { *out = 1; }\n",
            "b.cu": "__global__ void last(int* out) { for (int gpu : {__CUDA_ARCH_LIST__}) *out = gpu; }\n",
            "c.cu": "#include <cub/util_type.cuh>\n__global__ void named(cub::NullType*) {}\n",
        }
    )
    kernels.aim(gencode(80, 90), **PAIR)
    output = kernels.run("compare-ptx", status=1).stdout
    assert "a.cu: 9.0 from 8.0: differs (1 kernel)\n  the attributes of fill(int*): " in output
    assert "b.cu: 9.0 from 8.0: differs (1 kernel)\n  last(int*): " in output
    assert "c.cu: 9.0 from 8.0: same (1 kernel)" in output


def test_compare_ptx_never_passes_for_want_of_something_to_compare(kernels):
    kernels.aim(gencode(80, 90), torch_cuda_arch_list="8.0;9.0")
    assert "has ptx_from" in kernels.run("compare-ptx", status=1).stderr
    kernels.aim(gencode(80), **PAIR)
    assert "nothing was compared" in kernels.run("compare-ptx", status=1).stderr
    kernels.aim(gencode(80, 90) + " -G")
    assert "not compared" in kernels.run("compare-ptx", status=1).stdout
