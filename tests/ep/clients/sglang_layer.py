"""SGLang's two DeepEP dispatchers, in each mode and with each format of rows."""

import os
from itertools import product
from types import SimpleNamespace

import torch
from sglang.srt.batch_overlap.single_batch_overlap import CombineOverlapArgs
from sglang.srt.layers import deep_gemm_wrapper
from sglang.srt.layers.dp_attention import set_is_extend_in_batch
from sglang.srt.layers.moe.token_dispatcher import deepep, deepep_v2
from sglang.srt.layers.moe.topk import StandardTopKOutput
from sglang.srt.layers.moe.utils import DeepEPMode
from sglang.srt.runtime_context import get_context, get_resources

# isort: split
from deep_ep import _nvfp4
from extension_checks import from_nvfp4, rounded_to_nvfp4
from job import EXPERTS, GROUP, IS_EMULATED, LOCAL, MOST, RANK, RANKS, TOPK, batch, run_checks
from layer import (
    GLOBAL_SCALE,
    HIDDEN,
    assert_rows_match,
    dequantize,
    exponents,
    local_expert,
    on_batches,
    on_received_rows,
    quantize,
    whole_layer,
)

STREAMS = torch.cuda if IS_EMULATED else torch.cpu
SIZES = {"router_topk": TOPK, "num_experts": EXPERTS, "num_local_experts": LOCAL, "hidden_size": HIDDEN}
FORMATS = ["bf16", "fp8", "ue8m0"]


def quantize_fp8(x, block, column_major_scales, scale_tma_aligned, scale_ue8m0):
    values, scales = quantize(x, block, power_of_two=scale_ue8m0)
    scales = exponents(scales).view(torch.int32) if scale_ue8m0 else scales
    return values, scales.T.contiguous().T if column_major_scales else scales


def quantize_nvfp4(x):
    return *_nvfp4.quantize(x, GLOBAL_SCALE), (1 / GLOBAL_SCALE).repeat(len(x))


# Its GPU kernels, and its questions about the GPU, which are answered for a GB200.
deepep.sglang_per_token_group_quant_fp8 = deepep_v2.sglang_per_token_group_quant_fp8 = quantize_fp8
deepep._quantize_per_token_nvfp4 = quantize_nvfp4
deepep._is_mnnvl_fabric_supported = lambda: True
deepep.get_cuda_version = lambda: (13, 0)
deep_gemm_wrapper.ENABLE_JIT_DEEPGEMM = True
torch.cuda.get_device_properties = lambda device: SimpleNamespace(multi_processor_count=32)
torch.get_device_module = lambda: STREAMS

os.environ["SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK"] = str(MOST)
os.environ["SGLANG_DEEPEP_V2_NUM_MAX_DISPATCH_TOKENS_PER_RANK"] = str(MOST)
get_context().override_server_args(deepep_v2_mode="hybrid").install()


def use_format(name):
    """Returns what the format makes of x."""
    deep_gemm_wrapper.DEEPGEMM_BLACKWELL = deep_gemm_wrapper.DEEPGEMM_SCALE_UE8M0 = name == "ue8m0"
    if "nvfp4" in name:
        return lambda x: rounded_to_nvfp4(x, GLOBAL_SCALE) / GLOBAL_SCALE
    return (
        torch.Tensor.float
        if name == "bf16"
        else lambda x: dequantize(*quantize(x, power_of_two=name == "ue8m0"))
    )


def new_dispatcher(mode, name, is_async=False):
    dispatcher = deepep.DeepEPDispatcher(
        GROUP(),
        params_dtype=torch.bfloat16,
        deepep_mode=mode,
        async_finish=is_async,
        return_recv_hook=is_async,
        **SIZES,
    )
    dispatcher.set_quant_config(
        {
            "nvfp4": {"input_global_scale": GLOBAL_SCALE},
            "per-token nvfp4": {"dispatcher_output_dtype": "nvfp4", "nvfp4_per_token_activation": True},
            "bf16": {"dispatcher_output_dtype": "bf16"},
        }.get(name, {})
    )
    return dispatcher


def v1_experts(got):
    rows, scales = got.hidden_states, got.hidden_states_scale
    if got.format.is_deepep_normal():
        assert got.num_recv_tokens_per_expert == [
            128 * bool((got.topk_ids == each).any()) for each in range(LOCAL)
        ]
        out = on_received_rows(dequantize(rows, scales), got.topk_ids, got.topk_weights)
        return deepep.DeepEPNormalCombineInput(out, got.topk_ids, got.topk_weights)
    if got.per_token_scale is not None:
        x = from_nvfp4(rows.permute(1, 2, 0), scales) * got.per_token_scale.unsqueeze(2)
    else:
        x = from_nvfp4(rows, scales) / GLOBAL_SCALE if rows.dtype == torch.uint8 else dequantize(rows, scales)
    return deepep.DeepEPLLCombineInput(on_batches(x, got.masked_m), got.topk_ids, got.topk_weights)


