"""Dispatch and combine for decoding: one row for each token and expert, in results of a fixed shape."""

from typing import TypeAlias

import torch
from torch import Tensor
from wheelhouse_ep import _native
from wheelhouse_ep._native import Quantization

from deep_ep import _nvfp4, _overlap
from deep_ep._backend import Hook, Schedule
from deep_ep._base import BufferBase
from deep_ep._packing import pack, unpack
from deep_ep.utils import EventOverlap

# src_info, layout_range, num_max_dispatch_tokens_per_rank, hidden, num_experts
LowLatencyHandle = tuple[Tensor, Tensor, int, int, int]
Dispatched: TypeAlias = tuple[
    Tensor | tuple[Tensor, ...], Tensor, LowLatencyHandle, EventOverlap, Hook | None
]

_MASKING = Schedule(on_callers_stream=True, is_collective=False)


def _refuse(**keywords: bool) -> None:
    for name, is_used in keywords.items():
        if is_used:
            raise NotImplementedError(f"wheelhouse-ep does not support {name}")


def _quantization(use_fp8: bool, round_scale: bool, use_ue8m0: bool) -> Quantization:
    if not use_fp8:
        return Quantization.none
    if use_ue8m0 and not round_scale:
        raise ValueError("use_ue8m0 needs round_scale")
    if use_ue8m0:
        return Quantization.fp8_ue8m0
    return Quantization.fp8_power_of_two if round_scale else Quantization.fp8


