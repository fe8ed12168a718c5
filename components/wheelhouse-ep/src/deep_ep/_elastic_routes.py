"""The two ways in which V2's rows travel. Both give one row for each token and rank, by source and token."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import torch
from torch import Tensor

from deep_ep._packing import as_integers, pack, packed_hidden, round_up, unpack
from deep_ep.buffer import Buffer
from deep_ep.config import Config
from deep_ep.utils import EventOverlap

Combined: TypeAlias = tuple[Tensor, Tensor | None, EventOverlap]


@dataclass
class Outgoing:
    values: Tensor
    scales: Tensor | None
    ids: Tensor
    weights: Tensor
    experts: int


@dataclass
class Received:
    values: Tensor
    scales: Tensor | None
    ids: Tensor
    weights: Tensor
    rows_up_to_rank: Tensor
    # Empty unless the host has waited for them.
    aligned_counts: list[int]
    # Takes rows, their weights, biases, tuning, and whether to return without waiting.
    combine: Callable[[Tensor, Tensor | None, list[Tensor], Config, bool], Combined]


def through_pipes(buffer: Buffer, sent: Outgoing, rows: int, alignment: int, config: Config) -> Received:
    """With `rows` of 0, the results are as long as they need to be."""
    per_rank, per_group, per_expert, in_rank, _ = buffer.get_dispatch_layout(sent.ids, sent.experts)
    x = sent.values if sent.scales is None else (sent.values, sent.scales)
    received, ids, weights, counts, handle, _ = buffer.dispatch(
        x, None, per_rank, per_group, in_rank, per_expert, sent.ids, sent.weights, alignment, rows, config
    )
    assert handle is not None
    values, scales = received if isinstance(received, tuple) else (received, None)

    def combine(
        x: Tensor, weights: Tensor | None, biases: list[Tensor], config: Config, is_async: bool
    ) -> Combined:
        return buffer.combine(x, handle, weights, tuple(biases), config, async_finish=is_async)

    return Received(values, scales, ids, weights, handle.rows_up_to_rank, counts or [], combine)


def mailbox_bytes(ranks: int, most_tokens: int, hidden: int, topk: int) -> int:
    """Enough for bf16 rows, and so for narrower ones with their scales."""
    widest = packed_hidden(2 * hidden, 8 * topk, 4 * topk)
    return Buffer.get_low_latency_rdma_size_hint(most_tokens, widest, ranks, ranks)


def through_mailboxes(buffer: Buffer, sent: Outgoing, most_tokens: int) -> Received:
    """Low-latency calls in which each rank counts as one expert. Between groups, only they never make the
    host wait."""
    ranks, local_experts = buffer.group_size, sent.experts // buffer.group_size
    # It reports ids that name no expert.
    buffer.get_dispatch_layout(sent.ids, sent.experts)
    owners = sent.ids // local_experts
    is_repeated = (owners.unsqueeze(2) == owners.unsqueeze(1)).tril(-1).any(2)
    owners.masked_fill_(is_repeated | (owners < 0) | (owners >= ranks), -1)

    fields = [sent.ids, sent.weights, sent.values, *([] if sent.scales is None else [sent.scales])]
    packed, count, (source_tokens, ranges, *_), _, _ = buffer.low_latency_dispatch(
        pack(fields), owners, most_tokens, ranks, use_fp8=False
    )
    ids, weights, *rest = unpack(packed[0], fields)
    values, *scales = (as_integers(each).contiguous().view(each.dtype) for each in rest)
    is_padding = torch.arange(len(ids), device=ids.device).unsqueeze(1) >= count
    is_empty = is_padding | (ids // local_experts != buffer.rank)

    def sum_rows(x: Tensor, is_async: bool) -> tuple[Tensor, EventOverlap]:
        handle = (source_tokens, ranges, most_tokens, x.shape[1], ranks)
        ones = torch.ones_like(owners, dtype=torch.float32)
        return buffer.low_latency_combine(x.unsqueeze(0), owners, ones, handle, async_finish=is_async)[:2]

    def sum_weights(weights: Tensor) -> Tensor:
        # Three bf16 hold a float32 exactly, and only one rank has a weight for each slot.
        topk = weights.shape[1]
        parts = weights.new_zeros(len(weights), 3, round_up(topk, 8), dtype=torch.bfloat16)
        for part in parts.unbind(1):
            weights = weights - part[:, :topk].copy_(weights)
        return sum_rows(parts.flatten(1), False)[0].unflatten(1, (3, -1))[..., :topk].float().sum(1)

    def combine(
        x: Tensor, weights: Tensor | None, biases: list[Tensor], _: Config, is_async: bool
    ) -> Combined:
        summed_weights = None if weights is None else sum_weights(weights)
        summed, event = sum_rows(x, is_async and not biases)
        if biases:
            summed = sum((bias.float() for bias in biases), summed).bfloat16()
            event = Buffer.capture() if is_async else event
        return summed, summed_weights, event

    return Received(
        values,
        scales[0] if scales else None,
        (ids - buffer.rank * local_experts).masked_fill_(is_empty, -1),
        weights.masked_fill(is_empty, 0),
        (ranges[0] & 0xFFFFFFFF).cumsum(0, dtype=torch.int32),
        [],
        combine,
    )
