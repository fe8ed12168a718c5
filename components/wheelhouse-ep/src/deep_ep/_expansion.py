"""V2's expanded layout: one row for each token and local expert, grouped by expert.

Nothing here makes the host wait for the GPU, so a CUDA graph can capture it.
"""

import torch
from torch import Tensor

from deep_ep._packing import as_integers


def count_slots(ids: Tensor, experts: int) -> Tensor:
    """How often each local expert is named."""
    flat = ids.flatten()
    return flat.new_zeros(experts + 1).scatter_add_(0, flat + 1, torch.ones_like(flat))[1:]


class Expansion:
    """Where each slot of the received rows goes, among `size` rows. An expert's rows keep their order."""

    def __init__(self, ids: Tensor, counts: Tensor, starts: Tensor, size: int) -> None:
        self.size, self._topk = size, ids.shape[1]
        # Empty slots come last, and go to a spare row at the end.
        experts, slots = ids.flatten().masked_fill(ids.flatten() < 0, len(counts)).sort(stable=True)
        gaps = starts - (counts.cumsum(0) - counts)
        places = torch.arange(len(slots), device=ids.device) + gaps[experts.clamp(max=len(counts) - 1)]
        is_used = experts < len(counts)
        torch._assert_async(
            ((places < size) | ~is_used).all(), "do_expand has no room for tokens that name an expert twice"
        )
        places = places.masked_fill(~is_used, size)
        self._row_of_slot = torch.empty_like(slots).scatter_(0, slots, places).view(ids.shape)
        self._slot_of_row = slots.new_full((size + 1,), -1).scatter_(0, places, slots)[:size]

    def rows(self, received: Tensor, zero_padding: bool) -> Tensor:
        rows = as_integers(received)[self._slot_of_row.clamp(min=0) // self._topk]
        if zero_padding:
            rows.masked_fill_(self._slot_of_row.unsqueeze(1) < 0, 0)
        return rows.view(received.dtype)

    def weights(self, received: Tensor) -> Tensor:
        return received.flatten()[self._slot_of_row.clamp(min=0)].masked_fill_(self._slot_of_row < 0, 0)

    def summed_rows(self, expanded: Tensor) -> Tensor:
        """For each received row, the sum of its experts' rows, in float32 and in the order of its slots."""
        total = expanded.new_zeros(len(self._row_of_slot), expanded.shape[1], dtype=torch.float32)
        for rows in self._row_of_slot.unbind(1):
            total += expanded[rows.clamp(max=self.size - 1)].masked_fill_(rows.unsqueeze(1) == self.size, 0)
        return total.to(expanded.dtype)

    def weights_by_slot(self, expanded: Tensor) -> Tensor:
        return torch.nn.functional.pad(expanded, (0, 1))[self._row_of_slot]
