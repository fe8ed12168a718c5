"""flash-attention's builder, on the source release of the pinned version and against real torch."""

import sys
import zipfile

import pytest
from support.components import SHIPPED, compiled_for, published, use_component
from support.extensions import hits, second_python
from support.recipes import TOOLKIT, TORCH, add_recipe, pip_install, python_with, run_usage_check

# All 72 CUDA files take hours. This leaves the C++ file and one of them, with the flags that all get. The
# wheel cannot be loaded without the rest, so it is taken out of the build.
SHORTENED = """
set -e
sed -i '/_sm80.cu",$/ { /flash_fwd_hdim32_fp16_sm80/! d }' setup.py
bash "$(dirname "$0")/flash_attention.sh"
mv dist/*.whl "$KEEP_IN"
"""


@pytest.mark.real
def test_a_kernel_is_compiled_for_the_rows_gpus(wheelhouse, tmp_path):
    version = SHIPPED["flash-attention"]["ref"].removeprefix("v")
    # Not the project's default list, which would show nothing.
    gpus = SHIPPED["flash-attention"]["arch_overrides"]["aarch64"]["torch_cuda_arch_list"]
    source = {"sdist": "flash-attn", "ref": version}
    settings = {"max_jobs": 1, "extra_env": {"NVCC_THREADS": "1", "KEEP_IN": str(tmp_path)}}
    use_component(
        wheelhouse, "flash-attention", builder="shortened", torch_cuda_arch_list=gpus, **source, **settings
    )
    wheelhouse.write("build_scripts/shortened.sh", SHORTENED)
    result = wheelhouse("build", env={"WHEELHOUSE_CUDA": "wheels"}, status=1, timeout=7200)
    assert "left no wheel in dist/" in result.stderr

    [wheel] = tmp_path.glob(f"flash_attn-{version}-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "flash_attn/flash_attn_interface.py" in archive.namelist()
        assert not [name for name in archive.namelist() if name.startswith("flash_attn/cute/")]
    assert compiled_for(wheel, tmp_path) == {"9.0", "10.0"}


@pytest.mark.real
def test_all_of_flash_attn_is_built_through_a_timeout_and_for_a_second_python(wheelhouse, tmp_path):
    other, other_program = second_python()
    switches = " ".join(
        f"-DFLASHATTENTION_DISABLE_{name}" for name in ("DROPOUT", "ALIBI", "SOFTCAP", "UNEVEN_K")
    )
    add_recipe(wheelhouse, "flash-attn", build_timeout="5m", extra_env={"NVCC_APPEND_FLAGS": switches})
    print(wheelhouse("up", env=TOOLKIT, status=75).stderr)
    file = wheelhouse.folder / "versions.yaml"
    file.write_text(file.read_text().replace("build_timeout: 5m", "build_timeout: 5h"))
    continued = wheelhouse("up", env=TOOLKIT, timeout=5 * 3600).stderr
    print(continued)
    assert 0 < hits(continued)[0] < hits(continued)[1] == 72

    wheelhouse("add", "--python", other)
    second = wheelhouse("up", env=TOOLKIT, timeout=3600).stderr
    print(second)
    assert hits(second) == (72, 72)
    assert len(published(wheelhouse)) == 2
    for number, program in enumerate((sys.executable, other_program)):
        python = python_with(tmp_path / f"venv-{number}", f"torch=={TORCH}", python=program)
        pip_install(wheelhouse, python, "flash-attn")
        run_usage_check(wheelhouse, python, "flash-attn")
