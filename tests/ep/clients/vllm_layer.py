"""vLLM's three DeepEP back ends: its managers make the buffers, and its prepare and finalize use them."""

import os
from types import SimpleNamespace

import torch
import torch.distributed as dist
import vllm._custom_ops
import vllm.model_executor.layers.fused_moe.utils as moe_utils
from vllm.config import DeviceConfig, VllmConfig, set_current_vllm_config
from vllm.distributed import parallel_state
from vllm.distributed.device_communicators import all2all
from vllm.forward_context import DPMetadata, override_forward_context
from vllm.model_executor.layers.fused_moe import modular_kernel
from vllm.model_executor.layers.fused_moe.config import FusedMoEQuantConfig
from vllm.model_executor.layers.fused_moe.prepare_finalize import deepep_ht, deepep_ll, deepep_v2
from vllm.model_executor.layers.fused_moe.topk_weight_and_reduce import TopKWeightAndReduceDelegate
from vllm.model_executor.layers.quantization.utils.nvfp4_emulation_utils import ref_nvfp4_quant

# isort: split
from extension_checks import from_nvfp4
from job import EXPERTS, GROUP, LOCAL, MOST, RANK, RANKS, TOPK, batch, run_checks
from layer import (
    FP8,
    GLOBAL_SCALE,
    HIDDEN,
    assert_rows_match,
    by_slot,
    dequantize,
    exponents,
    on_batches,
    quantize,
    whole_layer,
)

OWN_EXPERTS = range(RANK * LOCAL, (RANK + 1) * LOCAL)
BF16 = FusedMoEQuantConfig.make()
BLOCK_FP8 = FusedMoEQuantConfig.make(FP8, block_shape=[128, 128])
BLOCK_INT8 = FusedMoEQuantConfig.make(torch.int8, block_shape=[128, 128])


def quantize_mxfp8(x, *_):
    values, scales = quantize(x, 32, power_of_two=True)
    return values, exponents(scales)


def globalize(ids, rows_up_to_rank, offset, experts):
    is_received = torch.arange(len(ids)).unsqueeze(1) < rows_up_to_rank[-1]
    return torch.where((ids >= 0) & is_received, ids + offset, -1)


# Its GPU kernels, its pinned memory, and its question to NCCL about the NICs.
modular_kernel.PIN_MEMORY = False
moe_utils.per_token_group_quant_fp8 = lambda x, block, **_: quantize(x, block)
moe_utils.per_token_group_quant_int8 = lambda x, block: quantize(x, block, torch.int8)
moe_utils.mxfp8_e4m3_quantize = quantize_mxfp8
vllm._custom_ops.moe_sum = lambda rows, out: out.copy_(rows.sum(1))
deepep_v2._globalize_recv_topk_idx = globalize
all2all.DeepEPV2All2AllManager._check_gin_support = lambda *_: None
all2all.DeepEPLLAll2AllManager._mask = torch.zeros(RANKS, dtype=torch.int32)
torch.accelerator.synchronize = lambda: all2all.DeepEPLLAll2AllManager._buffer.synchronize()

parallel_state._DP = SimpleNamespace(rank_in_group=RANK, world_size=RANKS)
parallel_state._TP = SimpleNamespace(rank_in_group=0, world_size=1)
os.environ["VLLM_DEEPEP_BUFFER_SIZE_MB"] = "16"
CONFIG = VllmConfig(device_config=DeviceConfig("cpu"))
CONFIG.parallel_config.enable_fault_tolerance = True


def new_manager(kind):
    with set_current_vllm_config(CONFIG):
        manager = kind(GROUP())
    # Each group stands for a host.
    manager.internode = int(os.environ["WHEELHOUSE_EP_NVL_GROUP_SIZE"]) < RANKS
    return manager


def run_layer(dispatcher, config, experts, rounded):
    for is_async in [False, True]:
        x, ids, weights = batch(RANK, HIDDEN, seed=is_async)
        arguments = (x, weights, ids, EXPERTS, None, False, config)
        if is_async:
            *hooks, receiver = as_steps(dispatcher.prepare_async(*arguments))
            for hook in hooks:
                hook()
        rows, scales, meta, row_ids, row_weights = receiver() if is_async else dispatcher.prepare(*arguments)
        out = torch.empty_like(x)
        routing = (weights, ids) if row_ids is None else (row_weights, row_ids)
        arguments = (
            out,
            experts(rows, scales, meta, row_ids),
            *routing,
            False,
            TopKWeightAndReduceDelegate(),
        )
        if is_async:
            for step in as_steps(dispatcher.finalize_async(*arguments)):
                step()
        else:
            dispatcher.finalize(*arguments)
        assert_rows_match(out, whole_layer(rounded(x), ids, weights))


def as_steps(returned):
    return returned if isinstance(returned, tuple) else (returned,)


