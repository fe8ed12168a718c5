from collections.abc import Callable
from datetime import timedelta
from enum import Enum
from typing import TypeAlias, type_check_only

from torch import Tensor

# A DLPack capsule, or anything with the buffer protocol.
_Array: TypeAlias = object
_AllGather: TypeAlias = Callable[[bytes], list[bytes]]

class Quantization(Enum):
    none = 0
    fp8 = 1
    fp8_power_of_two = 2
    fp8_ue8m0 = 3

class Memory:
    def as_integers(self, shape: tuple[int, ...], item_bytes: int, gpu: int | None = None, /) -> Tensor: ...
    @property
    def tensor(self) -> Tensor | None: ...
    @property
    def is_last_reference(self) -> bool: ...
    def read(self, size: int, /) -> bytes: ...

class Handle:
    @property
    def tensors(self) -> list[Tensor]: ...
    @property
    def first_rows(self) -> Memory: ...
    @property
    def tokens(self) -> int: ...
    @property
    def rows(self) -> int: ...

class FabricOptions:
    provider: str
    nic: str
    local_rank: int
    local_ranks: int
    most_in_flight: int
    synchronous_writes: bool
    use_fences: bool

class Options:
    rank: int
    ranks: int
    nvl_group_size: int
    nvl_bytes: int
    rdma_bytes: int
    low_latency_mode: bool
    allow_nvlink_for_low_latency: bool
    enable_shrink: bool
    is_elastic: bool
    timeout: timedelta
    fabric: FabricOptions

@type_check_only
class Operations:
    def destroy(self) -> None: ...
    def describe_network(self) -> str: ...
    def count_routes(
        self, ids: _Array, per_rank: _Array, per_group: _Array, per_expert: _Array, in_rank: _Array, /
    ) -> None: ...
    def dispatch(
        self,
        values: _Array,
        scales: _Array | None,
        in_rank: _Array,
        per_expert: _Array,
        ids: _Array | None,
        weights: _Array | None,
        alignment: int,
        worst_tokens: int,
        /,
    ) -> tuple[list[Memory], list[int], Handle]: ...
    def dispatch_again(
        self, values: _Array, scales: _Array | None, handle: Handle, /
    ) -> tuple[list[Memory], list[int], Handle]: ...
    def combine(
        self, values: _Array, weights: _Array | None, biases: list[_Array], handle: Handle, /
    ) -> tuple[Memory, Memory]: ...
    def low_latency_dispatch(
        self,
        shape: tuple[int, int, int],
        values: _Array,
        ids: _Array,
        form: Quantization,
        cumulative: _Array | None,
        /,
    ) -> tuple[int, list[Memory]]: ...
    def low_latency_combine(
        self,
        shape: tuple[int, int, int],
        values: _Array,
        source_tokens: _Array,
        ranges: _Array,
        ids: _Array,
        weights: _Array,
        out: _Array,
        /,
    ) -> int: ...
    def receive(self, receipt: int, /) -> None: ...
    def resynchronize(self) -> None: ...
    def set_masked(self, rank: int, masked: bool, /) -> None: ...
    def clear_masks(self) -> None: ...
    def copy_masks(self, out: _Array, /) -> None: ...
    def card(self) -> bytes: ...
    def admit(self, peer: int, card: bytes, /) -> str: ...
    def connect(self, peer: int, answer: str, /) -> None: ...
    def disconnect(self, peer: int, /) -> None: ...
    def is_connected(self, rank: int, /) -> bool: ...

class Buffer(Operations):
    def __init__(self, options: Options, all_gather: _AllGather, /) -> None: ...
    def allocate(self, size: int, /) -> Memory: ...
    def local_buffer(self, rdma: bool, /) -> Memory: ...

class CudaBuffer(Operations):
    def __init__(
        self, options: Options, gpu: int, proxies: int, gpu_direct: bool, all_gather: _AllGather, /
    ) -> None: ...
    def place(
        self, stream: int, sms: int, allocate: Callable[[int], Tensor], may_use_pool: Callable[[], bool], /
    ) -> None: ...
    def allocate_shared(self, size: int, /) -> Memory | None: ...
    def next_combine_buffer(self, shape: tuple[int, int, int], /) -> Memory | None: ...
    def receive_due(self) -> None: ...
    def check(self) -> None: ...
    def local_buffer(self, rdma: bool, /) -> tuple[Memory, bool]: ...

def nvl_size_hint(
    ranks: int, nvl_group_size: int, hidden_bytes: int, slots: int, pooled_rows: int, /
) -> int: ...
def rdma_size_hint(ranks: int, nvl_group_size: int, hidden_bytes: int, slots: int, /) -> int: ...
def low_latency_size_hint(most_tokens: int, hidden: int, ranks: int, experts: int, /) -> int: ...
def instruction_set() -> str: ...
def has_cuda_kernels() -> bool: ...
