"""Starts verl's own worker groups, and has verl's own code work out the masks of their rollout servers."""

import asyncio
import importlib
import importlib.util
import os
import sys
import types
from unittest import mock

import absent
import ray
from verl.single_controller.base import Worker
from verl.single_controller.ray import RayClassWithInitArgs, RayWorkerGroup, ResourcePoolManager


class Probe(Worker):
    # As in verl's own workers, this makes Ray run the methods on another thread than the process's first.
    async def describe(self):
        import stand_in
        from verl.plugin.platform import get_platform

        return {
            "platform": get_platform().vendor.name,
            "device": stand_in.name_of(stand_in.current_device()),
            "variables": dict(os.environ),
        }


class Launched(Exception):
    pass


def server_mask(replica_class, worker):
    def launch(**arguments):
        raise Launched(arguments["cuda_visible_devices"])

    replica = replica_class.__new__(replica_class)
    sizes = dict.fromkeys(
        ("tensor_model_parallel_size", "data_parallel_size", "pipeline_model_parallel_size"), 1
    )
    vars(replica).update(
        dict.fromkeys(("world_size", "nnodes", "gpus_per_replica_node", "gpus_per_node"), 1),
        **dict.fromkeys(("is_reward_model", "is_teacher_model", "model_config", "rollout_mode")),
        workers=[worker],
        replica_rank=0,
        name_suffix="",
        config=mock.MagicMock(max_num_seqs=1, **sizes),
        server_class=types.SimpleNamespace(options=lambda **_: types.SimpleNamespace(remote=launch)),
    )
    try:
        asyncio.run(replica.launch_servers())
    except Launched as launched:
        return launched.args[0]


def replica_classes():
    absent.pretend("vllm", "sglang")
    # Its package would ask for the version of an installed vLLM.
    package = "verl.workers.rollout.vllm_rollout"
    sys.modules[package] = importlib.util.module_from_spec(importlib.util.find_spec(package))
    vllm = importlib.import_module(f"{package}.vllm_async_server")
    sglang = importlib.import_module("verl.workers.rollout.sglang_rollout.async_sglang_server")
    return {"vLLM's mask": vllm.vLLMReplica, "SGLang's mask": sglang.SGLangReplica}


def start(sizes):
    ray.init()
    manager = ResourcePoolManager({f"pool{number}": [size] for number, size in enumerate(sizes)}, {})
    manager.create_resource_pool()
    probe = RayClassWithInitArgs(ray.remote(Probe))
    groups = [RayWorkerGroup(pool, probe) for pool in manager.resource_pool_dict.values()]
    replicas = replica_classes()
    return [
        [
            ray.get(worker.describe.remote())
            | {name: server_mask(replicas[name], worker) for name in replicas}
            for worker in group.workers
        ]
        for group in groups
    ]