def standard_experts(rows, scales, meta, ids):
    if meta.expert_num_tokens is not None:
        assert meta.expert_num_tokens.tolist() == [int((ids == index).sum()) for index in OWN_EXPERTS]
    return by_slot(dequantize(rows, scales), ids, OWN_EXPERTS).bfloat16()


def batched_experts(rows, scales, meta, _):
    return on_batches(dequantize(rows, scales), meta.expert_num_tokens)


def rounding(**options):
    return lambda x: dequantize(*quantize(x, **options))


STANDARD_FORMATS = [
    (BF16, torch.Tensor.float),
    (BLOCK_FP8, rounding()),
    (BLOCK_INT8, rounding(dtype=torch.int8)),
]


def high_throughput():
    manager = new_manager(all2all.DeepEPHTAll2AllManager)
    dispatcher = deepep_ht.DeepEPHTPrepareAndFinalize(manager.get_handle({}), RANKS, RANKS, RANK * LOCAL)
    manager.set_num_sms(8)
    for config, rounded in STANDARD_FORMATS:
        run_layer(dispatcher, config, standard_experts, rounded)
    manager.destroy()


def low_latency_buffer():
    manager = new_manager(all2all.DeepEPLLAll2AllManager)
    sizes = {"max_num_tokens_per_dp_rank": MOST, "token_hidden_size": HIDDEN, "num_ep_ranks": RANKS}
    return manager, manager.get_handle(sizes | {"num_global_experts": EXPERTS, "num_local_experts": LOCAL})


def low_latency():
    manager, buffer = low_latency_buffer()
    run_layer(
        deepep_ll.DeepEPLLPrepareAndFinalize(buffer, MOST, RANKS), BF16, batched_experts, torch.Tensor.float
    )
    for is_ue8m0 in [False, True]:
        dispatcher = deepep_ll.DeepEPLLPrepareAndFinalize(buffer, MOST, RANKS, use_fp8_dispatch=True)
        dispatcher.post_init_setup(SimpleNamespace(supports_packed_ue8m0_act_scales=is_ue8m0.__bool__))
        run_layer(dispatcher, BLOCK_FP8, batched_experts, rounding(power_of_two=is_ue8m0))
    manager.destroy()


def low_latency_nvfp4():
    def experts(rows, tiles, meta, _):
        return on_batches(from_nvfp4(rows.permute(1, 2, 0), tiles) / GLOBAL_SCALE, meta.expert_num_tokens)

    def as_vllm_rounds(x):
        if len(x) == 0:
            return x.float()
        values, scales = ref_nvfp4_quant(x, GLOBAL_SCALE, 16)
        return values * scales.repeat_interleave(16, 1) / GLOBAL_SCALE

    os.environ["VLLM_DEEPEPLL_NVFP4_DISPATCH"] = "1"
    manager, buffer = low_latency_buffer()
    config = FusedMoEQuantConfig.make("nvfp4", a1_gscale=GLOBAL_SCALE.repeat(LOCAL))
    run_layer(deepep_ll.DeepEPLLPrepareAndFinalize(buffer, MOST, RANKS), config, experts, as_vllm_rounds)
    manager.destroy()


def recovery_from_a_fault():
    manager, buffer = low_latency_buffer()
    dispatcher = deepep_ll.DeepEPLLPrepareAndFinalize(buffer, MOST, RANKS)
    run_layer(dispatcher, BF16, batched_experts, torch.Tensor.float)
    assert not manager.query_fault()
    manager.update_mask((RANK + 1) % RANKS)
    assert manager.query_active_mask().nonzero().tolist() == [[(RANK + 1) % RANKS]]
    dist.barrier()
    manager.clean_buffers()
    dist.barrier()
    run_layer(dispatcher, BF16, batched_experts, torch.Tensor.float)
    manager.destroy()


def v2():
    manager = new_manager(all2all.DeepEPV2All2AllManager)
    sizes = {"num_max_tokens_per_rank": 4 * MOST, "hidden": HIDDEN, "num_topk": TOPK, "num_experts": EXPERTS}
    buffer = manager.get_handle(sizes | {"use_fp8_dispatch": True})
    assert manager.max_sms_used() > 0
    dispatcher = deepep_v2.DeepEPV2PrepareAndFinalize(buffer, RANKS, RANKS, RANK * LOCAL, EXPERTS, TOPK)
    mxfp8 = FusedMoEQuantConfig.make("mxfp8", is_scale_swizzled=False), rounding(block=32, power_of_two=True)
    # The engine tells each rank the sizes of all batches.
    sizes = DPMetadata(torch.tensor([len(batch(rank)[0]) for rank in range(RANKS)]))
    with override_forward_context(SimpleNamespace(dp_metadata=sizes)):
        for config, rounded in [*STANDARD_FORMATS, mxfp8]:
            run_layer(dispatcher, config, standard_experts, rounded)
    manager.destroy()


run_checks(high_throughput, low_latency, low_latency_nvfp4, recovery_from_a_fault, v2, frees_group=False)
