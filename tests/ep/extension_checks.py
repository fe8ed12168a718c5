"""What DeepEP's tests read, and what its forks add to the V1 buffer. on_each_rank.py runs them."""

import threading
import warnings

import torch
from deep_ep import Buffer
from job import (
    EXPERTS,
    GROUP,
    HIDDEN,
    IS_EMULATED,
    LOCAL,
    MOST,
    RANK,
    RANKS,
    assert_weighted,
    batch,
    dispatch,
    hinted_sizes,
    low_latency_buffer,
    raises,
    rows_for_this_rank,
    rows_up_to_each_rank,
    tokens_for,
)

E2M1 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
E2M1_BY_CODE = torch.cat([E2M1, -E2M1])


def the_handle_is_deepeps_tuple():
    x, ids, weights = batch(RANK)
    for lanes, length in [(8, 6), (1, 10)]:
        buffer = Buffer(GROUP(), 1 << 20, 1 << 20, nvl_group_size=lanes)
        rows, _, _, _, handle, _ = dispatch(buffer, x, ids, weights)
        assert isinstance(handle, tuple)
        assert (len(handle), handle.tokens, handle.rows) == (length, len(x), len(rows))
        matrix, *_ = handle
        assert (matrix.shape, matrix.dtype, handle[-4].dtype) == ((RANKS, RANKS), torch.int32, torch.int32)
        assert handle[0][:, RANK].tolist() == handle[-4].tolist() == rows_up_to_each_rank()
        # Neither a change to what was read, nor a copy, changes the routes.
        handle[-4].zero_()
        assert torch.equal(buffer.dispatch(x, list(handle))[0], rows)
        buffer.destroy()


def rows_of_any_one_byte_type():
    x, ids, weights = batch(RANK)
    buffer = Buffer(GROUP(), *hinted_sizes())
    expected = rows_for_this_rank(lambda x: x.view(torch.uint8))
    for dtype in [torch.int8, torch.uint8, torch.float8_e5m2, torch.float4_e2m1fn_x2]:
        (rows, scales), _, _, _, handle, _ = dispatch(buffer, (x.view(dtype), x[:, :4].float()), ids, weights)
        bare = buffer.dispatch(x.view(dtype), handle)[0]
        assert rows.dtype == bare.dtype == dtype
        assert torch.equal(rows.view(torch.uint8), expected)
        assert torch.equal(bare.view(torch.uint8), expected)
        assert torch.equal(scales, rows_for_this_rank(lambda x: x[:, :4].float()))
    buffer.destroy()


def use_fabric_says_when_the_network_is_used_instead():
    for lanes in [8, 1]:
        with warnings.catch_warnings(record=True, action="always") as said:
            Buffer(GROUP(), nvl_group_size=lanes, allow_mnnvl=True, use_fabric=True).destroy()
        assert sum("use_fabric" in str(each.message) for each in said) == (lanes == 1 and RANK == 0)


