"""Runs on_each_rank.py, and more, with deep_ep's CUDA back end on the emulator."""

import contextlib
import os
import threading
from functools import partial

import elastic_checks
import extension_checks
import on_each_rank
import torch
import torch.distributed as dist
from deep_ep import Buffer
from deep_ep.selftest import own_gpu
from emulated import in_place_checks
from emulated.torch_cuda_double import DEFAULT_STREAM, RECORDED, TRAPPED, Stream
from job import (
    EXPERTS,
    GROUP,
    MOST,
    RANK,
    assert_weighted,
    batch,
    dispatch,
    hinted_sizes,
    low_latency_buffer,
    raises,
    run_checks,
)


def streams_recorded_for(tensor):
    address = tensor.untyped_storage().data_ptr()
    return {stream for each, stream in RECORDED if each.untyped_storage().data_ptr() == address}


def the_allocator_is_informed():
    buffer = Buffer(GROUP(), *hinted_sizes())
    assert "through pinned memory" in buffer.runtime.describe_network()
    x, ids, weights = batch(0)
    callers, comm = DEFAULT_STREAM, buffer.get_comm_stream()

    rows, _, _, _, handle, event = dispatch(buffer, x, ids, weights)
    assert event.event is None
    assert streams_recorded_for(x) == streams_recorded_for(rows) == set()

    combined, _, event = buffer.combine(rows, handle, async_finish=True)
    assert all(streams_recorded_for(each) == {comm} for each in [rows, combined, *handle.tensors])
    event.current_stream_wait()

    again, *_ = buffer.dispatch(x, handle, previous_event=buffer.capture(), allocate_on_comm_stream=True)
    assert streams_recorded_for(again) == {callers}
    assert torch.equal(again, rows)
    buffer.destroy()


def a_call_waits_for_masks_and_hooks_on_other_streams():
    buffer = low_latency_buffer(enable_shrink=True)
    arguments = (*batch(RANK)[:2], MOST, EXPERTS)
    comm, of_hook, of_masks = buffer.get_comm_stream(), Stream(), Stream()
    for is_hook_called in [True, False]:
        with torch.cuda.stream(of_hook):
            _, first_counts, _, _, hook = buffer.low_latency_dispatch(*arguments, return_recv_hook=True)
        with torch.cuda.stream(of_masks):
            buffer.low_latency_clean_mask_buffer()
        if is_hook_called:
            hook()
        comm.awaited.clear()
        counts = buffer.low_latency_dispatch(*arguments)[1]
        assert comm.awaited == {DEFAULT_STREAM, of_hook, of_masks}
        assert torch.equal(first_counts, counts)
    buffer.destroy()


def each_rank_finds_its_gpu():
    del os.environ["LOCAL_RANK"]
    for name in ["SLURM_LOCALID", "LOCAL_RANK"]:
        os.environ[name] = "2" if name == "LOCAL_RANK" else "3"
        assert (own_gpu(4), own_gpu(1)) == (int(os.environ[name]), 0)


def round_trip(buffer, x, ids, weights):
    rows, _, handle, _, _ = buffer.low_latency_dispatch(x, ids, MOST, EXPERTS, use_fp8=False)
    return buffer.low_latency_combine(rows, ids, weights, handle)[0]


def a_dropped_buffer_breaks_no_capture():
    buffer, inputs = low_latency_buffer(), batch(RANK)
    dropped = [low_latency_buffer(), low_latency_buffer()]
    runtimes = [each.runtime for each in dropped]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        dropped.pop()
        combined = round_trip(buffer, *inputs)
        # The collector runs in any thread, where the current stream is not the one that captures.
        thread = threading.Thread(target=dropped.clear)
        thread.start()
        thread.join()
    graph.replay()
    assert_weighted(combined, *inputs)
    buffer.synchronize()
    for runtime in runtimes:
        raises(ValueError, "has been destroyed", runtime.check)
    buffer.destroy()


def captured(work):
    """Yields the work's result for each of two batches, which come only after the capture."""
    inputs, graph = batch(RANK), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work(*inputs)
    for seed in [1, 2]:
        for tensor, values in zip(inputs, batch(RANK, seed=seed), strict=True):
            tensor.copy_(values)
        graph.replay()
        yield result, *inputs


def graphs_replay_v2_with_new_inputs():
    buffer = elastic_checks.new_buffer()

    def layer(x, ids, weights, most=MOST):
        rows, _, weights, handle, _ = buffer.dispatch(
            x, ids, weights, None, EXPERTS, most, expert_alignment=4, do_cpu_sync=False, do_expand=True
        )
        combined, _, event = buffer.combine(
            (rows * weights.unsqueeze(1)).bfloat16(), handle, async_with_compute_stream=True
        )
        event.current_stream_wait()
        return combined

    for replayed in captured(layer):
        assert_weighted(*replayed)
    assert buffer.num_rdma_ranks > 1
    raises(ValueError, "GRAPH_TOKENS=65536", lambda: next(captured(partial(layer, most=65536))))
    buffer.destroy()


def graphs_replay_nvfp4_and_an_overlapped_combine():
    buffer, side, scale = low_latency_buffer(), Stream(), torch.tensor(100.0)

    def layer(x, ids, weights):
        received, _, handle, _, hook = buffer.low_latency_dispatch(
            x, ids, MOST, EXPERTS, use_nvfp4=True, x_global_scale=scale, return_recv_hook=True
        )
        hook()
        experts = torch.cuda.current_stream()
        side.wait_stream(experts)
        rows = (extension_checks.from_nvfp4(*received) / scale).bfloat16().contiguous()
        signals = torch.full((len(rows),), 7, dtype=torch.int32)
        side.awaited.clear()
        with torch.cuda.stream(side):
            combined, _, _ = buffer.low_latency_combine(
                rows, ids, weights, handle, overlap=True, src_signals=signals, src_signal_expect_value=7
            )
        assert experts in side.awaited
        experts.wait_stream(side)
        return combined

    for combined, x, ids, weights in captured(layer):
        assert_weighted(combined, extension_checks.rounded_to_nvfp4(x, scale) / scale, ids, weights)
    buffer.destroy()


def a_trap_in_a_graph_names_the_rank():
    """The devices are of no use after this."""
    os.environ["WHEELHOUSE_EP_TIMEOUT"] = "2"
    buffer, inputs = low_latency_buffer(), batch(RANK)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        buffer.low_latency_dispatch(*inputs[:2], MOST, EXPERTS)
    # Rank 1 never comes.
    if RANK != 1:
        graph.replay()
        raises(RuntimeError, TRAPPED, torch.cuda.synchronize)
        for call in [lambda: round_trip(buffer, *inputs), buffer.synchronize]:
            raises(RuntimeError, "rank 1 did not answer", call)
    dist.barrier()
    with contextlib.suppress(RuntimeError):
        buffer.destroy()
    raises(ValueError, "has been destroyed", buffer.runtime.describe_network)


run_checks(
    *on_each_rank.CHECKS,
    *in_place_checks.CHECKS,
    the_allocator_is_informed,
    a_call_waits_for_masks_and_hooks_on_other_streams,
    each_rank_finds_its_gpu,
    a_dropped_buffer_breaks_no_capture,
    graphs_replay_v2_with_new_inputs,
    graphs_replay_nvfp4_and_an_overlapped_combine,
    a_trap_in_a_graph_names_the_rank,
)
