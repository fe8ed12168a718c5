"""One process of membership_test.py. Usage: FOLDER RANK first|later|misfit."""

import sys
import warnings
from pathlib import Path

import torch
from deep_ep import DynamicBuffer
from torch.distributed import FileStore

CAPACITY, LOCAL, TOKENS, HIDDEN, TOPK = 4, 2, 16, 256, 3
VICTIM, NEWCOMER = 1, 3
FOLDER, RANK, ROLE = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
STORE = FileStore(str(FOLDER / "store"))


def batch(step, rank):
    """Small whole numbers, so that every sum is exact."""
    random = torch.Generator().manual_seed(step * CAPACITY + rank)
    x = torch.randint(-4, 5, (TOKENS, HIDDEN), generator=random).bfloat16()
    ids = torch.rand(TOKENS, CAPACITY * LOCAL, generator=random).topk(TOPK).indices
    return x, ids, torch.randint(1, 3, (TOKENS, TOPK), generator=random).float()


def masked_ranks(buffer):
    masks = torch.zeros(CAPACITY, dtype=torch.int32)
    buffer.query_mask_buffer(masks)
    return masks.nonzero().flatten().tolist()


def take_step(buffer, step):
    """Checks every row, and returns the ranks that are masked at the end. Expert e multiplies by e + 1."""
    x, ids, weights = batch(step, RANK)
    rows, counts, handle, _, _ = buffer.dispatch(x, ids, TOKENS, use_fp8=False)
    assert rows.shape == (LOCAL, CAPACITY * TOKENS, HIDDEN)
    sources = [batch(step, rank) for rank in range(CAPACITY) if rank not in masked_ranks(buffer)]
    for local in range(LOCAL):
        expert = RANK * LOCAL + local
        expected = torch.cat([tokens[(chosen == expert).any(1)] for tokens, chosen, _ in sources])
        assert torch.equal(rows[local, : counts[local]], expected)
        rows[local] *= expert + 1

    combined, _, hook = buffer.combine(rows, ids, weights, handle, return_recv_hook=True)
    hook()
    masked = masked_ranks(buffer)
    is_served = ~torch.isin(ids // LOCAL, torch.tensor(masked, dtype=torch.int64))
    assert torch.equal(combined.float(), x.float() * (weights * (ids + 1) * is_served).sum(1, keepdim=True))
    return masked


def refusal(kind, call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except kind as error:
        return str(error)
    raise AssertionError(f"{call.__name__} raised no {kind.__name__}")


def open_buffer():
    buffer = DynamicBuffer(rank=RANK, tcp_store_group=STORE, timeout_ms=4000, nvl_group_size=2)
    assert "update_memory_buffers" in refusal(ValueError, buffer.barrier)
    size = DynamicBuffer.get_rdma_size_hint(TOKENS, HIDDEN, CAPACITY, CAPACITY * LOCAL)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        buffer.update_memory_buffers(CAPACITY, LOCAL, size * (2 if ROLE == "misfit" else 1))
    assert sum("the network is TCP" in str(each.message) for each in said) == 1
    return buffer


def serve_until_the_victim_is_replaced(buffer):
    # The misfit keeps none of the others from connecting.
    assert "num_rdma_bytes" in refusal(ValueError, buffer.connect_ranks, range(CAPACITY))
    assert buffer.connected_ranks() == [0, 1, 2]
    STORE.wait(["misfit_has_left"])
    assert "did not answer" in refusal(RuntimeError, buffer.connect_ranks, [NEWCOMER], timeout_s=0.1)
    assert "not connected" in refusal(ValueError, buffer.update_mask_buffer, NEWCOMER)
    assert "only its peers" in refusal(ValueError, buffer.disconnect_ranks, [NEWCOMER])
    assert "num_experts is 7" in refusal(ValueError, buffer.dispatch, *batch(0, RANK)[:2], TOKENS, 7)
    buffer.barrier()

    step, last_step = 0, None
    while step != last_step:
        step += 1
        masked = take_step(buffer, step)
        assert masked in ([NEWCOMER], [VICTIM, NEWCOMER])
        if step == 20:
            (FOLDER / "under_load").touch()
        if VICTIM in masked:
            last_step = int(STORE.compare_set("last_step", "", str(step + 5)))
    buffer.disconnect_ranks([VICTIM])


def main():
    buffer = open_buffer()
    if ROLE == "misfit":
        assert refusal(ValueError, buffer.connect_ranks, range(CAPACITY)).count("num_rdma_bytes") >= 3
        buffer.destroy()
        STORE.set("misfit_has_left", "")
        return
    if ROLE == "first":
        serve_until_the_victim_is_replaced(buffer)

    buffer.connect_ranks(range(CAPACITY), activate=False)
    newcomers = [VICTIM, NEWCOMER] if ROLE == "first" else set(range(CAPACITY)) - {RANK}
    assert take_step(buffer, 1000) == sorted(newcomers)
    buffer.clean_mask_buffer()
    for step in range(1001, 1020):
        assert take_step(buffer, step) == []

    # A rank from the middle leaves in good order.
    buffer.disconnect_ranks([0, 1, 3] if RANK == 2 else [2])
    assert take_step(buffer, 1020) == ([0, 1, 3] if RANK == 2 else [2])
    buffer.destroy()


if __name__ == "__main__":
    main()
