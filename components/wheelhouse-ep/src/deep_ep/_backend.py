"""What a buffer needs of its device, and the CPU's version of that."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from math import prod

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack
from wheelhouse_ep import _native

from deep_ep.utils import EventHandle, EventOverlap

AllGather = Callable[[bytes], list[bytes]]
Hook = Callable[[], None]

ONE_BYTE_TYPES = frozenset(
    each for each in vars(torch).values() if isinstance(each, torch.dtype) and each.itemsize == 1
)
# The library only moves these, and older torch cannot pass FP8 through DLPack.
_AS_INTEGERS = {torch.bfloat16: torch.int16} | dict.fromkeys(ONE_BYTE_TYPES, torch.int8)


@dataclass
class Schedule:
    """How a call is to run on a GPU."""

    previous_event: EventOverlap | None = None
    async_finish: bool = False
    allocate_on_comm_stream: bool = False
    on_callers_stream: bool = False
    num_sms: int = 1
    # Such a call first runs a hook that is still due.
    is_collective: bool = True
    # The experts then run on the caller's stream.
    feeds_experts: bool = False


class Backend:
    runtime: "_native.Operations"
    device: torch.device
    can_be_destroyed_at_any_time = True

    def checked(
        self,
        name: str,
        tensor: Tensor | None,
        shape: tuple[int | None, ...],
        *dtypes: torch.dtype,
        strided: bool = False,
    ) -> Tensor:
        """The tensor, or an error that names it. None in `shape` is any size."""
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
        if tensor.device != self.device:
            raise ValueError(
                f"{name} is on {tensor.device}, and the buffer on {self.device}; Buffer takes a `device`"
            )
        if tensor.dtype not in dtypes:
            raise TypeError(f"{name} must be of {' or '.join(map(str, dtypes))}, not {tensor.dtype}")
        sizes = tensor.shape
        if len(sizes) != len(shape) or any(
            want not in (None, size) for want, size in zip(shape, sizes, strict=True)
        ):
            wanted = ", ".join("any" if size is None else str(size) for size in shape)
            raise ValueError(f"{name} must have the shape [{wanted}], not {list(sizes)}")
        if not strided and not tensor.is_contiguous():
            raise ValueError(f"{name} must be contiguous")
        return tensor

    def array(self, tensor: Tensor | None) -> object:
        """The tensor as the library takes it. Unlike __dlpack__, this makes no stream wait for another."""
        if tensor is None:
            return None
        return to_dlpack(tensor.detach().view(_AS_INTEGERS.get(tensor.dtype, tensor.dtype)))

    def handle(self, handle: _native.Handle) -> _native.Handle:
        return handle

    def result(self, memory: _native.Memory, dtype: torch.dtype, *shape: int) -> Tensor:
        return memory.as_integers(shape, dtype.itemsize).view(dtype)

    def first_rows(self, handle: _native.Handle, ranks: int) -> Tensor:
        return handle.first_rows.as_integers((ranks + 1,), 4, self.device.index)

    def empty(self, dtype: torch.dtype, *shape: int) -> Tensor:
        raise NotImplementedError

    def empty_shared(self, rows: int, hidden: int) -> Tensor:
        """Of bf16, and if possible where a combine's peers read it in place."""
        return self.empty(torch.bfloat16, rows, hidden)

    def next_combine_buffer(self, sizes: tuple[int, int, int], shape: tuple[int, int, int]) -> Tensor:
        """For a low-latency combine with these most tokens, hidden size and experts."""
        return self.empty(torch.bfloat16, *shape)

    def await_experts(self, is_finished: Callable[[], Tensor], signals: str) -> None:
        """Whatever the caller does next comes after the experts have finished, or it is an error."""
        raise NotImplementedError

    def local_buffer(self, rdma: bool, dtype: torch.dtype, elements: int) -> Tensor:
        raise NotImplementedError

    @contextmanager
    def call(self, schedule: Schedule) -> Iterator[EventOverlap]:
        """Surrounds each use of `runtime`. Its event is there once the block has ended."""
        yield EventOverlap(EventHandle() if schedule.async_finish else None)

    def hook(self, receipt: int) -> Hook:
        return lambda: self.runtime.receive(receipt)

    def on_this_stream(self, action: Hook) -> Hook:
        """The action, bound to the stream that is current now."""
        return action

    def naming_faults(self) -> AbstractContextManager[None]:
        """Surrounds work on the device, and replaces the error of a failed device with its cause."""
        return nullcontext()

    def is_capturing(self) -> bool:
        return False

    def comm_stream(self) -> object:
        return torch.cpu.current_stream()

    def check(self) -> None:
        """On the CPU, a call raises its own errors."""

    def destroy(self) -> None:
        self.runtime.destroy()


class CpuBackend(Backend):
    runtime: _native.Buffer

    def __init__(self, options: _native.Options, all_gather: AllGather) -> None:
        self.device = torch.device("cpu")
        self.runtime = _native.Buffer(options, all_gather)
        self._timeout = options.timeout.total_seconds()

    def empty(self, dtype: torch.dtype, *shape: int) -> Tensor:
        size = prod(shape) * dtype.itemsize
        # Fresh pages would cost more than filling them, and the pool's are used again.
        if size >= 1 << 16:
            return self.result(self.runtime.allocate(size), dtype, *shape)
        return torch.empty(shape, dtype=dtype, device=self.device)

    def local_buffer(self, rdma: bool, dtype: torch.dtype, elements: int) -> Tensor:
        return self.result(self.runtime.local_buffer(rdma), dtype, elements)

    def await_experts(self, is_finished: Callable[[], Tensor], signals: str) -> None:
        deadline = time.monotonic() + self._timeout
        while not is_finished():
            if time.monotonic() > deadline:
                raise RuntimeError(f"{signals} did not reach the expected value in {self._timeout:g} s")
            time.sleep(1e-4)
