"""Importing this joins a test's torchrun job. It has what the programs of all ranks share."""

import gc
import os
import sys
import weakref
from itertools import accumulate

import torch
import torch.distributed as dist
from deep_ep import Buffer

IS_EMULATED = "EP_TEST_ON_EMULATOR" in os.environ
if IS_EMULATED:
    import emulated.torch_cuda_double  # noqa: F401

dist.init_process_group(
    "gloo", sys.argv[-1], rank=int(os.environ["RANK"]), world_size=int(os.environ["WORLD_SIZE"])
)
# A group that outlived destroy_process_group would keep its threads, which can abort the interpreter's exit.
GROUP = weakref.ref(dist.group.WORLD)
RANK, RANKS = dist.get_rank(), dist.get_world_size()
HIDDEN, LOCAL, TOPK, MOST = 512, 2, 3, 16
EXPERTS = LOCAL * RANKS


def batch(rank, hidden=HIDDEN, seed=0):
    """Rank 1 is idle."""
    torch.manual_seed(rank + 100 * seed)
    tokens = 0 if rank == 1 else MOST - rank
    weights, ids = torch.randn(tokens, EXPERTS).softmax(1).topk(TOPK)
    ids[::4, 1] = -1
    return torch.randn(tokens, hidden).bfloat16(), ids, weights


def raises(kind, message, call):
    try:
        call()
    except kind as error:
        caught = str(error)
    else:
        caught = "(no error)"
    assert message in caught, caught


def hinted_sizes():
    configs = [Buffer.get_dispatch_config(RANKS), Buffer.get_combine_config(RANKS)]
    return (
        max(config.get_nvl_buffer_size_hint(2 * HIDDEN, RANKS) for config in configs),
        max(config.get_rdma_buffer_size_hint(2 * HIDDEN, RANKS) for config in configs),
    )


def low_latency_buffer(**options):
    size = Buffer.get_low_latency_rdma_size_hint(MOST, HIDDEN, RANKS, EXPERTS)
    return Buffer(GROUP(), 0, size, low_latency_mode=True, **options)


def dispatch(buffer, x, ids, weights, previous_event=None, **options):
    per_rank, per_group, per_expert, in_rank, event = buffer.get_dispatch_layout(
        ids, EXPERTS, previous_event=previous_event
    )
    return buffer.dispatch(
        x,
        topk_idx=ids,
        topk_weights=weights,
        num_tokens_per_rank=per_rank,
        num_tokens_per_rdma_rank=per_group,
        is_token_in_rank=in_rank,
        num_tokens_per_expert=per_expert,
        previous_event=event,
        **options,
    )


def which_come_here():
    return [(ids // LOCAL == RANK).any(1) for _, ids, _ in map(batch, range(RANKS))]


def rows_for_this_rank(column):
    return torch.cat([column(batch(rank)[0])[chosen] for rank, chosen in enumerate(which_come_here())])


def rows_up_to_each_rank():
    return list(accumulate(int(chosen.sum()) for chosen in which_come_here()))


def tokens_for(local_expert):
    """Its rows and their weights, by source rank and token."""
    x, ids, weights = map(torch.cat, zip(*map(batch, range(RANKS)), strict=True))
    tokens, slots = (ids == RANK * LOCAL + local_expert).nonzero().T
    return x[tokens], weights[tokens, slots]


def assert_weighted(combined, x, ids, weights):
    want = x.float() * (weights * (ids >= 0)).sum(1, keepdim=True)
    torch.testing.assert_close(combined.float(), want, rtol=0.08, atol=0.01)


def run_checks(*checks, frees_group=True):
    for check in checks:
        check()
        print(f"passed {check.__name__}", flush=True)
    gc.collect()
    dist.destroy_process_group()
    assert not frees_group or GROUP() is None
    print(f"passed all {len(checks)} checks", flush=True)
