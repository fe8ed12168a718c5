"""Dispatch and combine for training and prefill: one row for each token and rank."""

from typing import TypeAlias

import torch
from torch import Tensor

from deep_ep._backend import ONE_BYTE_TYPES, Backend, Schedule
from deep_ep._base import BufferBase
from deep_ep._handle import DispatchHandle, routes_of
from deep_ep.config import Config
from deep_ep.utils import EventOverlap

Tokens: TypeAlias = Tensor | tuple[Tensor, Tensor]
Bias: TypeAlias = Tensor | tuple[Tensor | None, ...] | None


def _checked_rows(backend: Backend, name: str, rows: Tensor) -> Tensor:
    if not isinstance(rows, Tensor) or rows.dtype == torch.bfloat16:
        return backend.checked(name, rows, (None, None), torch.bfloat16)
    if rows.dtype not in ONE_BYTE_TYPES:
        raise TypeError(f"{name} must be of torch.bfloat16 or of a one-byte type, not {rows.dtype}")
    return backend.checked(name, rows, (None, None), rows.dtype)


def checked_tokens(backend: Backend, x: Tokens) -> tuple[Tensor, Tensor | None]:
    if not isinstance(x, tuple):
        return _checked_rows(backend, "x", x), None
    values = _checked_rows(backend, "x[0]", x[0])
    return values, backend.checked(
        "x[1]", x[1], (len(values), None), torch.float32, torch.int32, strided=True
    )


def checked_biases(backend: Backend, bias: Bias, tokens: int, hidden: int) -> list[Tensor]:
    given = bias if isinstance(bias, tuple) else (bias,)
    return [
        backend.checked("bias", each, (tokens, hidden), torch.bfloat16) for each in given if each is not None
    ]


