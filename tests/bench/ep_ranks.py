"""Runs on each rank of ep_bench.py. Rank 0 prints the slowest rank's median seconds for each way, as JSON."""

import json
import os
import sys
import time

import torch
import torch.distributed as dist
from deep_ep import Buffer

HIDDEN, TOPK, EXPERTS = 7168, 8, 256
TOKENS, ROUNDS = map(int, sys.argv[1:3])

dist.init_process_group("gloo", sys.argv[-1], rank=int(os.environ["RANK"]), world_size=2)
torch.manual_seed(dist.get_rank())
x = torch.randn(TOKENS, HIDDEN).bfloat16()
weights, ids = torch.rand(TOKENS, EXPERTS).topk(TOPK)
buffer = Buffer(dist.group.WORLD, Buffer.get_dispatch_config(2).get_nvl_buffer_size_hint(2 * HIDDEN, 2))


def wheelhouse_ep(outputs=None):
    per_rank, per_group, per_expert, in_rank, _ = buffer.get_dispatch_layout(ids, EXPERTS)
    rows, _, _, _, handle, _ = buffer.dispatch(
        x, None, per_rank, per_group, in_rank, per_expert, ids, weights
    )
    return buffer.combine(rows if outputs is None else outputs[: len(rows)], handle)[0]


def with_private_outputs():
    """As when the experts return a tensor of their own, which the peer cannot read."""
    return wheelhouse_ep(there)


def all_to_all_single():
    """The rows alone, without their ids and weights."""
    in_rank = (ids.unsqueeze(0) // (EXPERTS // 2) == torch.arange(2).view(2, 1, 1)).any(2)
    order, sent, got = in_rank.nonzero()[:, 1], in_rank.sum(1), torch.empty(2, dtype=torch.int64)
    dist.all_to_all_single(got, sent)
    packed, rows = x[order], torch.empty(int(got.sum()), HIDDEN, dtype=torch.bfloat16)
    dist.all_to_all_single(rows.view(torch.uint8), packed.view(torch.uint8), got.tolist(), sent.tolist())
    dist.all_to_all_single(packed.view(torch.uint8), rows.view(torch.uint8), sent.tolist(), got.tolist())
    return torch.zeros_like(x).index_add_(0, order, packed)


there, back = torch.ones(2, 2 * TOKENS, HIDDEN, dtype=torch.bfloat16)


def memcpy():
    """As many rows as a rank receives, copied once each way."""
    back.copy_(there)
    there.copy_(back)


def median_seconds(way, rounds):
    seconds = torch.zeros(rounds, dtype=torch.float64)
    for index in range(rounds):
        # A barrier leaves ranks up to a millisecond apart; waiting on the host's one clock does not.
        start = torch.tensor(time.monotonic() + 0.003, dtype=torch.float64)
        dist.all_reduce(start, dist.ReduceOp.MAX)
        start = start.item()
        while time.monotonic() < start:
            pass
        begin = time.perf_counter()
        way()
        seconds[index] = time.perf_counter() - begin
    dist.all_reduce(seconds, dist.ReduceOp.MAX)
    return seconds.median().item()


assert torch.equal(wheelhouse_ep(), all_to_all_single())
ways = {wheelhouse_ep: ROUNDS, with_private_outputs: ROUNDS, memcpy: ROUNDS, all_to_all_single: ROUNDS // 3}
results = {way.__name__: median_seconds(way, rounds) for way, rounds in ways.items()}
if dist.get_rank() == 0:
    print(json.dumps(results))
dist.destroy_process_group()
