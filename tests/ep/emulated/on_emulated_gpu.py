"""Runs on_each_rank.py, and more, with deep_ep's CUDA back end on the emulator.

Tensors stay on the CPU, so torch's own work is done when a call returns, as if the caller's stream were the
host. The library's kernels run on the emulator's thread, and are done only once someone has waited for them.
"""

import contextlib
import ctypes
import runpy
from pathlib import Path
from types import SimpleNamespace

import deep_ep._base
import torch
from deep_ep import Buffer
from deep_ep._cuda_backend import CudaBackend
from deep_ep.selftest import own_gpu
from wheelhouse_ep import _native

EMULATOR = ctypes.CDLL(_native.__file__)
EMULATOR.create_emulated_stream.restype = ctypes.c_void_p
# Like torch's allocator, this keeps a tensor's memory from being used again.
RECORDED = []
ALLOCATED = []


class Stream:
    def __init__(self, priority=0):
        self.cuda_stream = EMULATOR.create_emulated_stream()
        self.awaited = set()

    def synchronize(self):
        EMULATOR.await_emulated_stream(ctypes.c_void_p(self.cuda_stream))

    def record_event(self):
        return SimpleNamespace(stream=self)

    def wait_event(self, event):
        self.wait_stream(event.stream)

    def wait_stream(self, other):
        if other is not self:
            self.awaited.add(other)
            other.synchronize()


CURRENT = [Stream()]


@contextlib.contextmanager
def on_stream(stream):
    CURRENT.append(stream)
    yield
    CURRENT.pop()


@contextlib.contextmanager
def on_device(device):
    try:
        yield
    finally:
        CURRENT[0].synchronize()


class StreamOrdered(CudaBackend):
    """torch's CUDA allocator lets a tensor go while its stream still uses it; the CPU's does not."""

    def empty(self, *arguments):
        ALLOCATED.append(super().empty(*arguments))
        return ALLOCATED[-1]


vars(torch.cuda).update(
    Stream=Stream,
    stream=on_stream,
    device=on_device,
    current_stream=lambda: CURRENT[-1],
    current_device=lambda: 0,
    is_initialized=lambda: True,
    is_current_stream_capturing=lambda: False,
    synchronize=lambda: EMULATOR.await_emulated_stream(None),
)
torch.Tensor.record_stream = lambda tensor, stream: RECORDED.append((tensor, stream))
deep_ep._base._open_backend = StreamOrdered
# Without this, each rank's seeding would try to start CUDA.
torch.manual_seed = torch.default_generator.manual_seed

shared = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "on_each_rank.py")))


def streams_recorded_for(tensor):
    address = tensor.untyped_storage().data_ptr()
    return {stream for each, stream in RECORDED if each.untyped_storage().data_ptr() == address}


def the_allocator_is_informed():
    buffer = Buffer(shared.GROUP(), *shared.hinted_sizes())
    assert "through pinned memory" in buffer.runtime.describe_network()
    x, ids, weights = shared.batch(0)
    callers, comm = CURRENT[0], buffer.get_comm_stream()

    rows, _, _, _, handle, event = shared.dispatch(buffer, x, ids, weights)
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
    sizes = (shared.MOST, shared.HIDDEN, shared.RANKS, shared.EXPERTS)
    rdma_bytes = Buffer.get_low_latency_rdma_size_hint(*sizes)
    buffer = Buffer(shared.GROUP(), 0, rdma_bytes, low_latency_mode=True, enable_shrink=True)
    arguments = (*shared.batch(shared.RANK)[:2], shared.MOST, shared.EXPERTS)
    comm, of_hook, of_masks = buffer.get_comm_stream(), Stream(), Stream()
    for is_hook_called in [True, False]:
        with on_stream(of_hook):
            _, first_counts, _, _, hook = buffer.low_latency_dispatch(*arguments, return_recv_hook=True)
        with on_stream(of_masks):
            buffer.low_latency_clean_mask_buffer()
        if is_hook_called:
            hook()
        comm.awaited.clear()
        counts = buffer.low_latency_dispatch(*arguments)[1]
        assert comm.awaited == {CURRENT[0], of_hook, of_masks}
        assert torch.equal(first_counts, counts)
    buffer.destroy()


def c15_each_rank_finds_its_gpu():
    environment = shared.os.environ
    del environment["LOCAL_RANK"]
    for name in ["SLURM_LOCALID", "LOCAL_RANK"]:
        environment[name] = "2" if name == "LOCAL_RANK" else "3"
        assert (own_gpu(4), own_gpu(1)) == (int(environment[name]), 0)


shared.run_checks(
    the_allocator_is_informed, a_call_waits_for_masks_and_hooks_on_other_streams, c15_each_rank_finds_its_gpu
)
