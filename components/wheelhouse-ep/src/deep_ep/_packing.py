"""Several tensors with a row for each token, side by side in the bf16 rows that low-latency calls move."""

from collections.abc import Sequence

import torch
from torch import Tensor

_ALIGNMENT = 16
_INTEGERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def as_integers(tensor: Tensor) -> Tensor:
    """torch can neither copy nor index some of its small floating-point types."""
    return tensor.detach().view(_INTEGERS[tensor.dtype.itemsize])


def packed_hidden(*field_bytes: int) -> int:
    return sum(round_up(size, _ALIGNMENT) for size in field_bytes) // 2


def pack(fields: Sequence[Tensor]) -> Tensor:
    hidden = packed_hidden(*map(_row_bytes, fields))
    rows = torch.zeros(len(fields[0]), hidden, dtype=torch.bfloat16, device=fields[0].device)
    for place, field in zip(unpack(rows, fields), fields, strict=True):
        as_integers(place).copy_(as_integers(field))
    return rows


def unpack(rows: Tensor, like: Sequence[Tensor]) -> list[Tensor]:
    """Views of the fields, which have the types and the widths of `like`."""
    views, start = [], 0
    for field in like:
        views.append(rows.view(torch.uint8)[..., start : start + _row_bytes(field)].view(field.dtype))
        start += round_up(_row_bytes(field), _ALIGNMENT)
    return views


def _row_bytes(field: Tensor) -> int:
    return int(field.shape[1] * field.dtype.itemsize)
