"""Results in the shared pool, as torch's tensors. An emulated GPU maps no other process, so these ranks are
two threads of the job's first rank."""

import functools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import torch
from deep_ep import Buffer, Config
from emulated.torch_cuda_double import Stream
from job import EXPERTS, HIDDEN, MOST, RANK, assert_weighted, batch, dispatch, raises

# By seed and rank.
BATCHES = [[batch(0, seed=seed), batch(2, seed=seed)] for seed in range(16)]
meet = threading.Barrier(2, timeout=120).wait


def rows_for(rank):
    return torch.cat([x[(ids // (EXPERTS // 2) == rank).any(1)] for x, ids, _ in BATCHES[0]])


def on_two_ranks(check):
    board = [None, None]

    def run(rank):
        def allgather(ours):
            board[rank] = ours
            meet()
            everyone = list(board)
            meet()
            return everyone

        size = Config().get_nvl_buffer_size_hint(2 * HIDDEN, 2, result_rows=6 * MOST)
        comm = SimpleNamespace(Get_rank=lambda: rank, Get_size=lambda: 2, allgather=allgather)
        buffer = Buffer(None, size, comm=comm)
        with torch.inference_mode():
            afterwards = check(buffer, [each[rank] for each in BATCHES])
        # Destroying waits for the device, which both ranks share.
        meet()
        buffer.destroy()
        if afterwards:
            afterwards()

    @functools.wraps(check)
    def run_both():
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(run, range(2 if RANK == 0 else 0)))

    return run_both


def settle(buffer):
    """Memory waits for the other rank's streams too, as they are on the same device."""
    meet()
    buffer.synchronize()
    meet()


def lies_in(buffer, tensor, use_rdma_buffer=False):
    whole = buffer.get_local_buffer_tensor(torch.int8, use_rdma_buffer=use_rdma_buffer)
    return 0 <= tensor.data_ptr() - whole.data_ptr() < len(whole)


@on_two_ranks
def a_result_in_the_pool_is_kept_while_any_view_of_it_is(buffer, batches):
    first = dispatch(buffer, *batches[0])[0][1:]
    later = [dispatch(buffer, *each)[0] for each in batches[1:]]
    assert (lies_in(buffer, first), lies_in(buffer, later[-1])) == (True, False)
    del later
    settle(buffer)
    assert lies_in(buffer, dispatch(buffer, *batches[1])[0])
    return lambda: torch.testing.assert_close(first, rows_for(buffer.rank)[1:], rtol=0, atol=0)


@on_two_ranks
def a_dropped_result_waits_for_the_streams_that_may_still_read_it(buffer, batches):
    other = Stream()
    rows, *_, event = dispatch(buffer, *batches[0], async_finish=True)
    with torch.cuda.stream(other):
        event.current_stream_wait()
    address = rows.data_ptr()
    del rows
    with other.kept_busy():
        settle(buffer)
        assert dispatch(buffer, *batches[0])[0].data_ptr() != address
    settle(buffer)
    assert dispatch(buffer, *batches[0])[0].data_ptr() == address


@on_two_ranks
def a_combine_buffer_gives_the_bits_of_any_other_tensor(buffer, batches):
    rows, _, _, _, handle, _ = dispatch(buffer, *batches[0])
    outputs = buffer.get_combine_buffer(handle, HIDDEN)
    assert lies_in(buffer, torch.mul(rows, buffer.rank + 1, out=outputs))
    assert torch.equal(buffer.combine(outputs, handle)[0], buffer.combine(outputs.clone(), handle)[0])
    raises(ValueError, "hidden must be positive", lambda: buffer.get_combine_buffer(handle, 0))


def takes_torchs_memory(buffer, batches):
    rows = dispatch(buffer, *batches[0])[0]
    assert torch.equal(rows, rows_for(buffer.rank))
    assert not lies_in(buffer, rows)


@mock.patch.dict(os.environ, WHEELHOUSE_EP_IN_PLACE="0")
def a_variable_keeps_results_out_of_the_pool():
    on_two_ranks(takes_torchs_memory)()


def so_does_an_allocator_that_refuses_foreign_memory():
    with mock.patch.object(torch.cuda, "get_allocator_backend", return_value="cudaMallocAsync"):
        on_two_ranks(takes_torchs_memory)()


@on_two_ranks
def a_training_step_may_free_a_result_by_resizing_its_storage(buffer, batches):
    with torch.inference_mode(False):
        assert dispatch(buffer, *batches[0])[0].untyped_storage().resize_(0).nbytes() == 0


@mock.patch.dict(os.environ, WHEELHOUSE_EP_IN_PLACE="1")
@on_two_ranks
def a_variable_opens_the_pool_to_training(buffer, batches):
    with torch.inference_mode(False):
        assert lies_in(buffer, dispatch(buffer, *batches[0])[0])


def a_graph_replays_a_zero_copy_combine_from_the_rdma_buffer():
    alone = SimpleNamespace(Get_rank=lambda: 0, Get_size=lambda: 1, allgather=lambda ours: [ours])
    size = Buffer.get_low_latency_rdma_size_hint(MOST, HIDDEN, 1, EXPERTS)
    buffer = Buffer(None, 0, size, low_latency_mode=True, comm=alone)
    inputs, graph = batch(0), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        rows, _, handle, _, _ = buffer.low_latency_dispatch(*inputs[:2], MOST, EXPERTS, use_fp8=False)
        outputs = buffer.get_next_low_latency_combine_buffer(handle).copy_(rows)
        combined, _, _ = buffer.low_latency_combine(rows, *inputs[1:], handle, zero_copy=True)
    assert lies_in(buffer, outputs, use_rdma_buffer=True)
    for seed in [1, 2]:
        inputs[0].copy_(batch(0, seed=seed)[0])
        graph.replay()
        assert_weighted(combined, *inputs)
    buffer.destroy()


CHECKS = [
    a_result_in_the_pool_is_kept_while_any_view_of_it_is,
    a_dropped_result_waits_for_the_streams_that_may_still_read_it,
    a_combine_buffer_gives_the_bits_of_any_other_tensor,
    a_variable_keeps_results_out_of_the_pool,
    so_does_an_allocator_that_refuses_foreign_memory,
    a_training_step_may_free_a_result_by_resizing_its_storage,
    a_variable_opens_the_pool_to_training,
    a_graph_replays_a_zero_copy_combine_from_the_rdma_buffer,
]