def rounded_to_nvfp4(x, global_scale):
    """x * global_scale, by a search of E2M1's values. Even codes come first, and so win a tie."""
    blocks = x.float().view(len(x), x.shape[1] // 16, 16)
    scales = (blocks.abs().amax(2, keepdim=True) * (1 / 6) * global_scale).clamp(max=448)
    scales = scales.to(torch.float8_e4m3fn).float()
    candidates = torch.cat([E2M1_BY_CODE[0::2], E2M1_BY_CODE[1::2]])
    scaled = (blocks * (1 / (scales / global_scale))).nan_to_num(0, 0, 0).clamp(-6, 6)
    return (candidates[(scaled.unsqueeze(3) - candidates).abs().argmin(3)] * scales).flatten(1)


def from_nvfp4(values, tiles):
    """Reads a scale where the GEMMs do: at its offset in tiles of 128 rows and 4 columns."""
    rows, width, experts = values.shape
    row, column = torch.arange(rows).unsqueeze(1), torch.arange(width // 8)
    offsets = (
        (row // 128 * (width // 32) + column // 4) * 512 + row % 32 * 16 + row % 128 // 32 * 4 + column % 4
    )
    scales = tiles.permute(5, 2, 4, 0, 1, 3).view(experts, -1)[:, offsets].view(torch.float8_e4m3fn)
    codes = values.permute(2, 0, 1).view(experts, -1).long()
    numbers = E2M1_BY_CODE[torch.stack([codes % 16, codes // 16], 2)].view(experts, rows, 2 * width)
    return numbers * scales.float().repeat_interleave(16, 2)


def nvfp4_rows_and_their_tiles_of_scales():
    # More than one tile of rows, and not a whole number of them.
    most, hidden = 160 // RANKS, 128
    buffer = Buffer(GROUP(), 0, Buffer.get_low_latency_rdma_size_hint(most, hidden, RANKS, EXPERTS), True)
    torch.manual_seed(0)
    everyones = torch.randn(RANKS * most, hidden).bfloat16()
    everyones[0, :16], everyones[1, 0] = 0, 1e4
    everyones[2, :16] = torch.tensor([6, 0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5]).repeat(2) * (
        -1
    ) ** torch.arange(16)
    x, ids = everyones[RANK * most :][:most], torch.arange(EXPERTS).repeat(most, 1)
    for scale, has_hook in [(torch.tensor(64.0), True), (torch.full((LOCAL,), 3.3), False)]:
        (values, tiles), counts, handle, event, hook = buffer.low_latency_dispatch(
            x,
            ids,
            most,
            EXPERTS,
            use_fp8=False,
            use_nvfp4=True,
            x_global_scale=scale,
            async_finish=not has_hook,
            return_recv_hook=has_hook,
        )
        hook() if has_hook else event.current_stream_wait()
        assert (values.shape, tiles.shape) == ((160, hidden // 2, LOCAL), (32, 4, 2, 4, hidden // 64, LOCAL))
        assert counts.tolist() == [160] * LOCAL
        rows = from_nvfp4(values, tiles)
        assert torch.equal(rows, rounded_to_nvfp4(everyones, scale.max()).expand(LOCAL, -1, -1))
        combined = buffer.low_latency_combine(rows.bfloat16(), ids, torch.ones(ids.shape), handle)[0]
        assert_weighted(combined, rounded_to_nvfp4(x, scale.max()), ids, torch.ones(ids.shape))

    def with_scale(scale, x=x):
        return lambda: buffer.low_latency_dispatch(
            x, ids, most, EXPERTS, use_nvfp4=True, x_global_scale=scale
        )

    raises(ValueError, "use_nvfp4 needs x_global_scale", with_scale(None))
    raises(RuntimeError, "the same for all experts", with_scale(torch.tensor([1.0, 2.0])))
    raises(ValueError, "a multiple of 64, not 32", with_scale(scale, x[:, :32].contiguous()))
    buffer.destroy()


def rows_that_are_nvfp4_already():
    def fields(x):
        raw = x.view(torch.uint8)
        return raw[:, : HIDDEN // 2].contiguous(), raw[:, -HIDDEN // 16 :].contiguous(), x[:, 0].float()

    buffer, (x, ids, _) = low_latency_buffer(), batch(RANK)
    values, scales, per_token = fields(x)
    received, counts, handle, _, hook = buffer.low_latency_dispatch_fp4(
        values, scales, ids, MOST, EXPERTS, per_token_scale=per_token, return_recv_hook=True
    )
    hook()
    assert handle[2:] == (MOST, HIDDEN, EXPERTS)
    for expert, count in enumerate(counts):
        for got, want in zip(received, fields(tokens_for(expert)[0]), strict=True):
            assert torch.equal(got[expert, :count], want)
    buffer.destroy()


def logfmt_gives_the_exact_result():
    buffer, (x, ids, weights) = low_latency_buffer(), batch(RANK)
    rows, _, handle, _, _ = buffer.low_latency_dispatch(x, ids, MOST, EXPERTS, use_fp8=False)
    combined = buffer.low_latency_combine(rows, ids, weights, handle, use_logfmt=True)[0]
    assert torch.equal(combined, buffer.low_latency_combine(rows, ids, weights, handle)[0])
    assert_weighted(combined, x, ids, weights)
    buffer.destroy()


def an_overlapped_combine_sends_only_finished_rows():
    buffer, (x, ids, weights) = low_latency_buffer(), batch(RANK)
    rows, counts, handle, _, _ = buffer.low_latency_dispatch(x, ids, MOST, EXPERTS, use_fp8=False)
    out = torch.empty_like(rows)

    def combine(**options):
        return buffer.low_latency_combine(out, ids, weights, handle, overlap=True, **options)[0]

    def gemm(signals, finished):
        out.copy_(rows)
        signals.view(torch.int32).copy_(finished.flatten() * 5)

    by_expert, by_block = torch.zeros(LOCAL, dtype=torch.uint32), torch.zeros(LOCAL * RANKS * MOST // 4).int()
    of_blocks = {"packed_recv_count": counts, "block_m": 4, "threshold": 5, "num_sms": 3}
    for options, signals, finished in [
        ({"src_signals": by_expert, "src_signal_expect_value": 5}, by_expert, torch.ones(LOCAL)),
        # A block with no rows is never signalled.
        (
            {"comp_signal": by_block, **of_blocks},
            by_block,
            torch.arange(0, RANKS * MOST, 4) < counts[:, None],
        ),
    ]:
        out.zero_()
        if IS_EMULATED:
            raises(
                RuntimeError, "did not reach the expected value", lambda options=options: combine(**options)
            )
            gemm(signals, finished)
        else:
            threading.Timer(0.1, gemm, [signals, finished]).start()
        assert_weighted(combine(**options), x, ids, weights)
    raises(ValueError, "overlap needs src_signals or comp_signal", combine)
    raises(ValueError, "src_signals must have at least 2 elements", lambda: combine(src_signals=by_block[:1]))
    buffer.destroy()


CHECKS = [
    the_handle_is_deepeps_tuple,
    rows_of_any_one_byte_type,
    use_fabric_says_when_the_network_is_used_instead,
    nvfp4_rows_and_their_tiles_of_scales,
    rows_that_are_nvfp4_already,
    logfmt_gives_the_exact_result,
    an_overlapped_combine_sends_only_finished_rows,
]
