"""Runs on each rank. It makes its calls as the three frameworks do, and then those of the other files."""

import json
import os
import signal
import threading
import warnings

import deep_ep
import elastic_checks
import extension_checks
import torch
import torch.distributed as dist
from deep_ep import Buffer, Config
from deep_ep.utils import EventHandle, EventOverlap
from job import (
    EXPERTS,
    GROUP,
    HIDDEN,
    LOCAL,
    MOST,
    RANK,
    RANKS,
    assert_weighted,
    batch,
    dispatch,
    hinted_sizes,
    raises,
    rows_for_this_rank,
    run_checks,
)


def apply_experts(x, ids, weights, matrices):
    chosen = (ids.unsqueeze(2) == torch.arange(len(matrices))) * weights.unsqueeze(2)
    return torch.einsum("te,teo->to", chosen.sum(1), torch.einsum("th,eho->teo", x.float(), matrices).tanh())


def megatron_layer():
    Buffer.set_num_sms(24)
    buffer = Buffer(GROUP(), *hinted_sizes())
    assert (buffer.group, buffer.num_nvl_bytes, buffer.num_rdma_bytes, Buffer.num_sms) == (
        GROUP(),
        *hinted_sizes(),
        24,
    )
    handles = []

    class Dispatch(torch.autograd.Function):
        @staticmethod
        def forward(_, x, ids, weights):
            *received, _, handle, event = dispatch(
                buffer,
                x,
                ids,
                weights,
                EventOverlap(EventHandle()),
                async_finish=True,
                allocate_on_comm_stream=True,
            )
            event.current_stream_wait()
            handles.append(handle)
            return tuple(received)

        @staticmethod
        def backward(_, of_x, of_ids, of_weights):
            to_x, to_weights, _ = buffer.combine(
                of_x.contiguous(), handles[0], topk_weights=of_weights.contiguous()
            )
            return to_x, None, to_weights

    class Combine(torch.autograd.Function):
        @staticmethod
        def forward(_, x):
            return buffer.combine(x, handle=handles[0])[0]

        @staticmethod
        def backward(_, gradient):
            return buffer.dispatch(gradient.contiguous(), handle=handles[0])[0]

    def run(layer, rank, matrices):
        x, ids, weights = batch(rank)
        out = layer(x.requires_grad_(), ids, weights.requires_grad_(), matrices).float()
        (out * torch.linspace(-1, 1, HIDDEN)).sum().backward()
        return out, x.grad.float(), weights.grad

    def spread_layer(x, ids, weights, matrices):
        return Combine.apply(apply_experts(*Dispatch.apply(x, ids, weights), matrices).bfloat16())

    torch.manual_seed(99)
    whole = (torch.randn(EXPERTS, HIDDEN, HIDDEN) / HIDDEN**0.5).requires_grad_()
    own = slice(LOCAL * RANK, LOCAL * (RANK + 1))
    shard = whole.detach()[own].clone().requires_grad_()
    expected = [run(apply_experts, rank, whole) for rank in range(RANKS)][RANK]
    # Rows cross between ranks as bf16, which one process never needs.
    for got, want in zip(
        [*run(spread_layer, RANK, shard), shard.grad], [*expected, whole.grad[own]], strict=True
    ):
        assert got.shape == want.shape
        assert (got - want).norm() <= 0.01 * want.norm()


def low_latency_round_trip(buffer, x, ids, weights, **options):
    rows, counts, handle, _, hook = buffer.low_latency_dispatch(
        x, ids, MOST, EXPERTS, return_recv_hook=True, **options
    )
    hook()
    everyone = torch.cat([batch(rank)[1] for rank in range(RANKS)])
    assert counts.tolist() == [int((everyone == RANK * LOCAL + expert).sum()) for expert in range(LOCAL)]
    if not isinstance(rows, tuple):
        return rows, handle
    values, scales = rows
    assert scales.stride() == (scales.shape[2] * RANKS * MOST, 1, RANKS * MOST)
    if scales.dtype == torch.int32:
        scales = (scales.clone(memory_format=torch.contiguous_format).view(torch.uint8).int() << 23).view(
            torch.float32
        )
    return (values.float() * scales.repeat_interleave(128, 2)).bfloat16(), handle


