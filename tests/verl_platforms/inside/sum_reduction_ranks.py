"""Two ranks over gloo: verl's real FSDP2 engine builds a small Llama, and the collectives are recorded."""

from pathlib import Path

import ranks
import torch
import torch.distributed as dist
import transformers
from torch.distributed.fsdp import FSDPModule

RANKS = 2


def record(name, operations):
    """Wraps the process group's own method, below anything that Python code could have replaced."""
    method = getattr(dist.ProcessGroup, name)

    def recording(group, *arguments):
        operations.append(arguments[-1].reduceOp.op.name)
        return method(group, *arguments)

    setattr(dist.ProcessGroup, name, recording)


def new_engine():
    from verl.trainer.config import CheckpointConfig
    from verl.workers.config import FSDPEngineConfig, FSDPOptimizerConfig, HFModelConfig
    from verl.workers.engine import EngineRegistry

    model = HFModelConfig(
        path=str(Path("model").absolute()),
        load_tokenizer=False,
        use_remove_padding=False,
        override_config={"attn_implementation": "eager"},
    )
    fsdp = FSDPEngineConfig(
        strategy="fsdp2", use_torch_compile=False, mixed_precision={"param_dtype": "fp32"}
    )
    optimizer = FSDPOptimizerConfig(total_training_steps=1)
    return EngineRegistry.new("language_model", "fsdp2", model, fsdp, optimizer, CheckpointConfig())


def backward(model, rank, share=1.0):
    tokens = torch.arange(8)[None] * (rank + 1)
    (model(input_ids=tokens, use_cache=False).logits.square().mean() * share).backward()


def on_rank(rank):
    from verl.utils.profiler.performance import reduce_timing

    dist.init_process_group(
        "gloo", init_method=Path("ranks").absolute().as_uri(), rank=rank, world_size=RANKS
    )
    engine = new_engine()
    engine.initialize()
    seen = {"rank": rank, "gradient reductions": [], "direct reductions": []}
    seen["wrapped modules"] = sum(isinstance(module, FSDPModule) for module in engine.module.modules())

    # Later torch has renamed it.
    for name in {"_reduce_scatter_base", "reduce_scatter_single"} & set(dir(dist.ProcessGroup)):
        record(name, seen["gradient reductions"])
    backward(engine.module, rank)
    whole = transformers.LlamaForCausalLM.from_pretrained("model", attn_implementation="eager")
    for each in range(RANKS):
        backward(whole, each, share=1 / RANKS)
    pairs = zip(engine.module.parameters(), whole.parameters(), strict=True)
    seen["gradient error"] = max(
        ((ours.grad.full_tensor() - right.grad).norm() / right.grad.norm()).item() for ours, right in pairs
    )

    only_the_first = dist.new_group([0])
    value = torch.tensor(rank + 1.0)
    dist.all_reduce(value, dist.ReduceOp.AVG, only_the_first)
    seen["subgroup"] = value.item()

    record("allreduce", seen["direct reductions"])
    values = {name: torch.tensor(rank + 1.0) for name in ("loss", "asynchronous", "maximum")}
    # As verl's worker averages the loss of each step.
    torch.distributed.all_reduce(values["loss"], op=dist.ReduceOp.AVG, group=engine.get_data_parallel_group())
    dist.all_reduce(values["asynchronous"], op=dist.ReduceOp.AVG, async_op=True).wait()
    timing = reduce_timing({"timing": rank + 1.0})
    dist.all_reduce(values["maximum"], dist.ReduceOp.MAX)
    seen["direct results"] = timing | {name: value.item() for name, value in values.items()}
    dist.destroy_process_group()
    return seen


def run():
    import verl.workers.engine  # noqa: F401

    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "vocab_size": 32}
    torch.manual_seed(0)
    transformers.LlamaForCausalLM(transformers.LlamaConfig(num_hidden_layers=2, **sizes)).save_pretrained(
        "model"
    )
    return ranks.run(on_rank, RANKS)
