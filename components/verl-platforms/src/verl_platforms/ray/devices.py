"""Puts each of verl's workers on the device that Ray gave it.

The worker selects its device by index, among those that the runtime sees. Narrowing the mask instead would
fail without a sign: a runtime reads it once, often while verl is still being imported.

Under a scheduler's mask, Ray's first device is the mask's first, and so on.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
import torch

from verl_platforms import settings
from verl_platforms.base import VendorPlatform
from verl_platforms.wrapping import wrap

_DEVICE_VARIABLE = "VERL_WORKER_DEVICE"


@dataclass(frozen=True)
class Choice:
    index: int
    """For `set_device`."""
    name: str
    """For a mask."""
    node_devices: list[str] | None
    """The names of the devices that Ray hands out on this node, unless they are just 0, 1 and so on."""


def choose(assigned: str, ray_devices: list[str] | None, mask_variable: str, count: int) -> Choice:
    """`ray_devices` is the mask that Ray found when it started, and `count` is what the runtime sees."""
    position = ray_devices.index(assigned) if ray_devices else int(assigned)
    mask = settings.names(mask_variable)
    # Unless Ray has set it, the mask is a scheduler's, of which Ray may know nothing.
    devices = mask if mask and mask != [assigned] else ray_devices
    if devices and position >= len(devices):
        raise RuntimeError(
            f"Ray hands out at least {position + 1} devices on this node, but {mask_variable} is "
            f"{','.join(devices)}; declare only as many to Ray as the mask lists"
        )
    name = devices[position] if devices else assigned
    if count == 1:
        return Choice(0, name, devices)
    index = position if (devices and len(devices) == count) or not name.isdigit() else int(name)
    if index >= count:
        raise RuntimeError(
            f"Ray gave this worker device {name}, but the runtime sees {count} devices; "
            f"check the driver, {mask_variable} and the number that was declared to Ray"
        )
    return Choice(index, name, devices)


def adapt_worker(module: Any) -> None:
    wrap(module.Worker, "_setup_env_cuda_visible_devices", _select_device)


def _select_device(platform: VendorPlatform, original: Callable[[Any], None], worker: Any) -> None:
    # FlagOS on AMD's hardware needs verl's care for ROCm's three masks.
    if torch.version.hip is not None:
        original(worker)
    # Without Ray, the trainer has selected the device of its LOCAL_RANK.
    elif ray.is_initialized() and platform.device_name != "cpu":
        _select_assigned_device(platform)


def _select_assigned_device(platform: VendorPlatform) -> None:
    resource = platform.ray_resource_name()
    assigned = ray.get_runtime_context().get_accelerator_ids().get(resource)
    if assigned is None:
        raise RuntimeError(
            f"Ray {ray.__version__} does not number {resource} resources, so no worker would know its "
            "device; declare the devices with `ray start --num-gpus`"
        )
    if not assigned:
        return
    known = ray._private.worker.global_worker.original_visible_accelerator_ids
    count = platform.device_count()
    choice = choose(assigned[0], known.get(resource), platform.visible_devices_envvar(), count)
    # verl makes the mask of a colocated vLLM server from Ray's ids, so these must be the devices' names.
    known[resource] = choice.node_devices
    os.environ.update({"LOCAL_RANK": str(choice.index), _DEVICE_VARIABLE: choice.name})
    platform.set_device(choice.index)


def adapt_sglang(module: Any) -> None:
    """verl makes the mask of an SGLang server from its workers' masks, which here may list every device."""

    def launch(_: VendorPlatform, original: Callable[[Any], Any], replica: Any) -> Any:
        # The servers are other processes, in which this stays the mask's name.
        if torch.version.hip is None:
            module.visible_devices_keyword = _DEVICE_VARIABLE
        return original(replica)

    wrap(module.SGLangReplica, "launch_servers", launch)