class HighThroughput(BufferBase):
    """`previous_event`, `allocate_on_comm_stream` and `config` have no effect on the CPU."""

    num_sms = 20

    @staticmethod
    def set_num_sms(new_num_sms: int) -> None:
        if new_num_sms % 2 != 0:
            raise ValueError(f"new_num_sms must be even, not {new_num_sms}")
        HighThroughput.num_sms = new_num_sms

    @staticmethod
    def get_dispatch_config(num_ranks: int) -> Config:
        """The recommended tuning, which exists for any number of ranks."""
        return Config(HighThroughput.num_sms)

    get_combine_config = get_dispatch_config

    def _sms(self, config: Config | None) -> int:
        return self.num_sms if config is None else config.num_sms

    def get_dispatch_layout(
        self,
        topk_idx: Tensor,
        num_experts: int,
        previous_event: EventOverlap | None = None,
        async_finish: bool = False,
        allocate_on_comm_stream: bool = False,
    ) -> tuple[Tensor, Tensor | None, Tensor, Tensor, EventOverlap]:
        """Returns tokens per rank, tokens per group (None for one group), slots per expert, whether each
        token goes to each rank, and an event. In `topk_idx`, -1 is an empty slot."""
        backend = self._backend
        ids = backend.checked("topk_idx", topk_idx, (None, None), torch.int64)
        groups = self._groups
        schedule = Schedule(previous_event, async_finish, allocate_on_comm_stream, is_collective=False)
        with backend.call(schedule) as event:
            per_rank, per_group, per_expert = (
                backend.empty(torch.int32, max(size, 0)) for size in (self.group_size, groups, num_experts)
            )
            in_rank = backend.empty(torch.bool, len(ids), self.group_size)
            self.runtime.count_routes(*map(backend.array, (ids, per_rank, per_group, per_expert, in_rank)))
        return per_rank, per_group if groups > 1 else None, per_expert, in_rank, event

    def dispatch(
        self,
        x: Tokens,
        handle: DispatchHandle | None = None,
        num_tokens_per_rank: Tensor | None = None,
        num_tokens_per_rdma_rank: Tensor | None = None,
        is_token_in_rank: Tensor | None = None,
        num_tokens_per_expert: Tensor | None = None,
        topk_idx: Tensor | None = None,
        topk_weights: Tensor | None = None,
        expert_alignment: int = 1,
        num_worst_tokens: int = 0,
        config: Config | None = None,
        previous_event: EventOverlap | None = None,
        async_finish: bool = False,
        allocate_on_comm_stream: bool = False,
    ) -> tuple[Tokens, Tensor | None, Tensor | None, list[int] | None, DispatchHandle | None, EventOverlap]:
        """Sends bf16 rows, or rows of any one-byte type with their scales, as `is_token_in_rank` or
        `handle` says.

        Returns the rows by source rank and token, their local expert ids and weights, the slots for each
        local expert, a handle, and an event. With `handle`, only the rows and the event are not None.

        `num_worst_tokens` fixes the number of result rows, between groups too; receiving more is an error.
        On a GPU, results never lie in the shared pool in a captured graph, or with torch's cudaMallocAsync
        allocator.
        """
        backend, array = self._backend, self._backend.array
        values, scales = checked_tokens(backend, x)
        if (topk_idx is None) != (topk_weights is None) or (handle is not None and topk_idx is not None):
            raise ValueError("topk_idx and topk_weights come together, and not with a handle")
        ids = weights = None
        if topk_idx is not None:
            ids = backend.checked("topk_idx", topk_idx, (len(values), None), torch.int64)
            weights = backend.checked("topk_weights", topk_weights, ids.shape, torch.float32)

        schedule = Schedule(previous_event, async_finish, allocate_on_comm_stream, num_sms=self._sms(config))
        if handle is not None:
            with backend.call(schedule) as event:
                fields, counts, routes = self.runtime.dispatch_again(
                    array(values), array(scales), backend.handle(routes_of(handle))
                )
        else:
            in_rank = backend.checked(
                "is_token_in_rank", is_token_in_rank, (len(values), self.group_size), torch.bool
            )
            per_expert = backend.checked("num_tokens_per_expert", num_tokens_per_expert, (None,), torch.int32)
            with backend.call(schedule) as event:
                fields, counts, routes = self.runtime.dispatch(
                    array(values),
                    array(scales),
                    array(in_rank),
                    array(per_expert),
                    array(ids),
                    array(weights),
                    expert_alignment,
                    num_worst_tokens,
                )

        rows = routes.rows
        received = backend.result(fields[0], values.dtype, rows, values.shape[1])
        return (
            received
            if scales is None
            else (received, backend.result(fields[1], scales.dtype, rows, scales.shape[1])),
            None if ids is None else backend.result(fields[2], torch.int64, rows, ids.shape[1]),
            None if ids is None else backend.result(fields[3], torch.float32, rows, ids.shape[1]),
            counts if handle is None else None,
            DispatchHandle.of(routes, backend, self.rank, self.group_size, self._groups)
            if handle is None
            else None,
            event,
        )

    def get_combine_buffer(self, handle: DispatchHandle, hidden: int) -> Tensor:
        """A new, uninitialised `x` for `combine`. If there is room, the peers read it where it lies."""
        if hidden < 1:
            raise ValueError(f"hidden must be positive, not {hidden}")
        return self._backend.empty_shared(routes_of(handle).rows, hidden)

    def combine(
        self,
        x: Tensor,
        handle: DispatchHandle,
        topk_weights: Tensor | None = None,
        bias: Bias = None,
        config: Config | None = None,
        previous_event: EventOverlap | None = None,
        async_finish: bool = False,
        allocate_on_comm_stream: bool = False,
    ) -> tuple[Tensor, Tensor | None, EventOverlap]:
        """Sums each token's rows, and its bias, on the rank that dispatched it.

        `topk_weights` multiplies nothing: it is summed in the same way. Returns both sums, and an event.
        On a GPU, peers read `x` in place only if it and any `topk_weights` both lie in the shared pool.
        """
        backend, array = self._backend, self._backend.array
        routes = routes_of(handle)
        tokens = routes.tokens
        values = backend.checked("x", x, (None, None), torch.bfloat16)
        rows, hidden = values.shape
        weights = (
            None
            if topk_weights is None
            else backend.checked("topk_weights", topk_weights, (rows, None), torch.float32)
        )
        biases = checked_biases(backend, bias, tokens, hidden)
        schedule = Schedule(previous_event, async_finish, allocate_on_comm_stream, num_sms=self._sms(config))
        with backend.call(schedule) as event:
            summed, summed_weights = self.runtime.combine(
                array(values), array(weights), list(map(array, biases)), backend.handle(routes)
            )
        return (
            backend.result(summed, torch.bfloat16, tokens, hidden),
            None
            if weights is None
            else backend.result(summed_weights, torch.float32, tokens, weights.shape[1]),
            event,
        )
