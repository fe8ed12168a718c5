"""Each check runs on every rank, raises if the platform fails it, and returns a line about what it saw."""

import asyncio
import gzip
import json
import os
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from verl.plugin.platform import get_platform

from verl_platforms.demo import task

# Devices may multiply float32 matrices with fewer bits, as TF32 does.
_TOLERANCE = 1e-2


class Failure(Exception):
    pass


class NotPossible(Exception):
    pass


def _require_equal(what: str, found: torch.Tensor, expected: torch.Tensor) -> None:
    if found.dtype != expected.dtype or not torch.equal(found.cpu(), expected):
        found_text, expected_text = (f"{each.flatten()[:4].tolist()}" for each in (found, expected))
        raise Failure(f"{what} gave {found.dtype} {found_text}, and not {expected.dtype} {expected_text}")


def collectives(folder: Path) -> str:
    rank, size, device = dist.get_rank(), dist.get_world_size(), get_platform().current_device()
    for dtype in (torch.float32, torch.bfloat16, torch.int64):
        # Row r is what rank r gives.
        given = torch.arange(size * size * 4).view(size, -1).to(dtype)
        for name, expected in {"SUM": given.sum(0), "MAX": given.amax(0), "MIN": given.amin(0)}.items():
            mine = given[rank].to(device, copy=True)
            dist.all_reduce(mine, getattr(dist.ReduceOp, name))
            _require_equal(f"all_reduce with {name}", mine, expected)
        mine = given[rank].to(device, copy=True)
        gathered, part = mine.new_empty(given.numel()), mine.new_empty(4)
        dist.all_gather_into_tensor(gathered, mine)
        _require_equal("all_gather_into_tensor", gathered, given.flatten())
        dist.reduce_scatter_tensor(part, mine)
        _require_equal("reduce_scatter_tensor", part, given.sum(0).view(size, -1)[rank])
        dist.broadcast(mine, size - 1)
        _require_equal("broadcast", mine, given[-1])
    return "all_reduce, all_gather, reduce_scatter and broadcast are exact in float32, bfloat16 and int64"


def _new_engine(model: Path) -> Any:
    from verl.trainer.config import CheckpointConfig
    from verl.workers.config import FSDPEngineConfig, FSDPOptimizerConfig, HFModelConfig
    from verl.workers.engine import EngineRegistry

    attention = {"attn_implementation": "sdpa"}
    return EngineRegistry.new(
        "language_model",
        "fsdp2",
        HFModelConfig(path=str(model), load_tokenizer=False, override_config=attention),
        FSDPEngineConfig(strategy="fsdp2", use_torch_compile=False, mixed_precision={"param_dtype": "fp32"}),
        # Adam would hide a gradient of the wrong size.
        FSDPOptimizerConfig(
            total_training_steps=1, optimizer="SGD", lr=1.0, weight_decay=0.0, clip_grad=float("inf")
        ),
        CheckpointConfig(),
    )


def training_step(folder: Path) -> str:
    rank, size = dist.get_rank(), dist.get_world_size()
    before = task.new_model()
    if rank == 0:
        before.save_pretrained(folder / "model")
    dist.barrier()
    engine = _new_engine(folder / "model")
    engine.initialize()

    batch = torch.randint(2, before.config.vocab_size, (size, 16), generator=torch.Generator().manual_seed(0))
    mine = batch[rank, None].to(get_platform().current_device())
    engine.module(input_ids=mine, labels=mine, use_cache=False).loss.backward()
    engine.optimizer_step()
    trained = {name: tensor.cpu() for name, tensor in engine.get_per_tensor_param()[0]}

    before(input_ids=batch, labels=batch, use_cache=False).loss.backward()
    errors = {
        name: float(((start.detach() - trained[name]) - start.grad).norm() / start.grad.norm())
        for name, start in before.named_parameters()
    }
    for name, error in errors.items():
        if not error <= _TOLERANCE:
            raise Failure(f"the update of {name} differs from the CPU's by {error:.1e} of its size")
    return f"{type(engine).__name__} updates a small Llama as the CPU does, within {max(errors.values()):.0e}"


def weight_transfer(folder: Path) -> str:
    from verl.checkpoint_engine import CheckpointEngineRegistry

    rank, size, platform = dist.get_rank(), dist.get_world_size(), get_platform()
    if size == 1:
        raise NotPossible("it needs two devices")
    random = torch.Generator().manual_seed(0)
    weights = {
        "of an odd size": torch.randn(3, generator=random).bfloat16(),
        "larger than a bucket": torch.randn(1000, 700, generator=random),
        "of integers": torch.arange(5),
    }
    engine = CheckpointEngineRegistry.new("collectives", bucket_size=1 << 20, is_master=rank == 0)
    metadata: list[Any] = [None] * size
    dist.all_gather_object(metadata, engine.prepare())
    trainer, rollout = engine.build_topology(1, size - 1, metadata)
    engine.init_process_group(**{key: (trainer[key] + rollout[key])[rank] for key in trainer})

    async def receive() -> dict[str, torch.Tensor]:
        return {name: tensor.clone() async for name, tensor in engine.receive_weights()}

    if rank == 0:
        device = platform.current_device()
        asyncio.run(engine.send_weights((name, tensor.to(device)) for name, tensor in weights.items()))
    else:
        arrived = asyncio.run(receive())
        for name, tensor in weights.items():
            _require_equal(f"the tensor {name}", arrived.get(name, torch.empty(0)), tensor)
    engine.finalize()
    return f"{type(engine).__name__} delivers {len(weights)} tensors unchanged, in buckets of 1 MiB"


def profile(folder: Path) -> str:
    platform, traces = get_platform(), folder / f"traces-{dist.get_rank()}"
    os.environ.update(VERL_PLATFORMS_TRACE_DIR=str(traces), VERL_PLATFORMS_TRACE_CONTENTS="")
    square = torch.ones(256, 256, device=platform.current_device())
    platform.profiler_start()
    (square @ square).cpu()
    platform.profiler_stop()
    if not traces.exists():
        raise NotPossible("this platform's profiler_start is its own, and writes no trace that is known here")
    events = [
        event
        for path in traces.iterdir()
        for event in json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    ]
    if not any(event.get("name") == "aten::mm" for event in events):
        raise Failure("the trace lacks the matrix product that ran")
    kernels = sum("kernel" in event.get("cat", "").lower() for event in events)
    if not kernels and platform.device_name != "cpu":
        raise Failure("the trace has the host's operators, but no kernel of the device")
    return f"the trace has the host's operators and {kernels} kernels of a device"
