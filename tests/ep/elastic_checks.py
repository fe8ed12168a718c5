"""The V2 buffer, within one group and between groups. on_each_rank.py runs them."""

from itertools import product

import torch
from deep_ep import ElasticBuffer
from job import (
    EXPERTS,
    GROUP,
    HIDDEN,
    LOCAL,
    MOST,
    RANK,
    RANKS,
    TOPK,
    assert_weighted,
    batch,
    raises,
    rows_for_this_rank,
    rows_up_to_each_rank,
    tokens_for,
)


def new_buffer(**options):
    return ElasticBuffer(GROUP(), num_max_tokens_per_rank=MOST, hidden=HIDDEN, num_topk=TOPK, **options)


def each_way():
    for lanes in [8, RANKS // 2]:
        buffer = new_buffer(nvl_group_size=lanes, explicitly_destroy=True)
        yield from product([buffer], [True, False])
        buffer.destroy()


def as_fp8(x):
    return x.to(torch.float8_e4m3fn), x[:, :3].float()


def v2_gives_a_row_for_each_token():
    x, ids, weights = batch(RANK)
    counts = [len(tokens_for(expert)[0]) for expert in range(LOCAL)]
    aligned = [-(-count // 4) * 4 for count in counts]
    for buffer, do_cpu_sync in each_way():
        stats = torch.ones(LOCAL, dtype=torch.int32)
        rows, local_ids, local_weights, handle, event = buffer.dispatch(
            x,
            ids,
            weights,
            stats,
            EXPERTS,
            expert_alignment=4,
            do_cpu_sync=do_cpu_sync,
            previous_event=buffer.capture(),
            async_with_compute_stream=True,
        )
        event.current_stream_wait()
        assert handle.psum_num_recv_tokens_per_scaleup_rank.tolist() == rows_up_to_each_rank()
        received = rows_up_to_each_rank()[-1]
        assert len(rows) == (received if do_cpu_sync else RANKS * MOST)
        assert torch.equal(rows[:received], rows_for_this_rank(lambda x: x))
        assert (local_ids[received:] == -1).all()
        for expert in range(LOCAL):
            assert torch.equal(local_weights[local_ids == expert], tokens_for(expert)[1])
        assert handle.psum_num_recv_tokens_per_expert.tolist() == [aligned[0], sum(aligned)]
        assert handle.num_recv_tokens_per_expert_list == (aligned if do_cpu_sync else [])
        assert (stats - 1).tolist() == counts

        weighted = (rows * local_weights.sum(1, keepdim=True)).bfloat16()
        combined, returned_weights, _ = buffer.combine(weighted, handle, local_weights)
        assert_weighted(combined, x, ids, weights)
        assert torch.equal(returned_weights, weights * (ids >= 0))
        biased, _, event = buffer.combine(rows * 0, handle, bias=(x, x), async_with_compute_stream=True)
        event.current_stream_wait()
        assert torch.equal(biased, 2 * x)

        (values, scales), _, no_weights, _, _ = buffer.dispatch(as_fp8(x), handle=handle)
        assert (no_weights, len(values)) == (None, len(rows))
        assert torch.equal(values.float()[:received], rows_for_this_rank(lambda x: as_fp8(x)[0].float()))
        assert torch.equal(scales[:received], rows_for_this_rank(lambda x: as_fp8(x)[1]))


def v2_expands_rows_by_expert():
    x, ids, weights = batch(RANK)
    for buffer, do_cpu_sync in each_way():
        options = {
            "expert_alignment": 7,
            "do_cpu_sync": do_cpu_sync,
            "do_expand": True,
            "do_zero_padding": True,
        }
        (values, scales), no_ids, row_weights, handle, _ = buffer.dispatch(
            as_fp8(x), ids, weights, None, EXPERTS, use_tma_aligned_col_major_sf=True, **options
        )
        assert no_ids is None
        assert scales.stride() == (1, -(-len(scales) // 4) * 4)
        start, is_padding = 0, torch.ones(len(values), dtype=torch.bool)
        for expert, end in enumerate(handle.psum_num_recv_tokens_per_expert.tolist()):
            tokens, their_weights = tokens_for(expert)
            assert torch.equal(values[start:end].float(), as_fp8(tokens)[0].float())
            assert torch.equal(scales[start:end], as_fp8(tokens)[1])
            assert torch.equal(row_weights[start:end], their_weights)
            is_padding[start:end] = False
            start = -(-end // 7) * 7
        assert len(values) == start if do_cpu_sync else len(values) >= RANKS * MOST * LOCAL
        assert not values.float()[is_padding].any()

        weighted = (values.float() * row_weights.unsqueeze(1)).bfloat16()
        weighted[is_padding] = torch.nan
        combined, returned_weights, _ = buffer.combine(weighted, handle, row_weights)
        assert_weighted(combined, as_fp8(x)[0], ids, weights)
        assert torch.equal(returned_weights, weights * (ids >= 0))


def v2_with_no_tokens_anywhere():
    x, ids, weights = batch(1)
    for buffer, do_cpu_sync in each_way():
        rows, _, _, handle, _ = buffer.dispatch(
            x, ids, weights, None, EXPERTS, do_cpu_sync=do_cpu_sync, do_expand=True
        )
        assert handle.psum_num_recv_tokens_per_expert.tolist() == [0] * LOCAL
        assert buffer.combine(rows, handle)[0].shape == (0, HIDDEN)


def v2_names_what_is_wrong_or_unsupported():
    x, ids, weights = batch(0)
    size = ElasticBuffer.get_buffer_size_hint(GROUP(), MOST, HIDDEN, TOPK)
    buffer = ElasticBuffer(GROUP(), num_bytes=size)
    assert buffer.num_bytes == size

    def dispatch(experts=EXPERTS, most=MOST):
        return buffer.dispatch(x, ids, weights, None, experts, most, do_cpu_sync=False)

    raises(ValueError, "16 tokens, and num_max_tokens_per_rank is 15", lambda: dispatch(most=15))
    raises(ValueError, "num_experts must be a positive multiple", lambda: dispatch(experts=None))
    raises(ValueError, "either topk_idx or a handle", lambda: buffer.dispatch(x))
    raises(TypeError, "ElasticBuffer.dispatch returned, not tuple", lambda: buffer.combine(x, ()))
    raises(
        ValueError, f"x must have the shape [{RANKS * MOST}, any]", lambda: buffer.combine(x, dispatch()[3])
    )
    raises(NotImplementedError, "ElasticBuffer.engram_fetch", lambda: buffer.engram_fetch(ids))
    raises(NotImplementedError, "num_cpu_bytes", lambda: ElasticBuffer(GROUP(), size, 1 << 21))
    buffer.barrier()
    buffer.destroy()


CHECKS = [
    v2_gives_a_row_for_each_token,
    v2_expands_rows_by_expert,
    v2_with_no_tokens_anywhere,
    v2_names_what_is_wrong_or_unsupported,
]
