"""The signals by which a GEMM that is still running tells a low-latency combine which rows are finished."""

import torch
from torch import Tensor

from deep_ep._backend import Backend


def await_experts(backend: Backend, counts: Tensor, src_signals: Tensor, expected: int) -> None:
    signals = _checked(backend, "src_signals", src_signals, len(counts))
    backend.await_experts(lambda: ((signals >= expected) | (counts == 0)).all(), "src_signals")


def await_blocks(
    backend: Backend, counts: Tensor, comp_signal: Tensor, threshold: int, rows: int, block_m: int
) -> None:
    if block_m < 1:
        raise ValueError(f"block_m must be positive, not {block_m}")
    starts = torch.arange(0, rows, block_m, device=counts.device)
    signals = _checked(backend, "comp_signal", comp_signal, len(counts) * len(starts)).view(len(counts), -1)
    backend.await_experts(lambda: ((signals >= threshold) | (starts >= counts[:, None])).all(), "comp_signal")


def _checked(backend: Backend, name: str, signals: Tensor, needed: int) -> Tensor:
    # Older torch has no uint32, and none can compare it.
    if isinstance(signals, Tensor) and str(signals.dtype) == "torch.uint32":
        signals = signals.view(torch.int32)
    if len(backend.checked(name, signals, (None,), torch.int32)) < needed:
        raise ValueError(f"{name} must have at least {needed} elements, not {len(signals)}")
    return signals[:needed]
