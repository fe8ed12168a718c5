"""A low-latency buffer whose ranks come and go, with the calls of NIXL EP's."""

import time
from collections.abc import Iterable
from datetime import timedelta
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from wheelhouse_ep import _native

from deep_ep._backend import Hook, Schedule
from deep_ep._handshake import Handshake
from deep_ep._low_latency import LowLatency, LowLatencyHandle
from deep_ep.utils import EventOverlap

_LONGEST_PAUSE_S = 0.02


class _Member(LowLatency):
    """A buffer with a place for each of `capacity` ranks, which is made alone."""

    def __init__(self, rank: int, capacity: int, timeout_ms: int | None, **keywords: Any) -> None:
        self._timeout_ms = timeout_ms
        alone = SimpleNamespace(
            Get_rank=lambda: rank, Get_size=lambda: capacity, allgather=lambda ours: [ours]
        )
        super().__init__(None, low_latency_mode=True, enable_shrink=True, comm=alone, **keywords)

    def _adjust(self, options: _native.Options) -> None:
        options.is_elastic = True
        if self._timeout_ms is not None:
            options.timeout = timedelta(milliseconds=self._timeout_ms)

    def disconnect(self, peer: int) -> None:
        with self._backend.call(Schedule(on_callers_stream=True)):
            self.runtime.disconnect(peer)


