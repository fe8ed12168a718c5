"""DeepEP's V2 `ElasticBuffer`, over a V1 `Buffer`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import torch
import torch.distributed as dist
from torch import Tensor

from deep_ep._elastic_routes import (
    Combined,
    Outgoing,
    Received,
    mailbox_bytes,
    through_mailboxes,
    through_pipes,
)
from deep_ep._expansion import Expansion, count_slots
from deep_ep._high_throughput import Bias, Tokens, checked_biases, checked_tokens
from deep_ep._packing import round_up
from deep_ep._settings import PREFIX, graph_tokens, group_size_or_default
from deep_ep.buffer import Buffer
from deep_ep.config import Config
from deep_ep.utils import EventHandle, EventOverlap

# What the sizes allow for when they are not given.
_ANY_HIDDEN, _ANY_TOPK = 8192, 32


@dataclass
class EPHandle:
    """What `dispatch` returns for `combine`. Without `do_cpu_sync`, its two numbers of rows are bounds."""

    do_expand: bool
    num_experts: int
    expert_alignment: int
    num_max_tokens_per_rank: int
    num_sms: int
    topk_idx: Tensor
    num_recv_tokens: int
    num_expanded_tokens: int
    # Aligned, and empty without `do_cpu_sync`.
    num_recv_tokens_per_expert_list: list[int]
    # The rows received from ranks 0 to i.
    psum_num_recv_tokens_per_scaleup_rank: Tensor
    # Where each expert's rows end: in the expanded layout before its padding, else after it.
    psum_num_recv_tokens_per_expert: Tensor
    num_unaligned_recv_tokens_per_expert: Tensor
    _has_exact_size: bool
    _expansion: Expansion | None
    _combine: Callable[[Tensor, Tensor | None, list[Tensor], Config, bool], Combined]


def _sizes(ranks: int, lanes: int, most_tokens: int, hidden: int, topk: int) -> tuple[int, int]:
    """num_nvl_bytes and num_rdma_bytes."""
    config, hidden = Buffer.get_dispatch_config(ranks), hidden or _ANY_HIDDEN
    rdma_bytes = config.get_rdma_buffer_size_hint(2 * hidden, ranks, lanes)
    if ranks > lanes and most_tokens > 0:
        in_graphs = mailbox_bytes(ranks, min(most_tokens, graph_tokens()), hidden, topk or _ANY_TOPK)
        rdma_bytes = max(rdma_bytes, in_graphs)
    return config.get_nvl_buffer_size_hint(2 * hidden, ranks, lanes), rdma_bytes


def _wait_for(*events: EventHandle | None) -> None:
    for event in events:
        if event is not None:
            event.current_stream_wait()


def _column_major(scales: Tensor) -> Tensor:
    """Each column begins at a multiple of 16 bytes."""
    rows, columns = scales.shape
    return scales.new_empty(columns, round_up(rows, 4))[:, :rows].T.copy_(scales)


def _unsupported(name: str) -> Any:
    def refuse(*arguments: object, **keywords: object) -> NoReturn:
        raise NotImplementedError(f"wheelhouse-ep does not support ElasticBuffer.{name}")

    return staticmethod(refuse)


class ElasticBuffer:
    """One class for training, prefill and decoding. Its rows always come in a fixed order.

    The arguments about queue pairs, service levels, hybrid mode, reductions, overlap, timeouts and the
    stream that allocates have no effect. `nvl_group_size` and `device` are those of `Buffer`.

    torch expands and sums rows on the caller's stream, so only a combine overlaps with the caller's work.
    """

    def __init__(
        self,
        group: Any,
        num_bytes: int | None = None,
        num_cpu_bytes: int = 0,
        num_max_tokens_per_rank: int = 0,
        hidden: int = 0,
        num_topk: int = 0,
        use_fp8_dispatch: bool = False,
        deterministic: bool = False,
        allow_hybrid_mode: bool = True,
        allow_multiple_reduction: bool = True,
        prefer_overlap_with_compute: bool = True,
        sl_idx: int = 3,
        num_allocated_qps: int = 0,
        num_cpu_timeout_secs: int = 300,
        num_gpu_timeout_secs: int = 100,
        explicitly_destroy: bool = False,
        nvl_group_size: int | None = None,
        device: torch.device | str | None = None,
    ) -> None:
        if num_cpu_bytes != 0:
            raise NotImplementedError("wheelhouse-ep does not support num_cpu_bytes")
        self.group, self.rank_idx, self.num_ranks = group, group.rank(), group.size()
        self.num_max_tokens_per_rank = num_max_tokens_per_rank
        self.deterministic = deterministic
        self.allow_hybrid_mode = allow_hybrid_mode
        self.allow_multiple_reduction = allow_multiple_reduction
        self.prefer_overlap_with_compute = prefer_overlap_with_compute
        self.explicitly_destroy = explicitly_destroy

        lanes = group_size_or_default(nvl_group_size)
        has_groups = self.num_ranks > lanes
        nvl_bytes, rdma_bytes = _sizes(self.num_ranks, lanes, num_max_tokens_per_rank, hidden, num_topk)
        if num_bytes is not None and num_bytes != nvl_bytes + rdma_bytes:
            nvl_bytes = min(nvl_bytes, num_bytes // 2) if has_groups else num_bytes
            rdma_bytes = num_bytes - nvl_bytes
        self.num_bytes = nvl_bytes + rdma_bytes
        self._buffer = Buffer(
            group,
            nvl_bytes,
            rdma_bytes,
            low_latency_mode=has_groups,
            explicitly_destroy=explicitly_destroy,
            nvl_group_size=lanes,
            device=device,
        )
        self._backend = self._buffer._backend
        self.num_rdma_ranks, self.num_nvlink_ranks = self.get_physical_domain_size()
        self.num_scaleout_ranks, self.num_scaleup_ranks = self.get_logical_domain_size()
        self.scaleout_rank_idx, self.scaleup_rank_idx = 0, self.rank_idx

    @staticmethod
    def get_buffer_size_hint(
        group: Any,
        num_max_tokens_per_rank: int,
        hidden: int,
        num_topk: int = 0,
        use_fp8_dispatch: bool = False,
        allow_hybrid_mode: bool = True,
        allow_multiple_reduction: bool = True,
        nvl_group_size: int | None = None,
    ) -> int:
        lanes = group_size_or_default(nvl_group_size)
        return sum(_sizes(group.size(), lanes, num_max_tokens_per_rank, hidden, num_topk))

    def destroy(self) -> None:
        self._buffer.destroy()

    def barrier(
        self, use_comm_stream: bool = True, with_cpu_sync: bool = False, sequential: bool = True
    ) -> None:
        """The host always waits, for its device and then for the other ranks."""
        self._buffer.synchronize()
        dist.barrier(self.group)

    @staticmethod
    def capture() -> EventHandle:
        return EventHandle()

    def get_comm_stream(self) -> Any:
        return self._buffer.get_comm_stream()

    def get_physical_domain_size(self) -> tuple[int, int]:
        """The number of groups, and of ranks in a group."""
        return self._buffer._groups, min(self.num_ranks, self._buffer.nvl_group_size)

    def get_logical_domain_size(self) -> tuple[int, int]:
        """Rows come by source rank, as they do in DeepEP when all ranks are one domain."""
        return 1, self.num_ranks

    def get_theoretical_num_sms(self, num_experts: int, num_topk: int, *rates: float, **named: float) -> int:
        """What a call uses by default, which `Buffer.set_num_sms` sets."""
        return Buffer.num_sms

    def dispatch(
        self,
        x: Tokens,
        topk_idx: Tensor | None = None,
        topk_weights: Tensor | None = None,
        cumulative_local_expert_recv_stats: Tensor | None = None,
        num_experts: int | None = None,
        num_max_tokens_per_rank: int | None = None,
        expert_alignment: int | None = None,
        num_sms: int = 0,
        num_qps: int = 0,
        previous_event: EventHandle | None = None,
        previous_event_before_epilogue: EventHandle | None = None,
        async_with_compute_stream: bool = False,
        allocate_on_comm_stream: bool = False,
        handle: EPHandle | None = None,
        do_handle_copy: bool = True,
        do_cpu_sync: bool | None = None,
        do_expand: bool = False,
        do_zero_padding: bool = False,
        use_tma_aligned_col_major_sf: bool = False,
    ) -> tuple[Tokens, Tensor | None, Tensor | None, EPHandle, EventOverlap]:
        """Returns the rows, their local expert ids unless they are expanded, their weights, a handle and an
        event. Without `do_cpu_sync` there is room for every token of every rank, and spare rows have the ids
        -1. With `handle`, the routes and the layout are those of its dispatch, and the host waits if it did
        then. All ranks must agree on `do_cpu_sync` and `num_max_tokens_per_rank`."""
        if (handle is None) == (topk_idx is None):
            raise ValueError("dispatch needs either topk_idx or a handle")
        if handle is not None:
            topk_idx, num_experts = _checked_handle(handle).topk_idx, handle.num_experts
            num_max_tokens_per_rank, expert_alignment = (
                handle.num_max_tokens_per_rank,
                handle.expert_alignment,
            )
            do_cpu_sync, do_expand = handle._has_exact_size, handle.do_expand
        most = self.num_max_tokens_per_rank if num_max_tokens_per_rank is None else num_max_tokens_per_rank
        alignment = 1 if expert_alignment is None else expert_alignment
        if alignment < 1:
            raise ValueError(f"expert_alignment must be positive, not {alignment}")
        is_exact = do_cpu_sync is None or bool(do_cpu_sync)
        config = Config(num_sms or Buffer.num_sms)

        with self._backend.naming_faults():
            _wait_for(previous_event, previous_event_before_epilogue)
            sent = self._checked(x, topk_idx, topk_weights, num_experts, most)
            experts, stats = sent.experts // self.num_ranks, cumulative_local_expert_recv_stats
            if stats is not None:
                self._backend.checked("cumulative_local_expert_recv_stats", stats, (experts,), torch.int32)
            got = self._send(sent, None if is_exact else most, alignment, config)

            counts = count_slots(got.ids, experts)
            aligned = (counts + (alignment - 1)) // alignment * alignment
            ends = aligned.cumsum(0)
            most_slots = len(got.ids) * min(sent.ids.shape[1], experts) + (alignment - 1) * experts
            size = sum(got.aligned_counts) if is_exact else round_up(most_slots, alignment)
            values, scales, weights, expansion = got.values, got.scales, got.weights, None
            if do_expand:
                expansion = Expansion(got.ids, counts, ends - aligned, size)
                values, weights = expansion.rows(values, do_zero_padding), expansion.weights(weights)
                scales = None if scales is None else expansion.rows(scales, do_zero_padding)
                ends = ends - aligned + counts
            if scales is not None and use_tma_aligned_col_major_sf:
                scales = _column_major(scales)
            if stats is not None:
                stats += counts
            handle = EPHandle(
                do_expand=do_expand,
                num_experts=sent.experts,
                expert_alignment=alignment,
                num_max_tokens_per_rank=most,
                num_sms=config.num_sms,
                topk_idx=sent.ids.clone() if do_handle_copy else sent.ids,
                num_recv_tokens=len(got.ids),
                num_expanded_tokens=size,
                num_recv_tokens_per_expert_list=got.aligned_counts,
                psum_num_recv_tokens_per_scaleup_rank=got.rows_up_to_rank,
                psum_num_recv_tokens_per_expert=ends.int(),
                num_unaligned_recv_tokens_per_expert=counts.int(),
                _has_exact_size=is_exact,
                _expansion=expansion,
                _combine=got.combine,
            )
            return (
                values if scales is None else (values, scales),
                None if do_expand else got.ids,
                None if topk_weights is None else weights,
                handle,
                Buffer.capture() if async_with_compute_stream else EventOverlap(),
            )

    def combine(
        self,
        x: Tensor,
        handle: EPHandle,
        topk_weights: Tensor | None = None,
        bias: Bias = None,
        num_sms: int = 0,
        num_qps: int = 0,
        previous_event: EventHandle | None = None,
        previous_event_before_epilogue: EventHandle | None = None,
        async_with_compute_stream: bool = False,
        allocate_on_comm_stream: bool = False,
    ) -> Combined:
        """As `Buffer.combine`, for rows and weights in the layout that the handle's dispatch gave."""
        checked, expansion = self._backend.checked, _checked_handle(handle)._expansion
        tokens, topk = handle.topk_idx.shape
        shape = (handle.num_recv_tokens, topk) if expansion is None else (expansion.size,)
        checked("x", x, (shape[0], None), torch.bfloat16)
        if topk_weights is not None:
            checked("topk_weights", topk_weights, shape, torch.float32)
        biases = checked_biases(self._backend, bias, tokens, x.shape[1])
        with self._backend.naming_faults():
            _wait_for(previous_event, previous_event_before_epilogue)
            if expansion is not None:
                x = expansion.summed_rows(x)
                topk_weights = None if topk_weights is None else expansion.weights_by_slot(topk_weights)
            config = Config(num_sms or handle.num_sms)
            return handle._combine(x, topk_weights, biases, config, async_with_compute_stream)

    def _checked(
        self, x: Tokens, topk_idx: Tensor | None, weights: Tensor | None, experts: int | None, most: int
    ) -> Outgoing:
        values, scales = checked_tokens(self._backend, x)
        ids = self._backend.checked("topk_idx", topk_idx, (len(values), None), torch.int64)
        if weights is None:
            weights = torch.zeros_like(ids, dtype=torch.float32)
        weights = self._backend.checked("topk_weights", weights, ids.shape, torch.float32)
        if experts is None or experts < 1 or experts % self.num_ranks != 0:
            raise ValueError(
                f"num_experts must be a positive multiple of the {self.num_ranks} ranks, not {experts}"
            )
        if most < max(len(values), 1):
            raise ValueError(
                f"there are {len(values)} tokens, and num_max_tokens_per_rank is {most}; raise that on all "
                "ranks, or send fewer at a time"
            )
        return Outgoing(values, scales, ids, weights, experts)

    def _send(self, sent: Outgoing, most: int | None, alignment: int, config: Config) -> Received:
        """`most` is None if the host is to wait for the number of rows."""
        if most is not None and self.num_rdma_ranks > 1:
            needed = mailbox_bytes(self.num_ranks, most, sent.values.shape[1], sent.ids.shape[1])
            if needed <= self._buffer.num_rdma_bytes:
                return through_mailboxes(self._buffer, sent, most)
            if self._backend.is_capturing():
                raise ValueError(
                    f"between groups, this buffer is too small for a CUDA graph to capture a dispatch with "
                    f"num_max_tokens_per_rank={most}; make it for that many, with {PREFIX}GRAPH_TOKENS={most}"
                )
        return through_pipes(self._buffer, sent, (most or 0) * self.num_ranks, alignment, config)


def _checked_handle(handle: object) -> EPHandle:
    if not isinstance(handle, EPHandle):
        raise TypeError(
            f"handle must be one that ElasticBuffer.dispatch returned, not {type(handle).__name__}"
        )
    return handle


# Remote key-value storage, pipeline parallelism and all-gather, which are not expert parallelism.
for _name in [
    "agrs_get_inplace_tensor",
    "agrs_new_session",
    "agrs_set_config",
    "all_gather",
    "create_agrs_session",
    "destroy_agrs_session",
    "engram_fetch",
    "engram_write",
    "get_agrs_buffer_size_hint",
    "get_agrs_num_max_session_bytes",
    "get_engram_storage_size_hint",
    "get_pp_buffer_size_hint",
    "get_theoretical_num_qps",
    "pp_recv",
    "pp_send",
    "pp_set_config",
]:
    setattr(ElasticBuffer, _name, _unsupported(_name))
