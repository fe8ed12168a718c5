"""verl's fused linear cross-entropy in plain torch operators, as its Triton kernel accepts only CUDA tensors.

Like the kernel, it never holds the logits of all tokens at once.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, Partial

from verl_platforms.base import VendorPlatform
from verl_platforms.wrapping import wrap

LOGITS_AT_ONCE = 1 << 26


def adapt_kernel(module: Any) -> None:
    def choose(platform: VendorPlatform, kernel: Callable[..., Any], *args: Any) -> Any:
        return (kernel if platform.device_name == "cuda" else linear_cross_entropy)(*args)

    wrap(module, "linear_cross_entropy", choose)


def linear_cross_entropy(
    hidden: torch.Tensor,
    weight: torch.Tensor,
    labels: torch.Tensor,
    temperature: float = 1.0,
    reduction: str = "none",
    group: Any = None,
) -> tuple[torch.Tensor, torch.Tensor]:
    """The labels' log-probabilities and each token's entropy.

    With a `group`, each rank has an equal slice of the vocabulary, and gets its own share of the gradient of
    `hidden`, which the caller sums.
    """
    reductions = {"none": lambda values: values, "sum": torch.sum, "mean": torch.mean}
    if reduction.lower() not in reductions:
        raise ValueError(f"linear_cross_entropy: the reduction is {reduction!r}; choose none, sum or mean")
    tokens = hidden.reshape(-1, hidden.shape[-1])
    # verl keeps a reference policy's weights on the host.
    whole = _whole(weight).to(hidden.device)
    log_probs, entropy = _Fused.apply(tokens, whole, labels.reshape(-1), temperature, group)
    return reductions[reduction.lower()](log_probs), entropy


def _whole(weight: torch.Tensor) -> torch.Tensor:
    """FSDP2 gathers a module's weight when the module is called, and here the output layer never is."""
    if not isinstance(weight, DTensor):
        return weight
    mesh = weight.device_mesh
    whole = weight.full_tensor(grad_placements=[Partial()] * mesh.ndim)
    # As FSDP2 would, the ranks average their gradients.
    if whole.requires_grad:
        whole.register_hook(lambda gradient: gradient / mesh.size())
    return whole


def _logits(hidden: torch.Tensor, weight: torch.Tensor, temperature: float) -> Iterator[tuple[slice, Any]]:
    step = max(1, LOGITS_AT_ONCE // len(weight))
    for start in range(0, len(hidden), step):
        rows = slice(start, start + step)
        # The backward pass runs outside autocast, and must find the same logits.
        with torch.autocast(hidden.device.type, enabled=False):
            logits = hidden[rows] @ weight.T
        yield rows, logits.float() / temperature


class _Fused(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, hidden: Any, weight: Any, labels: Any, temperature: float, group: Any) -> Any:
        weight = weight.to(hidden.dtype)
        labels = labels - (0 if group is None else dist.get_rank(group) * len(weight))
        is_here = (labels >= 0) & (labels < len(weight))
        columns = labels.clamp(0, len(weight) - 1)[:, None]

        # For this rank's slice: log(sum(exp(logit))), the expected logit, and the label's logit.
        log_sum, expected, chosen = hidden.new_zeros(3, len(hidden), dtype=torch.float32)
        for rows, logits in _logits(hidden, weight, temperature):
            log_sum[rows] = logits.logsumexp(-1)
            expected[rows] = (logits.softmax(-1) * logits).sum(-1)
            chosen[rows] = logits.gather(-1, columns[rows])[:, 0] * is_here[rows]
        if group is not None:
            largest = log_sum.clone()
            dist.all_reduce(largest, dist.ReduceOp.MAX, group)
            share = (log_sum - largest).exp()
            sums = torch.stack([share, share * expected, chosen])
            dist.all_reduce(sums, dist.ReduceOp.SUM, group)
            log_sum, expected, chosen = largest + sums[0].log(), sums[1] / sums[0], sums[2]

        context.save_for_backward(hidden, weight, columns, is_here, log_sum, expected)
        context.temperature = temperature
        return chosen - log_sum, log_sum - expected

    @staticmethod
    def backward(context: Any, d_log_probs: Any, d_entropy: Any) -> Any:
        hidden, weight, columns, is_here, log_sum, expected = context.saved_tensors
        d_hidden, d_weight = torch.empty_like(hidden), torch.zeros_like(weight, dtype=torch.float32)
        for rows, logits in _logits(hidden, weight, context.temperature):
            probabilities = (logits - log_sum[rows, None]).exp()
            factor = d_log_probs[rows, None] + d_entropy[rows, None] * (logits - expected[rows, None])
            d_logits = (-probabilities * factor).scatter_add_(
                -1, columns[rows], (d_log_probs[rows] * is_here[rows])[:, None]
            )
            d_logits = (d_logits / context.temperature).to(hidden.dtype)
            d_hidden[rows] = d_logits @ weight
            d_weight += d_logits.T @ hidden[rows]
        return d_hidden, d_weight, None, None, None
