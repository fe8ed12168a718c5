"""A small MoE layer, as one process computes it, and torch versions of the frameworks' GPU quantizers."""

import torch
from job import EXPERTS, LOCAL, RANK

# The smallest that vLLM's low-latency mode takes.
HIDDEN = 2048
FP8 = torch.float8_e4m3fn
GLOBAL_SCALE = torch.tensor(300.0)

_generator = torch.Generator().manual_seed(7)
UP = torch.randn(EXPERTS, HIDDEN, 8, generator=_generator) / HIDDEN**0.5
DOWN = torch.randn(EXPERTS, 8, HIDDEN, generator=_generator)


def expert(index, x):
    return (x.float() @ UP[index]).tanh() @ DOWN[index]


def local_expert(index, x):
    return expert(RANK * LOCAL + index, x)


def by_slot(x, ids, experts=range(EXPERTS)):
    """[tokens, top-k, hidden], with zeros in the slots of other experts. Only the rows in use are read."""
    out = torch.zeros(*ids.shape, HIDDEN)
    for index in experts:
        tokens, slots = (ids == index).nonzero().T
        out[tokens, slots] = expert(index, x[tokens])
    return out


def whole_layer(x, ids, weights):
    return (by_slot(x, ids) * weights.unsqueeze(2)).sum(1)


def on_received_rows(x, local_ids, weights):
    return whole_layer(x, torch.where(local_ids < 0, -1, local_ids + RANK * LOCAL), weights).bfloat16()


def on_batches(x, counts):
    out = torch.full(x.shape, torch.nan, dtype=torch.bfloat16)
    for index, count in enumerate(counts):
        out[index, :count] = local_expert(index, x[index, :count])
    return out


def assert_rows_match(got, want):
    """Each row within what a few roundings to bf16 can do."""
    assert got.shape == want.shape
    assert ((got.float() - want).norm(dim=-1) <= 0.01 * want.norm(dim=-1)).all()


def quantize(x, block=128, dtype=FP8, power_of_two=False):
    blocks = x.float().unflatten(1, (-1, block))
    largest, amax = 448 if dtype == FP8 else 127, blocks.abs().amax(2).clamp(min=1e-4)
    scales = (amax / largest).log2().ceil().exp2() if power_of_two else amax / largest
    values = (blocks / scales.unsqueeze(2)).flatten(1)
    return (values if dtype == FP8 else values.round()).to(dtype), scales


def exponents(scales):
    return (scales.view(torch.int32) >> 23).to(torch.uint8)


def dequantize(values, scales):
    if scales is None:
        return values.float()
    if scales.dtype != torch.float32:
        powers = scales.clone(memory_format=torch.contiguous_format).view(torch.uint8)
        scales = (powers.int() << 23).view(torch.float32)
    return values.float() * scales.repeat_interleave(HIDDEN // scales.shape[-1], -1)