class LowLatency(BufferBase):
    # What a receiving half that is still due may write to. A tensor is added before its call, which an
    # interrupt may end at any point.
    _written_later: tuple[Tensor | None, ...] = ()
    _next_combine_buffer: Tensor | None = None

    @staticmethod
    def get_low_latency_rdma_size_hint(
        num_max_dispatch_tokens_per_rank: int,
        hidden: int,
        num_ranks: int,
        num_experts: int,
        nvl_group_size: int | None = None,
    ) -> int:
        """The least `num_rdma_bytes` for these sizes. It is the same for every `nvl_group_size`."""
        return _native.low_latency_size_hint(num_max_dispatch_tokens_per_rank, hidden, num_ranks, num_experts)

    def low_latency_dispatch(
        self,
        x: Tensor,
        topk_idx: Tensor,
        num_max_dispatch_tokens_per_rank: int,
        num_experts: int,
        cumulative_local_expert_recv_stats: Tensor | None = None,
        dispatch_wait_recv_cost_stats: Tensor | None = None,
        use_fp8: bool = True,
        round_scale: bool = False,
        use_ue8m0: bool = False,
        async_finish: bool = False,
        return_recv_hook: bool = False,
        use_nvfp4: bool = False,
        x_global_scale: Tensor | None = None,
    ) -> Dispatched:
        """Returns rows [local experts, ranks * max tokens, hidden], with transposed scales if FP8; how many
        of each expert's rows are valid; a handle; an event; and the hook that completes the results.

        `use_nvfp4` overrides `use_fp8`. It gives uint8 rows [ranks * max tokens, hidden / 2, local experts],
        and scales in the tiles that the GEMMs read. `x_global_scale` is one number, which may be repeated.
        torch lays NVFP4 results out after they arrive, so they are complete only once the hook is called.

        A call that is made before the previous call's hook runs that hook first. If the ranks have made
        different calls, it is the hook that raises the ValueError.
        """
        backend, array = self._backend, self._backend.array
        _refuse(dispatch_wait_recv_cost_stats=dispatch_wait_recv_cost_stats is not None)
        values = backend.checked("x", x, (None, None), torch.bfloat16)
        ids = backend.checked("topk_idx", topk_idx, (len(values), None), torch.int64)
        experts, hidden = num_experts // self.group_size, values.shape[1]
        cumulative = cumulative_local_expert_recv_stats
        if cumulative is not None:
            cumulative = backend.checked(
                "cumulative_local_expert_recv_stats", cumulative, (experts,), torch.int32
            )

        shape = (num_max_dispatch_tokens_per_rank, hidden, num_experts)
        if use_nvfp4:
            _nvfp4.require_whole_tiles(hidden)
            with backend.naming_faults():
                fields = list(_nvfp4.quantize(values, self._one_scale(x_global_scale)))
                fp4 = self._dispatch_fp4(fields, ids, shape, cumulative, True, async_finish, return_recv_hook)
            by_expert, tiles = fp4[0]
            return (by_expert.permute(1, 2, 0), tiles), *fp4[1:]
        form = _quantization(use_fp8, round_scale, use_ue8m0)
        self._written_later += (cumulative,)
        schedule = Schedule(async_finish=async_finish, on_callers_stream=return_recv_hook, feeds_experts=True)
        with backend.call(schedule) as event:
            receipt, memories = self.runtime.low_latency_dispatch(
                shape, array(values), array(ids), form, array(cumulative)
            )
            hook = self._finish(receipt, return_recv_hook)

        rows = self.group_size * num_max_dispatch_tokens_per_rank
        received = backend.result(
            memories[0], torch.float8_e4m3fn if use_fp8 else torch.bfloat16, experts, rows, hidden
        )
        dtype, words = (torch.int32, hidden // 512) if use_ue8m0 else (torch.float32, hidden // 128)
        return (
            (received, backend.result(memories[1], dtype, experts, words, rows).transpose(1, 2))
            if use_fp8
            else received,
            backend.result(memories[2], torch.int32, experts),
            (
                backend.result(memories[3], torch.int32, experts, rows),
                backend.result(memories[4], torch.int64, experts, self.group_size),
                *shape,
            ),
            event,
            hook,
        )

    def low_latency_dispatch_fp4(
        self,
        x: Tensor,
        x_scales: Tensor,
        topk_idx: Tensor,
        num_max_dispatch_tokens_per_rank: int,
        num_experts: int,
        cumulative_local_expert_recv_stats: Tensor | None = None,
        per_token_scale: Tensor | None = None,
        async_finish: bool = False,
        return_recv_hook: bool = False,
        swizzle_scales: bool = False,
    ) -> Dispatched:
        """For rows that are NVFP4 already: uint8 [tokens, hidden / 2] with scales [tokens, hidden / 16].

        Each comes back as [local experts, ranks * max tokens, ...], and so does the float32 `per_token_scale`
        if there is one. `swizzle_scales` puts the scales in tiles instead. The signature follows SGLang's
        call, and has not been compared with a DeepEP that has this method.
        """
        checked = self._backend.checked
        tokens, width = checked("x", x, (None, None), torch.uint8).shape
        _nvfp4.require_whole_tiles(2 * width)
        fields = [
            x,
            checked("x_scales", x_scales, (tokens, 2 * width // _nvfp4.CHANNELS_PER_SCALE), torch.uint8),
        ]
        if per_token_scale is not None:
            fields.append(checked("per_token_scale", per_token_scale, (tokens,), torch.float32).unsqueeze(1))
        shape, stats = (
            (num_max_dispatch_tokens_per_rank, 2 * width, num_experts),
            cumulative_local_expert_recv_stats,
        )
        with self._backend.naming_faults():
            return self._dispatch_fp4(
                fields, topk_idx, shape, stats, swizzle_scales, async_finish, return_recv_hook
            )

    def low_latency_combine(
        self,
        x: Tensor,
        topk_idx: Tensor,
        topk_weights: Tensor,
        handle: LowLatencyHandle,
        use_logfmt: bool = False,
        zero_copy: bool = False,
        async_finish: bool = False,
        return_recv_hook: bool = False,
        out: Tensor | None = None,
        combine_wait_recv_cost_stats: Tensor | None = None,
        overlap: bool = False,
        src_signals: Tensor | None = None,
        src_signal_expect_value: int = 0,
        packed_recv_count: Tensor | None = None,
        comp_signal: Tensor | None = None,
        block_m: int = 64,
        threshold: int = 0,
        num_sms: int = 3,
    ) -> tuple[Tensor, EventOverlap, Hook | None]:
        """Returns each token as the weighted sum of its experts' rows, an event, and the hook.

        Rows travel as bf16 even with `use_logfmt`. With `overlap`, none is sent until all are finished:
        `src_signals` has a counter for each expert, or `comp_signal` one for each `block_m` of its rows.
        The CPU waits for those counters. A GPU waits for the stream from which `low_latency_dispatch` was
        called, and fails an assertion if they are then incomplete.

        `zero_copy` saves a copy on a GPU only, where the call then ends once every peer has received. With
        several groups, each of two combine buffers takes a quarter of `num_rdma_bytes` from the shared pool.
        Rows are copied after all if the pool lacks that room, with `enable_shrink`, or if the network's data
        goes through pinned memory.
        """
        backend, array = self._backend, self._backend.array
        _refuse(combine_wait_recv_cost_stats=combine_wait_recv_cost_stats is not None)
        experts, rows, hidden = shape = self._shape_of(handle)
        values = backend.checked("x", x, shape, torch.bfloat16)
        if zero_copy:
            if self._next_combine_buffer is None:
                raise ValueError("zero_copy needs get_next_low_latency_combine_buffer to have been filled")
            values = backend.checked("the combine buffer", self._next_combine_buffer, shape, torch.bfloat16)
        ids = backend.checked("topk_idx", topk_idx, (None, None), torch.int64)
        inputs = (
            values,
            backend.checked("handle[0]", handle[0], (experts, rows), torch.int32),
            backend.checked("handle[1]", handle[1], (experts, self.group_size), torch.int64),
            ids,
            backend.checked("topk_weights", topk_weights, ids.shape, torch.float32),
        )
        if overlap:
            with backend.naming_faults():
                counts = (handle[1] & 0xFFFFFFFF).sum(1)
                if src_signals is not None:
                    _overlap.await_experts(backend, counts, src_signals, src_signal_expect_value)
                elif comp_signal is not None:
                    _overlap.await_blocks(backend, counts, comp_signal, threshold, rows, block_m)
                else:
                    raise ValueError("overlap needs src_signals or comp_signal")
        with backend.call(Schedule(async_finish=async_finish, on_callers_stream=return_recv_hook)) as event:
            if out is None:
                out = backend.empty(torch.bfloat16, len(ids), hidden)
            self._written_later += (backend.checked("out", out, (len(ids), hidden), torch.bfloat16),)
            receipt = self.runtime.low_latency_combine(handle[2:], *map(array, (*inputs, out)))
            hook = self._finish(receipt, return_recv_hook)
        return out, event, hook

    def get_next_low_latency_combine_buffer(self, handle: LowLatencyHandle) -> Tensor:
        """What the next call reads if it is a combine with `zero_copy`. It serves only that call, and on a
        GPU it is read where it lies, until the call's hook has run."""
        shape = self._shape_of(handle)
        self._next_combine_buffer = self._backend.next_combine_buffer(handle[2:], shape)
        return self._next_combine_buffer

    def clean_low_latency_buffer(
        self, num_max_dispatch_tokens_per_rank: int, hidden: int, num_experts: int
    ) -> None:
        """Collective. Needed only to take a rank back after a timeout, not when modes or shapes change.

        Unmask the rank, then call this on all ranks. Zeroing all RDMA buffers between two barriers does the
        same, and is the only way if a rank has missed an earlier call of this method altogether.
        """
        with self._backend.call(Schedule(on_callers_stream=True)):
            self.runtime.resynchronize()

    def low_latency_update_mask_buffer(self, rank_to_mask: int, mask: bool = False) -> None:
        """This rank neither sends to a masked rank nor waits for it."""
        with self._backend.call(_MASKING):
            self.runtime.set_masked(rank_to_mask, bool(mask))

    def low_latency_query_mask_buffer(self, mask_status: Tensor) -> None:
        """Fills int32 [ranks] with 1 for each masked rank, and 0 for the others."""
        status = self._backend.checked("mask_status", mask_status, (self.group_size,), torch.int32)
        with self._backend.call(_MASKING):
            self.runtime.copy_masks(self._backend.array(status))

    def low_latency_clean_mask_buffer(self) -> None:
        with self._backend.call(_MASKING):
            self.runtime.clear_masks()

    def _one_scale(self, x_global_scale: Tensor | None) -> Tensor:
        if not isinstance(x_global_scale, Tensor) or x_global_scale.numel() == 0:
            raise ValueError("use_nvfp4 needs x_global_scale, a tensor with one number")
        scales = self._backend.checked(
            "x_global_scale", x_global_scale.reshape(-1), (None,), torch.float32, strided=True
        )
        torch._assert_async((scales == scales[0]).all(), "x_global_scale must be the same for all experts")
        return scales[0]

    def _dispatch_fp4(
        self,
        fields: list[Tensor],
        topk_idx: Tensor,
        shape: tuple[int, int, int],
        cumulative: Tensor | None,
        in_tiles: bool,
        async_finish: bool,
        return_recv_hook: bool,
    ) -> tuple[tuple[Tensor, ...], Tensor, LowLatencyHandle, EventOverlap, Hook | None]:
        """The values, the scales and any per-token scale travel as one row, which torch then takes apart."""
        packed, counts, handle, _, receive = self.low_latency_dispatch(
            pack(fields),
            topk_idx,
            shape[0],
            shape[2],
            cumulative,
            use_fp8=False,
            return_recv_hook=return_recv_hook,
        )
        values, scales, *per_token = unpack(packed, fields)
        plain = [values, *(each.squeeze(2) for each in per_token)]
        results = [each.new_empty(each.shape) for each in plain]
        result_scales = _nvfp4.empty_tiles(scales) if in_tiles else scales.new_empty(scales.shape)

        def finish() -> None:
            if receive is not None:
                receive()
            for result, field in zip(results, plain, strict=True):
                result.copy_(field)
            if in_tiles:
                _nvfp4.fill_tiles(result_scales, scales)
            else:
                result_scales.copy_(scales)

        if not return_recv_hook:
            finish()
        return (
            (results[0], result_scales, *results[1:]),
            counts,
            (handle[0], handle[1], *shape),
            self.capture() if async_finish else EventOverlap(),
            self._backend.on_this_stream(finish) if return_recv_hook else None,
        )

    def _shape_of(self, handle: LowLatencyHandle) -> tuple[int, int, int]:
        if not isinstance(handle, tuple) or len(handle) != 5:
            raise TypeError("handle must be one that low_latency_dispatch returned")
        _, _, most_tokens, hidden, experts = handle
        return experts // self.group_size, self.group_size * most_tokens, hidden

    def _finish(self, receipt: int, return_recv_hook: bool) -> Hook | None:
        self._written_later = self._written_later[-1:]
        self._next_combine_buffer = None
        if return_recv_hook:
            return self._backend.hook(receipt)
        self.runtime.receive(receipt)
        return None