class DynamicBuffer:
    """It starts with no memory and no peers. Shapes follow the capacity, whichever ranks are connected.

    `tcp_store_group` is any torch.distributed.Store that the ranks share. `timeout_ms` is how long a call
    waits for a rank before it masks it; its default is $WHEELHOUSE_EP_TIMEOUT. `nvl_group_size` and `device`
    are as for Buffer. Two buffers on one store each need a PrefixStore.

    `disable_ll_nvlink` sends everything through the network. Otherwise a capacity of one group has no
    network, and two ranks that cannot share memory are refused.
    """

    get_rdma_size_hint = staticmethod(LowLatency.get_low_latency_rdma_size_hint)
    capture = staticmethod(LowLatency.capture)

    def __init__(
        self,
        *,
        rank: int = 0,
        tcp_store_group: Any = None,
        timeout_ms: int | None = None,
        disable_ll_nvlink: bool = False,
        explicitly_destroy: bool = False,
        nvl_group_size: int | None = None,
        device: torch.device | str | None = None,
    ) -> None:
        if timeout_ms is not None and timeout_ms < 1:
            raise ValueError(f"timeout_ms must be positive, not {timeout_ms}")
        self.rank = rank
        self.tcp_store_group = tcp_store_group
        self.group_size = 0
        self._timeout_ms = timeout_ms
        self._keywords = {
            "allow_nvlink_for_low_latency_mode": not disable_ll_nvlink,
            "explicitly_destroy": explicitly_destroy,
            "nvl_group_size": nvl_group_size,
            "device": device,
        }
        self._experts = 0
        self._allocated: _Member | None = None

    @property
    def _member(self) -> _Member:
        if self._allocated is None:
            raise ValueError("the buffer has no memory yet; call update_memory_buffers first")
        return self._allocated

    def set_tcp_store_group(self, tcp_store_group: Any) -> None:
        self.tcp_store_group = tcp_store_group

    def update_memory_buffers(self, num_ranks: int, num_experts_per_rank: int, num_rdma_bytes: int) -> None:
        """Allocates, once, for the most ranks that there will be. No other rank takes part."""
        if self._allocated is not None:
            raise ValueError(f"the buffer has its memory already, for {self.group_size} ranks")
        if num_experts_per_rank < 1:
            raise ValueError(f"num_experts_per_rank must be positive, not {num_experts_per_rank}")
        self._allocated = _Member(
            self.rank, num_ranks, self._timeout_ms, num_rdma_bytes=num_rdma_bytes, **self._keywords
        )
        self.group_size, self._experts = num_ranks, num_ranks * num_experts_per_rank

    def connected_ranks(self) -> list[int]:
        """This one among them, and those that are masked too."""
        return [rank for rank in range(self.group_size) if self._member.runtime.is_connected(rank)]

    def connect_ranks(
        self, remote_ranks: Iterable[int], activate: bool = True, timeout_s: float = 300
    ) -> None:
        """Waits for each new rank to name this one in a call of its own, and unmasks it if `activate`.

        If some cannot be connected, the others still are, and then the error names them: a RuntimeError if
        one did not answer, else a ValueError, as when their settings differ. The buffer stays usable."""
        member = self._member
        peers = [peer for peer in dict.fromkeys(remote_ranks) if not member.runtime.is_connected(peer)]
        if peers and self.tcp_store_group is None:
            raise ValueError("connect_ranks needs a store; pass tcp_store_group, or call set_tcp_store_group")
        pending = {peer: Handshake(member.runtime, self.tcp_store_group, self.rank, peer) for peer in peers}
        refusals = {}
        start = time.monotonic()
        try:
            while pending:
                for peer, handshake in list(pending.items()):
                    try:
                        if not handshake.advance():
                            continue
                        self.update_mask_buffer(peer, not activate)
                    except ValueError as error:
                        refusals[peer] = str(error)
                        handshake.refuse(str(error))
                        member.disconnect(peer)
                    del pending[peer]
                waited = time.monotonic() - start
                if waited > timeout_s:
                    break
                time.sleep(min(waited / 8, _LONGEST_PAUSE_S) if pending else 0)
        finally:
            for peer, handshake in pending.items():
                handshake.refuse(f"it has stopped waiting for rank {peer}")
                member.disconnect(peer)

        reasons = refusals | dict.fromkeys(pending, f"it did not answer within {timeout_s} s")
        if reasons:
            raise (RuntimeError if pending else ValueError)(
                "; ".join(
                    f"rank {self.rank} cannot connect rank {peer}: {why}" for peer, why in reasons.items()
                )
            )

    def disconnect_ranks(self, remote_ranks: Iterable[int]) -> None:
        """Masks these ranks and frees their places. It needs nothing of them, so they may be dead."""
        peers = list(dict.fromkeys(remote_ranks))
        for peer in peers:
            if peer == self.rank or not self._member.runtime.is_connected(peer):
                raise ValueError(f"rank {self.rank} can disconnect only its peers, and rank {peer} is none")
        for peer in peers:
            self._member.disconnect(peer)

    def dispatch(
        self,
        x: Tensor,
        topk_idx: Tensor,
        num_max_dispatch_tokens_per_rank: int,
        num_experts: int | None = None,
        *arguments: Any,
        **keywords: Any,
    ) -> tuple[Tensor | tuple[Tensor, Tensor], Tensor, LowLatencyHandle, EventOverlap, Hook | None]:
        """Buffer.low_latency_dispatch. `num_experts` changes nothing: expert e is always on rank
        e // num_experts_per_rank."""
        member = self._member
        per_rank = self._experts // self.group_size
        if num_experts is not None and num_experts not in range(per_rank, self._experts + 1, per_rank):
            raise ValueError(
                f"num_experts is {num_experts}, and the buffer is for {per_rank} experts on each of at most "
                f"{self.group_size} ranks"
            )
        return member.low_latency_dispatch(
            x, topk_idx, num_max_dispatch_tokens_per_rank, self._experts, *arguments, **keywords
        )

    def combine(self, *arguments: Any, **keywords: Any) -> tuple[Tensor, EventOverlap, Hook | None]:
        """Buffer.low_latency_combine."""
        return self._member.low_latency_combine(*arguments, **keywords)

    def get_next_combine_buffer(self, handle: LowLatencyHandle) -> Tensor:
        return self._member.get_next_low_latency_combine_buffer(handle)

    def update_mask_buffer(self, rank_to_mask: int, mask: bool = False) -> None:
        """Only a connected rank can be unmasked."""
        self._member.low_latency_update_mask_buffer(rank_to_mask, mask)

    def query_mask_buffer(self, mask_status: Tensor) -> None:
        """Fills int32 [capacity] with 1 for each rank that is masked or not connected."""
        self._member.low_latency_query_mask_buffer(mask_status)

    def clean_mask_buffer(self) -> None:
        """Unmasks every connected rank."""
        self._member.low_latency_clean_mask_buffer()

    def barrier(self) -> None:
        """Among the ranks that are not masked. It also brings one that had timed out back into step."""
        self._member.clean_low_latency_buffer(0, 0, 0)

    def get_comm_stream(self) -> Any:
        return self._member.get_comm_stream()

    def synchronize(self) -> None:
        self._member.synchronize()

    def destroy(self) -> None:
        if self._allocated is not None:
            self._allocated.destroy()
