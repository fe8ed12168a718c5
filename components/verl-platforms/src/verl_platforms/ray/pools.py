"""Lets a platform take part when verl reserves devices and starts workers on them."""

import inspect
from collections.abc import Callable
from typing import Any

import ray

from verl_platforms.base import VendorPlatform
from verl_platforms.ray.environment import platform_settings
from verl_platforms.wrapping import wrap


def adapt_pools(module: Any) -> None:
    wrap(module.ResourcePoolManager, "_check_resource_available", _check_capacity)
    wrap(module.RayResourcePool, "get_placement_groups", _reserve)
    wrap(module.RayWorkerGroup, "_create_worker", _create_worker, on=object)


def _check_capacity(platform: VendorPlatform, _: object, manager: Any) -> None:
    """verl's own check counts only GPU and NPU."""
    resource = platform.ray_resource_name()
    needed, free = manager.get_n_gpus(), ray.available_resources().get(resource, 0)
    if free < needed:
        option = "--num-cpus" if resource == "CPU" else "--num-gpus"
        advice = f"declare them with `ray start {option} N`" if resource in ("CPU", "GPU") else "add nodes"
        raise ValueError(
            f"platform {platform.vendor.name}: the job needs {needed} of Ray's {resource} resource, and the "
            f"cluster has {free:g} free; ask for fewer, or {advice}"
        )


def _reserve(
    platform: VendorPlatform, original: Callable[..., Any], pool: Any, *args: Any, **kwargs: Any
) -> Any:
    if pool.pgs is None and pool.use_gpu:
        platform.prepare_pool(pool)
    return original(pool, *args, **kwargs)


def _create_worker(platform: object, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    # A trainer that calls ray.init by itself, such as verl's for SFT, has passed on no settings.
    variables = platform_settings()
    if not variables and not isinstance(platform, VendorPlatform):
        return original(*args, **kwargs)
    call = inspect.signature(original).bind(*args, **kwargs)
    given = call.arguments
    if isinstance(platform, VendorPlatform) and given["self"].use_gpu:
        variables |= platform.worker_env_vars(given["resource_pool"], given["rank"])
    given["worker_env"] = variables | (given["worker_env"] or {})
    return original(*call.args, **call.kwargs)
