"""megatron-core's flex dispatcher, forwards and backwards. Nothing of it is replaced."""

from types import SimpleNamespace

import torch
import torch.distributed as dist
from megatron.core.transformer.moe.token_dispatcher import MoEFlexTokenDispatcher
from megatron.core.transformer.transformer_config import TransformerConfig

# isort: split
from job import EXPERTS, GROUP, LOCAL, RANK, RANKS, TOPK, batch, run_checks
from layer import HIDDEN, assert_rows_match, expert, local_expert


def new_dispatcher(**options):
    config = TransformerConfig(
        num_layers=1,
        hidden_size=HIDDEN,
        num_attention_heads=8,
        num_moe_experts=EXPERTS,
        moe_router_topk=TOPK,
        expert_model_parallel_size=RANKS,
        moe_token_dispatcher_type="flex",
        moe_flex_dispatcher_backend="deepep",
        moe_router_dtype="fp32",
        **options,
    )
    groups = SimpleNamespace(ep=GROUP(), tp_ep=GROUP(), expt_tp=dist.new_subgroups(1)[0])
    return MoEFlexTokenDispatcher(LOCAL, list(range(RANK * LOCAL, (RANK + 1) * LOCAL)), config, groups)


def spread(dispatcher, x, probs, **streams):
    rows, routed = dispatcher.dispatch_preprocess(x, probs > 0, probs)
    rows, counts, weights = dispatcher.dispatch_postprocess(
        *dispatcher.token_dispatch(rows, routed, **streams)
    )
    out = torch.cat([local_expert(*each) for each in enumerate(rows.split(counts.tolist()))])
    rows = dispatcher.combine_preprocess((out * weights.unsqueeze(1)).bfloat16())
    return dispatcher.combine_postprocess(dispatcher.token_combine(rows, **streams))


def in_one_process(x, probs):
    chosen = probs * (probs > 0)
    return sum(expert(index, x) * chosen[:, index, None] for index in range(EXPERTS))


def compare_two_layers(dispatchers, drops_slots, **streams):
    """Both handles wait for the backward pass."""
    x, ids, weights = batch(RANK, HIDDEN)
    probs = torch.zeros(len(x), EXPERTS + 1).scatter_(1, ids + 1, weights)[:, 1:]
    if not drops_slots:
        probs = torch.zeros_like(probs).scatter_(1, probs.topk(TOPK).indices, weights)
    results = []
    for layers in [
        [lambda *inputs, each=each: spread(each, *inputs, **streams) for each in dispatchers],
        [in_one_process] * 2,
    ]:
        inputs = [x.clone().requires_grad_(), probs.clone().requires_grad_()]
        out = layers[0](*inputs).float() + layers[1](inputs[0].flip(0), inputs[1]).float().roll(1, 1)
        (out * torch.linspace(-1, 1, HIDDEN)).sum().backward()
        results.append([out, inputs[0].grad.float().flatten(), inputs[1].grad.flatten()])
    for got, want in zip(*results, strict=True):
        assert_rows_match(got, want)


def synchronous():
    dispatchers = [new_dispatcher(), new_dispatcher()]
    compare_two_layers(dispatchers, False, async_finish=False, allocate_on_comm_stream=False)


def asynchronous():
    compare_two_layers([new_dispatcher(moe_deepep_num_sms=24) for _ in range(2)], False)


def with_dropped_tokens():
    compare_two_layers([new_dispatcher(moe_expert_capacity_factor=1.0) for _ in range(2)], True)


run_checks(synchronous, asynchronous, with_dropped_tokens, frees_group=False)
