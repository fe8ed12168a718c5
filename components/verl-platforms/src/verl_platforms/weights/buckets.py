"""Packs named tensors into buckets of bytes, and unpacks them."""

import json
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from verl.checkpoint_engine.base import TensorMeta, split_weight_chunks

# A view of bytes as another type must start at a multiple of that type's size.
_ALIGNMENT = 16


@dataclass
class Bucket:
    data: torch.Tensor
    pieces: list[dict[str, Any]] = field(default_factory=list)
    is_last: bool = False

    def header(self) -> bytes:
        return json.dumps([len(self.data), self.pieces, self.is_last]).encode()

    @classmethod
    def to_fill(cls, header: bytes, device: Any) -> "Bucket":
        length, pieces, is_last = json.loads(header)
        return cls(torch.empty(length, dtype=torch.uint8, device=device), pieces, is_last)

    def chunks(self) -> Iterator[tuple[TensorMeta, torch.Tensor]]:
        for piece in self.pieces:
            types = {"shape": torch.Size(piece["shape"]), "dtype": getattr(torch, piece["dtype"])}
            meta = TensorMeta(**piece | types)
            yield meta, self.data[meta.offset : meta.offset + meta.chunk_size]


async def pack(weights: Iterable[tuple[str, torch.Tensor]], size: int, device: Any) -> AsyncIterator[Bucket]:
    """Each bucket is new memory, so one can be on its way while the next is filled."""
    prepared = ((name, tensor.detach().to(device).contiguous()) for name, tensor in weights)
    data, end = torch.empty(size, dtype=torch.uint8, device=device), 0
    pieces: list[dict[str, Any]] = []
    async for meta, chunk in split_weight_chunks(prepared, size):
        start = end + -end % _ALIGNMENT
        if start + len(chunk) > size:
            yield Bucket(data[:end], pieces)
            data, pieces, start = torch.empty_like(data), [], 0
        end = start + len(chunk)
        data[start:end] = chunk
        pieces.append(vars(meta) | {"offset": start, "dtype": str(meta.dtype).removeprefix("torch.")})
    yield Bucket(data[:end], pieces, is_last=True)