def v2_experts(got):
    x = dequantize(got.hidden_states, got.hidden_states_scale)
    if not got.is_expanded:
        return deepep_v2.DeepEPv2CombineInput(
            on_received_rows(x, got.topk_ids, got.topk_weights), got.topk_weights
        )
    out, start = torch.full(x.shape, torch.nan), 0
    for index, end in enumerate(got.psum_num_recv_tokens_per_expert.tolist()):
        out[start:end] = local_expert(index, x[start:end]) * got.topk_weights[start:end, None]
        start = -(-end // got.expert_alignment) * got.expert_alignment
    return deepep_v2.DeepEPv2CombineInput(out.bfloat16(), None)


def inputs(seed):
    x, ids, weights = batch(RANK, HIDDEN, seed)
    return x, StandardTopKOutput(weights, ids.int(), None)


def assert_right(combined, name, seed):
    x, ids, weights = batch(RANK, HIDDEN, seed)
    assert_rows_match(combined, whole_layer(use_format(name)(x), ids, weights))


def run_layer(dispatcher, name, is_prefill, experts=v1_experts):
    use_format(name)
    set_is_extend_in_batch(is_prefill)
    assert_right(dispatcher.combine(experts(dispatcher.dispatch(*inputs(0)))), name, 0)


def normal():
    get_resources().buffers.clear()
    for name, is_async in product(FORMATS, [False, True]):
        run_layer(new_dispatcher(DeepEPMode.NORMAL, name, is_async), name, True)


def low_latency():
    get_resources().buffers.clear()
    for name, is_async in product([*FORMATS, "nvfp4", "per-token nvfp4"], [False, True]):
        run_layer(new_dispatcher(DeepEPMode.LOW_LATENCY, name, is_async), name, False)


def both_modes_on_one_buffer():
    get_resources().buffers.clear()
    dispatcher = new_dispatcher(DeepEPMode.AUTO, "fp8", True)
    for is_prefill in [True, False, True, False]:
        run_layer(dispatcher, "fp8", is_prefill)


def two_batches_overlap():
    use_format("bf16")
    for is_prefill in [True, False]:
        set_is_extend_in_batch(is_prefill)
        first, second = (new_dispatcher(DeepEPMode.AUTO, "bf16", True) for _ in range(2))
        first.dispatch_a(*inputs(1))
        of_first = first.dispatch_b()
        second.dispatch_a(*inputs(2))
        of_first = v1_experts(of_first)
        of_second = second.dispatch_b()
        first.combine_a(of_first)
        of_second = v1_experts(of_second)
        assert_right(first.combine_b(), "bf16", 1)
        assert_right(second.combine(of_second), "bf16", 2)


def a_combine_overlaps_the_last_gemm():
    def experts(got):
        started, result = STREAMS.current_stream().record_event(), v1_experts(got)
        if deepep.is_blackwell():
            signal = torch.full((LOCAL,), 9, dtype=torch.uint32)
        else:
            signal = 9 * (torch.arange(0, RANKS * MOST, 64) < got.masked_m.unsqueeze(1)).int().flatten()
        arguments = CombineOverlapArgs(
            overlaps, STREAMS.Stream(), started, 3, signal if overlaps else None, threshold=9
        )
        dispatcher.set_overlap_args(arguments, {"block_m": 64, "threshold": 9})
        return result

    for is_blackwell, overlaps in product([False, True], repeat=2):  # noqa: B007
        deepep.is_blackwell = is_blackwell.__bool__
        dispatcher = new_dispatcher(DeepEPMode.AUTO, "fp8", True)
        run_layer(dispatcher, "fp8", False, experts)


def v2():
    for name, (is_prefill, expands) in product(FORMATS, [(False, "1"), (True, "1"), (True, "0")]):
        use_format(name)
        os.environ["SGLANG_DEEPEP_V2_ENABLE_PREFILL_EXPAND"] = expands
        dispatcher = deepep_v2.DeepEPv2Dispatcher(
            GROUP(), params_dtype=torch.bfloat16, use_fp8_dispatch=name != "bf16", **SIZES
        )
        run_layer(dispatcher, name, is_prefill, v2_experts)


run_checks(
    normal,
    low_latency,
    both_modes_on_one_buffer,
    two_batches_overlap,
    a_combine_overlaps_the_last_gemm,
    v2,
    frees_group=False,
)
