"""The `cpu` platform, for debugging a recipe on a machine with no accelerator. It is never detected."""

from collections.abc import Callable
from functools import cached_property
from types import ModuleType
from typing import Any

import psutil
import torch

from verl_platforms import runtime
from verl_platforms.base import VendorPlatform
from verl_platforms.declaration import Vendor
from verl_platforms.log import warn
from verl_platforms.wrapping import replaced, wrap


class _CurrentDevice(str):
    """verl gives the current device to `Tensor.to`, where 0 means an accelerator, and also writes it after
    "cpu:", where only a number will do."""

    def __format__(self, specification: str) -> str:
        return "0"


class OnTheCpu:
    """An engine mixin that sets aside the options which need an accelerator."""

    engine_config: Any
    model_config: Any

    def _build_module(self) -> Any:
        config = self.model_config.hf_config
        if "flash" in (config._attn_implementation or ""):
            warn(f"{config._attn_implementation} needs an accelerator, so the cpu platform uses sdpa")
            config._attn_implementation = "sdpa"
        return super()._build_module()  # type: ignore[misc]

    def _build_fsdp_module(self, module: Any) -> Any:
        from torch.distributed.fsdp import _init_utils

        with (
            # With either, FSDP offloads to pinned memory, which only an accelerator's driver can give.
            replaced(self.engine_config, forward_only=False, offload_policy=False),
            # FSDP1 refuses to broadcast the first rank's weights from the CPU, though gloo can.
            replaced(_init_utils, _check_module_states_for_sync_module_states=runtime.nothing),
        ):
            return super()._build_fsdp_module(module)  # type: ignore[misc]

    def to(self, *args: object, **kwargs: object) -> None:
        """There is nowhere to offload to."""


class Cpu(VendorPlatform):
    vendor = Vendor(
        name="cpu",
        device="cpu",
        backend="gloo",
        mask_variable="CPU_VISIBLE_DEVICES",
        ipc=False,
        ray_resource="CPU",
    )
    engine_mixin = OnTheCpu

    @cached_property
    def device_module(self) -> ModuleType:
        missing = runtime.substitutes(
            "CPU",
            used=lambda: int(psutil.Process().memory_info().rss),
            free_and_total=lambda: (psutil.virtual_memory().available, psutil.virtual_memory().total),
        )
        return runtime.Runtime(torch.cpu, replaced={}, missing=missing)

    def is_platform_available(self, use_smi_check: bool = False) -> bool:
        return False

    def current_device(self) -> Any:
        return _CurrentDevice("cpu")

    def set_allocator_settings(self, settings: str) -> None:
        """verl's settings are meant for CUDA's allocator."""

    def communication_backend_name(self) -> str:
        return self.vendor.backend

    def ray_resource_name(self) -> str:
        return "CPU"

    def ray_resource_options(self, num_gpus: float) -> dict[str, Any]:
        # The worker's bundle holds one core for it. verl also runs a task there, which needs the whole core.
        return {"num_cpus": 0}

    def ray_noset_envvars(self) -> list[str]:
        return []

    def torch_profiler_activity(self) -> Any:
        return torch.profiler.ProfilerActivity.CPU

    def torch_profiler_content_name(self) -> str:
        # With both hooks, verl stops asking for CUDA's activity. "cpu" is its own keyword.
        return "host"


def adapt_trainer_device(module: Any) -> None:
    """verl makes `trainer.device` the platform's, unless that is the CPU."""

    def set_device(_: Cpu, original: object, config: Any) -> None:
        if hasattr(getattr(config, "trainer", None), "device"):
            config.trainer.device = "cpu"

    wrap(module, "auto_set_device", set_device, on=Cpu)


def adapt_process_groups(module: Any) -> None:
    """verl asks for the backend "cpu:gloo,cpu:gloo", which torch refuses."""

    def initialize(_: Cpu, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        real = torch.distributed.init_process_group

        def over_gloo(backend: str, **options: Any) -> None:
            real("cpu:gloo", **options)

        with replaced(torch.distributed, init_process_group=over_gloo):
            return original(*args, **kwargs)

    for name in ("initialize_global_process_group", "initialize_global_process_group_ray"):
        wrap(module, name, initialize, on=Cpu)


def adapt_snapshots(module: Any) -> None:
    """verl keeps an old policy with `Tensor.cpu`, which here would give the live weights and no copy."""

    def save(_: Cpu, original: Callable[[Any], Any], model: Any) -> Any:
        shards, layout = original(model)
        return {name: (tensor.clone(), spec) for name, (tensor, spec) in shards.items()}, layout

    wrap(module, "fsdp2_sharded_save_to_cpu", save, on=Cpu)
