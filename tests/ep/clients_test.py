"""A MoE layer through the dispatchers of the released vLLM, SGLang and megatron-core wheels."""

from pathlib import Path

import pytest
from support.ep import run_checks
from support.loopback_only import obstacle

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    ("back_end", "ranks", "group_size"), [("cpu", 2, 8), ("cpu", 4, 2), ("emulator", 2, 1)]
)
@pytest.mark.parametrize("client", ["vllm", "sglang", "megatron"])
def test_each_mode_computes_the_layer(ep_builds, client, back_end, ranks, group_size):
    if cause := obstacle():
        pytest.skip(f"the frameworks may only run where there is no network: {cause}")
    program = Path(__file__).parent / f"clients/{client}_layer.py"
    packages = ep_builds.emulated_packages() if back_end == "emulator" else None
    # megatron-core would compile a part of its dispatcher.
    run_checks(ep_builds.clients(), ranks, group_size, program, packages, True, TORCHDYNAMO_DISABLE="1")