def vllm():
    assert deep_ep.Config | None
    x, ids, weights = batch(RANK)
    buffer = Buffer(
        group=GROUP(),
        num_nvl_bytes=1 << 30,
        num_rdma_bytes=1 << 30,
        low_latency_mode=False,
        num_qps_per_rank=10,
        explicitly_destroy=True,
    )
    fp8 = (x.to(torch.float8_e4m3fn), x[:, :4].float())
    (values, scales), _, _, _, handle, event = dispatch(
        buffer, fp8, ids, weights, buffer.capture(), config=Buffer.get_dispatch_config(RANKS)
    )
    assert event.event is None
    assert torch.equal(values.float(), rows_for_this_rank(lambda x: x.to(torch.float8_e4m3fn).float()))
    assert torch.equal(scales, rows_for_this_rank(lambda x: x[:, :4].float()))
    ones, no_weights, _ = buffer.combine(
        x=torch.ones_like(values, dtype=torch.bfloat16), handle=handle, topk_weights=None
    )
    buffer.destroy()
    assert no_weights is None
    assert ones[:, 0].tolist() == [
        len({expert // LOCAL for expert in row if expert >= 0}) for row in ids.tolist()
    ]

    size = Buffer.get_low_latency_rdma_size_hint(
        num_max_dispatch_tokens_per_rank=MOST, hidden=HIDDEN, num_ranks=RANKS, num_experts=EXPERTS
    )
    buffer = Buffer(
        group=GROUP(),
        num_nvl_bytes=1 << 30,
        num_rdma_bytes=size,
        low_latency_mode=True,
        num_qps_per_rank=LOCAL,
        allow_nvlink_for_low_latency_mode=True,
        allow_mnnvl=False,
        explicitly_destroy=True,
        enable_shrink=True,
    )
    for ue8m0 in [False, True]:
        rows, handle = low_latency_round_trip(
            buffer, x, ids, weights, use_fp8=True, round_scale=ue8m0, use_ue8m0=ue8m0
        )
        out = torch.empty_like(x)
        combined, _, hook = buffer.low_latency_combine(
            rows, ids, weights, handle, zero_copy=False, return_recv_hook=True, out=out
        )
        hook()
        assert combined is out
        assert_weighted(out, x, ids, weights)

        # Its recovery from a fault.
        status = torch.empty(RANKS, dtype=torch.int32)
        buffer.low_latency_update_mask_buffer((RANK + 1) % RANKS, mask=True)
        buffer.low_latency_query_mask_buffer(status)
        assert status.nonzero().tolist() == [[(RANK + 1) % RANKS]]
        dist.barrier()
        buffer.get_local_buffer_tensor(dtype=torch.int8, use_rdma_buffer=True).zero_()
        buffer.low_latency_clean_mask_buffer()
        dist.barrier()
    buffer.destroy()


def sglang():
    x, ids, weights = batch(RANK)
    nvl_bytes, rdma_bytes = hinted_sizes()
    rdma_bytes = max(rdma_bytes, Buffer.get_low_latency_rdma_size_hint(MOST, HIDDEN, RANKS, EXPERTS))
    buffer = Buffer(
        GROUP(), nvl_bytes, rdma_bytes, low_latency_mode=True, num_qps_per_rank=4, allow_mnnvl=True
    )
    assert (buffer.group_size, buffer.low_latency_mode) == (RANKS, True)
    config = Config(**json.loads('{"num_sms": 24, "num_max_nvl_chunked_send_tokens": 8}'))
    column_major = (x[:, :2].float() * 100).int().t().contiguous().t()
    for zero_copy in [False, True]:
        fp8 = (x.to(torch.float8_e4m3fn), column_major)
        (_, scales), local_ids, _, counts, _, event = dispatch(
            buffer,
            fp8,
            ids,
            weights,
            Buffer.capture(),
            expert_alignment=128,
            config=config,
            async_finish=True,
        )
        with event:
            expected = rows_for_this_rank(lambda x: (x[:, :2].float() * 100).int())
        assert torch.equal(scales, expected)
        assert counts == [128 * bool((local_ids == expert).any()) for expert in range(LOCAL)]

        buffer.clean_low_latency_buffer(MOST, HIDDEN, EXPERTS)
        rows, handle = low_latency_round_trip(buffer, x, ids, weights, use_fp8=False)
        if zero_copy:
            buffer.get_next_low_latency_combine_buffer(handle).copy_(rows)
            rows.zero_()
        combined, event, hook = buffer.low_latency_combine(
            x=rows, topk_idx=ids, topk_weights=weights, handle=handle, zero_copy=zero_copy, async_finish=True
        )
        event.current_stream_wait()
        assert hook is None
        assert_weighted(combined, x, ids, weights)


def bad_input():
    x, ids, weights = batch(0)
    raises(
        ValueError, "nvl_group_size must be 1, 2, 4 or 8, not 3", lambda: Buffer(GROUP(), nvl_group_size=3)
    )
    buffer = Buffer(GROUP(), *hinted_sizes())
    raises(TypeError, "x must be of torch.bfloat16", lambda: dispatch(buffer, x.float(), ids, weights))
    raises(ValueError, "topk_idx must have the shape [3, any]", lambda: dispatch(buffer, x[:3], ids, weights))
    raises(ValueError, "x must be contiguous", lambda: dispatch(buffer, x[:, ::2], ids, weights))
    raises(ValueError, "x is on meta", lambda: dispatch(buffer, x.to("meta"), ids, weights))
    raises(ValueError, "must be cpu, cuda or cuda:N", lambda: Buffer(GROUP(), device="tpu"))
    raises(ValueError, "num_sms must not be negative", lambda: Config(-2))
    beyond = ids.clone()
    beyond[2, 1] = EXPERTS
    raises(
        ValueError,
        "topk_idx[2, 1] is",
        lambda: (buffer.get_dispatch_layout(beyond, EXPERTS), buffer.synchronize()),
    )
    raises(ValueError, "low_latency_mode=True", lambda: buffer.low_latency_dispatch(x, ids, MOST, EXPERTS))
    raises(
        NotImplementedError,
        "combine_wait_recv_cost_stats",
        lambda: buffer.low_latency_combine(x, ids, weights, (), combine_wait_recv_cost_stats=ids),
    )
    raises(TypeError, "one that dispatch returned, not tuple", lambda: buffer.combine(x, (ids, ids)))
    assert len(dispatch(buffer, x, ids, weights, num_worst_tokens=RANKS * MOST)[0]) == RANKS * MOST


def explicitly_destroy_is_honoured():
    kept, dropped = (Buffer(GROUP(), *hinted_sizes(), explicitly_destroy=each) for each in [True, False])
    of_kept, of_dropped = kept.runtime, dropped.runtime
    with warnings.catch_warnings(record=True, action="always") as said:
        del kept, dropped
    assert ["dropped without destroy()" in str(each.message) for each in said] == [True]
    Buffer(GROUP()).destroy()
    raises(ValueError, "has been destroyed", of_dropped.describe_network)
    assert isinstance(of_kept.describe_network(), str)


def ctrl_c():
    buffer = Buffer(GROUP(), *hinted_sizes())
    if RANK == 0:
        # The timer's thread runs only if the wait has released the GIL.
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        raises(KeyboardInterrupt, "", lambda: (dispatch(buffer, *batch(0)), os.abort()))
    dist.barrier()


CHECKS = [megatron_layer, vllm, sglang, bad_input, explicitly_destroy_is_honoured]
CHECKS += [*extension_checks.CHECKS, *elastic_checks.CHECKS, ctrl_c]

if __name__ == "__main__":
    run_checks(*CHECKS)
