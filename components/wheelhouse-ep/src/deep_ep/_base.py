"""A buffer's life, and what both modes share."""

import warnings
from math import prod
from typing import Any

import torch
import torch.distributed as dist
from wheelhouse_ep import _native

from deep_ep import _lifetime
from deep_ep._backend import AllGather, Backend, CpuBackend
from deep_ep._cuda_backend import CudaBackend
from deep_ep._settings import device_or_default, group_size_or_default, options_from_environment
from deep_ep.utils import EventHandle, EventOverlap


def _members(group: Any, comm: Any) -> tuple[int, int, AllGather]:
    """This rank, the number of ranks, and an all-gather."""
    if group is None:
        if comm is None:
            raise ValueError("Buffer needs a process group, or an mpi4py comm")
        return comm.Get_rank(), comm.Get_size(), comm.allgather

    def all_gather(ours: bytes) -> list[bytes]:
        everyone = [b""] * group.size()
        dist.all_gather_object(everyone, ours, group)
        return everyone

    return group.rank(), group.size(), all_gather


def _open_backend(options: _native.Options, all_gather: AllGather, device: torch.device) -> Backend:
    return (
        CpuBackend(options, all_gather) if device.type == "cpu" else CudaBackend(options, all_gather, device)
    )


class BufferBase:
    def __init__(
        self,
        group: Any,
        num_nvl_bytes: int = 0,
        num_rdma_bytes: int = 0,
        low_latency_mode: bool = False,
        num_qps_per_rank: int = 24,
        allow_nvlink_for_low_latency_mode: bool = True,
        allow_mnnvl: bool = False,
        explicitly_destroy: bool = False,
        enable_shrink: bool = False,
        comm: Any = None,
        nvl_group_size: int | None = None,
        device: torch.device | str | None = None,
        use_fabric: bool | None = None,
    ) -> None:
        """Collective over `group`, a torch process group of any back end, or else over the mpi4py `comm`.

        `nvl_group_size` is how many consecutive ranks share memory: 1, 2, 4 or 8. Its default is
        $WHEELHOUSE_EP_NVL_GROUP_SIZE, else 8. `device` is where all tensors are. Its default is
        $WHEELHOUSE_EP_DEVICE, else the current GPU, else the CPU. `num_qps_per_rank`, `allow_mnnvl` and
        `use_fabric` have no effect. A buffer that is dropped is destroyed unless `explicitly_destroy` is set:
        on the CPU at once, on a GPU when any buffer is next made, synchronized or destroyed. With
        `explicitly_destroy`, dropping it warns, and its memory stays until the process exits.
        """
        if min(num_nvl_bytes, num_rdma_bytes) < 0:
            raise ValueError("num_nvl_bytes and num_rdma_bytes must not be negative")
        self.group = group
        self.rank, self.group_size, all_gather = _members(group, comm)
        self.nvl_group_size = group_size_or_default(nvl_group_size)
        self.num_nvl_bytes = num_nvl_bytes
        self.num_rdma_bytes = num_rdma_bytes
        self.low_latency_mode = low_latency_mode
        self.explicitly_destroy = explicitly_destroy
        self.enable_shrink = enable_shrink

        options = options_from_environment()
        options.rank = self.rank
        options.ranks = self.group_size
        options.nvl_group_size = self.nvl_group_size
        options.nvl_bytes = num_nvl_bytes
        options.rdma_bytes = num_rdma_bytes
        options.low_latency_mode = bool(low_latency_mode)
        options.allow_nvlink_for_low_latency = bool(allow_nvlink_for_low_latency_mode)
        options.enable_shrink = bool(enable_shrink)
        self._adjust(options)
        _lifetime.destroy_dropped()
        self._backend = _open_backend(options, all_gather, device_or_default(device))
        self.runtime = self._backend.runtime
        self.device = self._backend.device
        _lifetime.watch(self, self._backend, explicitly_destroy)
        if use_fabric and self._groups > 1 and self.rank == 0:
            warnings.warn(
                "use_fabric has no effect: wheelhouse-ep does not use NVLink between hosts, so rows between "
                "groups take the network. To avoid that, keep expert parallelism within one host.",
                RuntimeWarning,
                stacklevel=1,
            )

    @property
    def _groups(self) -> int:
        return -(-self.group_size // self.nvl_group_size)

    def destroy(self) -> None:
        """Meets the other ranks, for a few seconds at most, and frees the buffer. Results stay valid.

        A result in a GPU's shared pool keeps all the buffer's memory, until that result is dropped and a
        buffer is next made or destroyed.
        """
        _lifetime.destroy_dropped()
        _lifetime.destroy(self._backend)

    def synchronize(self) -> None:
        """Waits for the GPU, and raises what its kernels have found wrong, which else a later call would."""
        self._backend.check()
        _lifetime.destroy_dropped()

    @staticmethod
    def capture() -> EventOverlap:
        """An event for the work so far."""
        return EventOverlap(EventHandle())

    @staticmethod
    def is_sm90_compiled() -> bool:
        """Whether this build has the CUDA kernels. FP8 works on every device."""
        return _native.has_cuda_kernels()

    def _adjust(self, options: _native.Options) -> None:
        """A subclass's last word on the options."""

    def get_comm_stream(self) -> Any:
        return self._backend.comm_stream()

    def get_local_buffer_tensor(
        self,
        dtype: torch.dtype,
        size: torch.Size | None = None,
        offset: int = 0,
        use_rdma_buffer: bool = False,
    ) -> torch.Tensor:
        """A view of this rank's raw NVL or RDMA buffer, from `offset` elements on.

        If a GPU's network data goes through pinned memory, the RDMA buffer is a CPU tensor.
        """
        elements = (self.num_rdma_bytes if use_rdma_buffer else self.num_nvl_bytes) // dtype.itemsize
        count = elements - offset if size is None else prod(size)
        if offset < 0 or not 0 <= count <= elements - offset:
            raise ValueError(f"the buffer has {elements} elements, too few for {size} at offset {offset}")
        whole = self._backend.local_buffer(use_rdma_buffer, dtype, elements)
        return whole[offset : offset + count].view(size if size is not None else (count,))
