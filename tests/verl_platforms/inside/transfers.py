"""Drives a checkpoint engine on several ranks, in the order in which verl's manager does."""

import asyncio

import ranks
import torch
import torch.distributed as dist
from verl.checkpoint_engine import CheckpointEngineRegistry
from verl.plugin.platform import get_platform
from verl.utils.distributed import initialize_global_process_group

TRAINERS, BUCKET = 2, 1000


def weights(version):
    if version == "none":
        return {}
    random = torch.Generator().manual_seed(version)
    return {
        "three bytes": torch.tensor([True, False, True]),
        "after an odd offset": torch.randn(5, generator=random, dtype=torch.float64),
        "a scalar": torch.randn((), generator=random),
        "transposed": torch.randn(3, 7, generator=random).bfloat16().T,
        "exactly a bucket": torch.randn(BUCKET // 4, generator=random),
        "several buckets": torch.randn(41, 33, generator=random),
        "a parameter": torch.nn.Parameter(torch.randn(2, generator=random)),
    }


def update(engine, rank, members, version):
    """`members` are the ranks of the trainer, and then those of the rollout."""
    everyones = [None] * dist.get_world_size()
    dist.all_gather_object(everyones, engine.prepare() if rank in members else None)
    if rank not in members:
        return "absent"
    trainer, rollout = engine.build_topology(
        TRAINERS, len(members) - TRAINERS, [everyones[m] for m in members]
    )
    engine.init_process_group(**{key: (trainer[key] + rollout[key])[members.index(rank)] for key in trainer})
    expected = weights(version)

    async def receive():
        return {name: tensor async for name, tensor in engine.receive_weights(global_steps=version)}

    if rank < TRAINERS:
        source = iter(expected.items())
        metrics = asyncio.run(engine.send_weights(source, global_steps=version))
        assert not list(source), "a trainer's rank did not take part in gathering every tensor"
        outcome = "sent" if metrics else "gathered"
    else:
        arrived = asyncio.run(receive())
        assert list(arrived) == list(expected)
        torch.testing.assert_close(arrived, expected, rtol=0, atol=0)
        outcome = "received"
    engine.finalize()
    return outcome


def run(backend, options):
    def on_rank(rank):
        initialize_global_process_group()
        engine = CheckpointEngineRegistry.new(backend, bucket_size=BUCKET, is_master=rank == 0, **options)
        rollouts = [([2], 1), ([2], 2), ([3], "none"), ([2], 3), ([3, 2], 4)]
        rounds = [([0, 1, *rollout], version) for rollout, version in rollouts]
        return [update(engine, rank, members, version) for members, version in rounds]

    get_platform()
    return ranks.run(on_rank, 4)
