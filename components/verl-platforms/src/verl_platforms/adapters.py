"""Every place in which verl needs more than its platform interface offers.

Each adapter is imported only once verl has imported the module that it changes. On verl's own platforms
they leave verl's behaviour alone, but offer the rollout `transformers` and the profiler tool `vtune`.
"""

import functools
import pkgutil
from types import ModuleType

from verl_platforms.after_import import after_import

# verl's module, and our function that is given it.
_ADAPTERS = [
    ("checkpoint_engine.base", "weights.registry:adapt_registry"),
    ("single_controller.base.worker", "ray.devices:adapt_worker"),
    ("single_controller.base.worker", "builds:adapt_worker"),
    ("single_controller.ray.base", "ray.pools:adapt_pools"),
    ("trainer.constants_ppo", "ray.environment:adapt_job"),
    ("utils.device", "cpu:adapt_trainer_device"),
    ("utils.distributed", "cpu:adapt_process_groups"),
    ("utils.distributed", "numa:adapt_affinity"),
    ("utils.fsdp_utils", "cpu:adapt_snapshots"),
    ("utils.kernel.linear_cross_entropy", "cross_entropy:adapt_kernel"),
    ("utils.profiler.profile", "vtune:adapt_profiler"),
    ("workers.rollout.base", "rollout.registry:add_rollout"),
    ("workers.rollout.replica", "rollout.registry:add_replica"),
    ("workers.rollout.sglang_rollout.async_sglang_server", "ray.devices:adapt_sglang"),
]


def install() -> None:
    for module, adapter in _ADAPTERS:
        after_import(f"verl.{module}", f"adapt verl.{module}", functools.partial(_apply, adapter))


def _apply(adapter: str, module: ModuleType) -> None:
    pkgutil.resolve_name(f"verl_platforms.{adapter}")(module)
