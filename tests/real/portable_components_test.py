"""The builders that compile nothing, from the projects' source releases to published wheels."""

import subprocess
import sys

import pytest
from support.binaries import LINUX, compile_library
from support.components import SHIPPED, offer_wheel, published, use_component
from support.repository import wheel_member
from support.serving import serving_folder

pytestmark = pytest.mark.real


def test_megatron_bridge(wheelhouse):
    # The newest source release from the pinned branch.
    use_component(wheelhouse, "megatron-bridge", sdist="megatron-bridge", ref="0.5.1")
    wheelhouse("up")
    wheel = published(wheelhouse)["megatron_bridge-0.5.1-py3-none-any.whl"]
    assert "class AutoBridge" in wheel_member(wheel, "/auto_bridge.py")
    assert "Generator: setuptools (79." in wheel_member(wheel, "/WHEEL")


def test_flashinfer(wheelhouse, tmp_path):
    """Its own index is replaced by one with the real flashinfer-cubin and a stand-in for the JIT cache."""
    version = SHIPPED["flashinfer"]["ref"].removeprefix("v")
    index = tmp_path / "index"
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"]
    subprocess.run(
        [*download, "--dest", index / "flashinfer-cubin", f"flashinfer-cubin=={version}"], check=True
    )
    cache = f"__version__ = '{version}+cu130'\ndef get_jit_cache_dir():\n    return __path__[0]\n"
    # Like the real kernels, it leaves these to apache-tvm-ffi, and neither links nor requires that.
    symbols = ("TVMFFIErrorSetRaisedFromCStr", "TVMFFIEnvGetStream")
    calls = "".join(f'extern "C" void {name}(); void call_{name}() {{ {name}(); }}' for name in symbols)
    files = {
        "flashinfer_jit_cache/__init__.py": cache,
        "flashinfer_jit_cache/norm.so": compile_library(tmp_path, calls),
    }
    offer_wheel(index / "cu130", "flashinfer-jit-cache", f"{version}+cu130", tag=LINUX, files=files)

    with serving_folder(index) as url:
        variables = {"FLASHINFER_WHEEL_INDEX": url, "TARGET_ARCH": "x86_64"}
        use_component(wheelhouse, "flashinfer", sdist="flashinfer-python", ref=version, extra_env=variables)
        assert "TVMFFI" not in wheelhouse("up", timeout=3600).stderr
    wheels = published(wheelhouse)
    assert len(wheels) == 3
    # Kernels that are compiled at run time need these headers.
    built = wheels[f"flashinfer_python-{version}-py3-none-any.whl"]
    assert "namespace cutlass" in wheel_member(built, "flashinfer/data/cutlass/include/cutlass/cutlass.h")
