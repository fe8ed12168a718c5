"""NVFP4 in torch: two E2M1 values to a byte, and an E4M3 scale for every 16 of them."""

import torch
from torch import Tensor

from deep_ep._packing import round_up

CHANNELS_PER_SCALE = 16
# The GEMMs read scales in tiles of 128 rows and 4 columns.
_CHANNELS_PER_TILE = 4 * CHANNELS_PER_SCALE
_LARGEST_VALUE, _LARGEST_SCALE = 6.0, 448.0


def require_whole_tiles(hidden: int) -> None:
    if hidden % _CHANNELS_PER_TILE != 0:
        raise ValueError(f"with NVFP4, hidden must be a multiple of {_CHANNELS_PER_TILE}, not {hidden}")


def quantize(x: Tensor, global_scale: Tensor) -> tuple[Tensor, Tensor]:
    """uint8 values and scales, such that x is about value * scale / global_scale."""
    blocks = x.detach().float().unflatten(1, (-1, CHANNELS_PER_SCALE))
    wanted = blocks.abs().amax(2) * (1 / _LARGEST_VALUE) * global_scale
    scales = wanted.clamp(max=_LARGEST_SCALE).to(torch.float8_e4m3fn)
    steps = (scales.float() / global_scale).unsqueeze(2)
    scaled = (blocks * steps.reciprocal().masked_fill(steps == 0, 0)).flatten(1)
    # The codes 0 to 7 are 0, 0.5, 1, 1.5, 2, 3, 4 and 6. A tie goes to the even code.
    size = scaled.abs()
    codes = torch.where(
        size < 2, (2 * size).round(), torch.where(size < 4, size.round() + 2, (size / 2).round() + 4)
    )
    nibbles = (codes.clamp(max=7) + 8 * scaled.signbit()).to(torch.uint8)
    return nibbles[:, 0::2] | nibbles[:, 1::2] << 4, scales.view(torch.uint8)


def empty_tiles(scales: Tensor) -> Tensor:
    """For scales [experts, rows, columns]: a tensor [32, 4, rows / 128, 4, columns / 4, experts]."""
    experts, rows, columns = scales.shape
    return scales.new_empty(experts, round_up(rows, 128) // 128, columns // 4, 32, 4, 4).permute(
        3, 4, 1, 5, 2, 0
    )


def fill_tiles(tiles: Tensor, scales: Tensor) -> None:
    padded = torch.nn.functional.pad(scales, (0, 0, 0, -scales.shape[1] % 128))
    tiles.copy_(padded.unflatten(2, (-1, 4)).unflatten(1, (-1, 4, 32)).permute(3, 2, 1, 5, 4, 0))
