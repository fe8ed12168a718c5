"""Importing this puts the emulator behind torch.cuda, and deep_ep's CUDA back end on it.

Tensors stay on the CPU, so torch's own work is done when a call returns, as if the caller's stream were the
host. The library's kernels run on the emulator's thread, and are done only once someone has waited for them.

It has the faults of CUDA. After a kernel's trap, every call fails. While a graph is captured nothing runs,
and it is an error in any thread to synchronize, or to wait for work from outside the capture.
"""

import contextlib
import ctypes
import threading
from functools import partial
from types import SimpleNamespace

import deep_ep._base
import torch

# A capture would import it later, and it would then keep the process group alive.
import torch._dynamo
from deep_ep._cuda_backend import CudaBackend
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from wheelhouse_ep import _native

EMULATOR = ctypes.CDLL(_native.__file__)
EMULATOR.create_emulated_stream.restype = EMULATOR.end_emulated_capture.restype = ctypes.c_void_p
EMULATOR.is_emulated_stream_idle.restype = ctypes.c_bool
EMULATOR.await_emulated_stream.restype = EMULATOR.launch_emulated_graph.restype = ctypes.c_bool
# Like torch's allocator, this keeps a tensor's memory from being used again.
RECORDED = []
ALLOCATED = []
TRAPPED = "CUDA error: unspecified launch failure"


def wait_for(address):
    if not EMULATOR.await_emulated_stream(address):
        raise RuntimeError(TRAPPED)


class Stream:
    device = torch.device("cuda", 0)

    def __init__(self, priority=0):
        self.cuda_stream = EMULATOR.create_emulated_stream()
        self.address = ctypes.c_void_p(self.cuda_stream)
        self.awaited = set()
        self.is_busy = False

    def is_capturing(self):
        require_sound()
        return Graph.capturing is not None and self in Graph.capturing.streams

    def synchronize(self):
        if self.is_capturing():
            Graph.capturing.invalidate("operation not permitted when stream is capturing")
        wait_for(self.address)

    def record_event(self):
        return SimpleNamespace(stream=self, is_captured=self.is_capturing(), query=self.query)

    def query(self):
        if Graph.capturing is not None:
            Graph.capturing.invalidate("operation not permitted when stream is capturing")
        return not self.is_busy and EMULATOR.is_emulated_stream_idle(self.address)

    @contextlib.contextmanager
    def kept_busy(self):
        """As with a long kernel of the caller's."""
        self.is_busy = True
        yield
        self.is_busy = False

    def wait_event(self, event):
        if event.stream is not self:
            self.awaited.add(event.stream)
        if event.is_captured:
            Graph.capturing.join(self)
        elif self.is_capturing():
            Graph.capturing.invalidate("dependency created on uncaptured work in another stream")
        elif event.stream is not self:
            event.stream.synchronize()

    def wait_stream(self, other):
        self.wait_event(other.record_event())


DEFAULT_STREAM, IDLE_STREAM = Stream(), Stream()


def require_sound():
    wait_for(IDLE_STREAM.address)


class Graph(TorchDispatchMode):
    """Records the library's kernels and torch's operations, in the order in which they were issued."""

    capturing = None

    def __init__(self):
        super().__init__()
        self.streams, self.steps, self.is_valid = [], [], True

    def invalidate(self, cause):
        self.is_valid = False
        raise RuntimeError(f"CUDA error: {cause}")

    def join(self, stream):
        self.collect_kernels()
        if stream not in self.streams:
            self.streams.append(stream)
            EMULATOR.begin_emulated_capture(stream.address)

    def collect_kernels(self, goes_on=True):
        for stream in self.streams:
            kernels = ctypes.c_void_p(EMULATOR.end_emulated_capture(stream.address))
            self.steps.append(partial(self.run_kernels, kernels))
            if goes_on:
                EMULATOR.begin_emulated_capture(stream.address)

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        keywords = keywords or {}
        name = operation.overloadpacket.__name__
        if operation.is_view or name in {"empty", "set_"}:
            return operation(*arguments, **keywords)
        self.collect_kernels()
        # Their memory is recorded, and must outlive them.
        inputs, options = tree_map_only(torch.Tensor, torch.Tensor.detach, (arguments, keywords))
        work = partial(operation, *inputs, **options)
        if operation._schema.is_mutable or name == "_assert_async":
            self.steps.append(work)
            return arguments[0] if operation._schema.returns else None
        # Without data, an operation fails here if the host would have to read its result.
        inputs, options = tree_map_only(torch.Tensor, lambda tensor: tensor.to("meta"), (inputs, options))
        shapes = operation(*inputs, **options | ({"device": "meta"} if "device" in options else {}))
        results = tree_map_only(torch.Tensor, partial(torch.empty_like, device="cpu"), shapes)
        self.steps.append(partial(self.run_into, [each.detach() for each in tree_leaves(results)], work))
        return results

    @staticmethod
    def run_kernels(kernels):
        # A trap is reported by the next call, not by the launch.
        if EMULATOR.launch_emulated_graph(kernels, DEFAULT_STREAM.address):
            EMULATOR.await_emulated_stream(DEFAULT_STREAM.address)

    @staticmethod
    def run_into(results, work):
        for result, value in zip(results, tree_leaves(work()), strict=True):
            result.copy_(value)

    def replay(self):
        require_sound()
        for step in self.steps:
            step()


@contextlib.contextmanager
def capture(graph):
    synchronize()
    Graph.capturing = graph
    graph.join(Stream())
    try:
        with on_stream(graph.streams[0]), graph:
            yield
    finally:
        graph.collect_kernels(goes_on=False)
        Graph.capturing = None
    if not graph.is_valid:
        raise RuntimeError("CUDA error: operation failed due to a previous error during capture")


def synchronize():
    if Graph.capturing is not None:
        Graph.capturing.invalidate("operation not permitted when stream is capturing")
    wait_for(None)


class Current(threading.local):
    stream = DEFAULT_STREAM


CURRENT = Current()


@contextlib.contextmanager
def on_stream(stream):
    outer, CURRENT.stream = CURRENT.stream, stream
    try:
        yield
    finally:
        CURRENT.stream = outer


@contextlib.contextmanager
def on_device(device):
    require_sound()
    try:
        yield
    finally:
        # What torch does next comes after the kernels of its stream.
        EMULATOR.await_emulated_stream(CURRENT.stream.address)


class StreamOrdered(CudaBackend):
    """torch's CUDA allocator lets a tensor go while its stream still uses it; the CPU's does not."""

    def empty(self, *arguments):
        ALLOCATED.append(super().empty(*arguments))
        return ALLOCATED[-1]

    def array(self, tensor):
        if Graph.capturing is not None:
            ALLOCATED.append(tensor)
        return super().array(tensor)


vars(torch.cuda).update(
    CUDAGraph=Graph,
    Stream=Stream,
    graph=capture,
    stream=on_stream,
    device=on_device,
    current_stream=lambda device=None: CURRENT.stream,
    get_allocator_backend=lambda: "native",
    default_stream=lambda: DEFAULT_STREAM,
    current_device=lambda: 0,
    is_initialized=lambda: True,
    is_current_stream_capturing=lambda: CURRENT.stream.is_capturing(),
    synchronize=synchronize,
)
torch.Tensor.record_stream = lambda tensor, stream: RECORDED.append((tensor, stream))
deep_ep._base._open_backend = StreamOrdered
# Without this, each rank's seeding would try to start CUDA.
torch.manual_seed = torch.default_generator.manual_seed
