"""The CUDA back end's streams and memory, which are torch's but for the shared pool."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from math import prod

import torch
from torch import Tensor
from wheelhouse_ep import _native

from deep_ep._backend import AllGather, Backend, Hook, Schedule
from deep_ep._pooled_results import PooledResults, note_stream
from deep_ep._settings import in_place_choice, proxy_count, uses_gpu_direct
from deep_ep.utils import EventHandle, EventOverlap


def _is_capturing(stream: torch.cuda.Stream) -> bool:
    with torch.cuda.stream(stream):
        return bool(torch.cuda.is_current_stream_capturing())


class CudaBackend(Backend):
    runtime: _native.CudaBuffer
    can_be_destroyed_at_any_time = False

    def __init__(self, options: _native.Options, all_gather: AllGather, device: torch.device) -> None:
        self.device = device
        self._process = os.getpid()
        # The other allocators' record_stream refuses memory that is not theirs.
        self._in_place = in_place_choice() if torch.cuda.get_allocator_backend() == "native" else False
        with torch.cuda.device(device):
            self._comm_stream = torch.cuda.Stream(priority=-1)
            self._pooled = PooledResults(_is_capturing)
            gpu = torch.cuda.current_device()
            self.runtime = _native.CudaBuffer(options, gpu, proxy_count(), uses_gpu_direct(), all_gather)
        # Of the last call, and of the last collective one, where its receiving half may have run since.
        self._last_stream = self._last_collective_stream = self._comm_stream
        self._experts_stream = self._comm_stream
        # Within a call: the tensors that its kernels use, and the stream that new ones belong to.
        self._used: list[Tensor] = []
        self._allocating_stream: torch.cuda.Stream | None = None

    def array(self, tensor: Tensor | None) -> object:
        if tensor is not None:
            self._used.append(tensor)
        return super().array(tensor)

    def handle(self, handle: _native.Handle) -> _native.Handle:
        self._used += handle.tensors
        return handle

    def result(self, memory: _native.Memory, dtype: torch.dtype, *shape: int) -> Tensor:
        whole = memory.tensor
        if whole is None:
            self._pooled.hold(memory)
            whole = self._bytes_of(memory, prod(shape) * dtype.itemsize)
        return self._as(whole, dtype, shape)

    def _bytes_of(self, memory: _native.Memory, size: int) -> Tensor:
        return memory.as_integers((max(size, 16),), 1, self.device.index)

    def _as(self, whole: Tensor, dtype: torch.dtype, shape: tuple[int, ...]) -> Tensor:
        # No view, which autograd would not let a custom function's caller change in place.
        return torch.empty(0, dtype=dtype, device=self.device).set_(whole.untyped_storage(), 0, shape)

    def empty_shared(self, rows: int, hidden: int) -> Tensor:
        with self.naming_faults():
            note_stream(torch.cuda.current_stream())
            self._pooled.sweep()
            is_allowed = self._in_place is not False and not self.is_capturing()
            memory = (
                self.runtime.allocate_shared(rows * hidden * torch.bfloat16.itemsize) if is_allowed else None
            )
        if memory is None:
            return super().empty_shared(rows, hidden)
        return self.result(memory, torch.bfloat16, rows, hidden)

    def next_combine_buffer(self, sizes: tuple[int, int, int], shape: tuple[int, int, int]) -> Tensor:
        # As a call, so that the caller's stream waits for the last combine that used the buffer.
        with self.call(Schedule(on_callers_stream=True, is_collective=False)):
            memory = self.runtime.next_combine_buffer(sizes) if self._in_place is not False else None
        if memory is None:
            return super().next_combine_buffer(sizes, shape)
        return self._as(self._bytes_of(memory, prod(shape) * torch.bfloat16.itemsize), torch.bfloat16, shape)

    def empty(self, dtype: torch.dtype, *shape: int) -> Tensor:
        if self._allocating_stream is None:
            return torch.empty(shape, dtype=dtype, device=self.device)
        with torch.cuda.stream(self._allocating_stream):
            self._used.append(torch.empty(shape, dtype=dtype, device=self.device))
        return self._used[-1]

    def local_buffer(self, rdma: bool, dtype: torch.dtype, elements: int) -> Tensor:
        memory, is_on_gpu = self.runtime.local_buffer(rdma)
        return memory.as_integers((elements,), dtype.itemsize, self.device.index if is_on_gpu else None).view(
            dtype
        )

    @contextmanager
    def call(self, schedule: Schedule) -> Iterator[EventOverlap]:
        with self.naming_faults():
            callers = torch.cuda.current_stream()
            stream = callers if schedule.on_callers_stream else self._comm_stream
            self._begin(schedule, callers, stream)
            overlap = EventOverlap()
            try:
                self.runtime.place(stream.cuda_stream, schedule.num_sms, self._allocate, self._may_use_pool)
                yield overlap
                if schedule.async_finish:
                    overlap.event = EventHandle(stream)
            finally:
                self._end(callers, stream, overlap)

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        try:
            with torch.cuda.device(self.device):
                yield
        except RuntimeError as error:
            # After a trap every CUDA call fails, but the kernel's own report is in host memory.
            try:
                self.runtime.check()
            except RuntimeError as fault:
                if str(error) not in str(fault):
                    raise fault from error
            raise

    def _receive(self, half: Hook) -> None:
        # A launch on a failed device would hide the report. After a lesser fault, the half must still run.
        try:
            self.runtime.check()
        finally:
            half()

    def _begin(self, schedule: Schedule, callers: torch.cuda.Stream, stream: torch.cuda.Stream) -> None:
        if schedule.is_collective:
            self._receive(self.runtime.receive_due)
        if schedule.feeds_experts:
            self._experts_stream = callers
        note_stream(callers)
        note_stream(stream)
        # The sooner that a dropped result is noticed, the less work its memory has to wait for.
        self._pooled.sweep()
        handle = schedule.previous_event.event if schedule.previous_event else None
        previous = handle.recorded if handle else None
        if previous is not None:
            stream.wait_event(previous)
        elif stream != callers:
            stream.wait_stream(callers)
        # A buffer's kernels must run in turn. But a capture must not depend on work from before it.
        for earlier in {self._last_stream, self._last_collective_stream}:
            if earlier != stream and _is_capturing(earlier) == _is_capturing(stream):
                stream.wait_stream(earlier)
        self._last_stream = stream
        if schedule.is_collective:
            self._last_collective_stream = stream
        # Memory that the caller's stream freed after `previous` may still be in use there. And in
        # deterministic mode, torch fills new memory on the stream that allocates it.
        is_own = (
            schedule.allocate_on_comm_stream
            or previous is not None
            or torch.are_deterministic_algorithms_enabled()
        )
        self._allocating_stream = stream if is_own else callers

    def _end(self, callers: torch.cuda.Stream, stream: torch.cuda.Stream, overlap: EventOverlap) -> None:
        used, self._used = self._used, []
        was_own, self._allocating_stream = self._allocating_stream != callers, None
        if stream == callers:
            return
        if overlap.event is None:
            callers.wait_stream(stream)
        elif _is_capturing(stream):
            # Until the capture ends, torch would not use a recorded tensor's memory again.
            overlap.extra_tensors = used
        else:
            for tensor in used:
                tensor.record_stream(stream)
        for tensor in used if was_own else []:
            tensor.record_stream(callers)

    def _allocate(self, size: int) -> Tensor:
        # An empty tensor would have no address.
        return self.empty(torch.uint8, max(size, 16))

    def _may_use_pool(self) -> bool:
        self._pooled.sweep()
        # Training frameworks free a result by resizing its storage, which only torch's own memory allows.
        return torch.is_inference_mode_enabled() if self._in_place is None else self._in_place

    def hook(self, receipt: int) -> Hook:
        def receive() -> None:
            with self.naming_faults():
                self._receive(lambda: self.runtime.receive(receipt))

        return receive

    def on_this_stream(self, action: Hook) -> Hook:
        stream = torch.cuda.current_stream(self.device)

        def run() -> None:
            with self.naming_faults(), torch.cuda.stream(stream):
                action()

        return run

    def is_capturing(self) -> bool:
        return bool(torch.cuda.is_current_stream_capturing())

    def await_experts(self, is_finished: Callable[[], Tensor], signals: str) -> None:
        # No kernel of ours reads the signals. The GEMM has been launched, so this waits for its stream.
        stream = torch.cuda.current_stream()
        if stream != self._experts_stream and _is_capturing(stream) == _is_capturing(self._experts_stream):
            stream.wait_stream(self._experts_stream)
        torch._assert_async(
            is_finished(),
            f"{signals} did not reach the expected value; with overlap=True, launch the experts before "
            "low_latency_combine, on the stream from which low_latency_dispatch was called",
        )

    def comm_stream(self) -> object:
        return self._comm_stream

    def check(self) -> None:
        with self.naming_faults():
            torch.cuda.synchronize()
            self._pooled.sweep()
            self.runtime.check()

    def destroy(self) -> None:
        if os.getpid() != self._process:
            return
        with ExitStack() as stack:
            try:
                stack.enter_context(torch.cuda.device(self.device))
                torch.cuda.synchronize()
            finally:
                self.runtime.place(self._comm_stream.cuda_stream, 1, self._allocate, self._may_use_pool)
                self._pooled.clear()
                self.runtime.destroy()
