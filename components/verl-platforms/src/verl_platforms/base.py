"""verl's PlatformBase, implemented once for every vendor."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from types import ModuleType
from typing import Any, ClassVar

import ray
import torch
from verl.plugin.platform import PlatformBase

from verl_platforms import settings, trace
from verl_platforms.declaration import Vendor
from verl_platforms.detection import detect
from verl_platforms.log import warning_on_failure


class VendorPlatform(PlatformBase):  # type: ignore[misc]
    """A subclass sets `vendor`, and may override any method, such as `rollout_env_vars`.

    It has no constructor, as verl also constructs the platforms that lose.
    """

    vendor: ClassVar[Vendor]
    engine_mixin: ClassVar[type | None] = None
    """Goes in front of each of verl's engines. After `super().initialize()`, the network is `self.module`."""
    backend_mixins: ClassVar[Mapping[str, type]] = {}
    """Each goes in front of the engines of one backend, such as `veomni`."""
    checkpoint_engines: ClassVar[Mapping[str, str]] = {}
    """Further checkpoint engines: a name for `checkpoint_engine.backend`, and the class's full name."""

    @property
    def device_name(self) -> str:
        return self.vendor.device

    @property
    def vendor_name(self) -> str:
        return self.vendor.engine_vendor or self.vendor.name

    @property
    def device_module(self) -> ModuleType:
        return self.vendor.runtime()

    def is_available(self) -> bool:
        return self.vendor.sees_device()

    def is_platform_available(self, use_smi_check: bool = False) -> bool:
        if not use_smi_check:
            return self.is_available()
        with warning_on_failure("detect the hardware"):
            return detect().vendor == self.vendor
        return False

    def current_device(self) -> int:
        index: int = self.device_module.current_device()
        return index

    def device_count(self) -> int:
        return int(self.device_module.device_count()) if self.is_available() else 0

    def set_device(self, device_index: int) -> None:
        self.device_module.set_device(device_index)

    def synchronize(self, device_index: int | None = None) -> None:
        self.device_module.synchronize(*([] if device_index is None else [device_index]))

    def manual_seed(self, seed: int) -> None:
        if self.is_available():
            self.device_module.manual_seed(seed)

    def manual_seed_all(self, seed: int) -> None:
        if self.is_available():
            self.device_module.manual_seed_all(seed)

    def set_allocator_settings(self, settings: str) -> None:
        if not self.is_available():
            return
        # The settings only save memory, so a runtime that lacks them can still train.
        with warning_on_failure(f"give the allocator of torch.{self.device_name} {settings}"):
            own = getattr(getattr(self.device_module, "memory", None), "_set_allocator_settings", None)
            (own or torch._C._accelerator_setAllocatorSettings)(settings)

    def empty_cache(self) -> None:
        if self.is_available():
            self.device_module.empty_cache()

    def get_device_capability(self, device_index: int = 0) -> tuple[int | None, int | None]:
        # verl asks while its trainer is imported, in processes with no device too.
        if not self.is_available() or not hasattr(self.device_module, "get_device_capability"):
            return None, None
        major, minor = self.device_module.get_device_capability(device_index) or (None, None)
        return major, minor

    def communication_backend_name(self) -> str:
        return "flagcx" if settings.switch("USE_FLAGCX") else self.vendor.backend

    def visible_devices_envvar(self) -> str:
        stronger = self.vendor.stronger_mask
        return stronger if stronger and stronger in os.environ else self.vendor.mask_variable

    def ray_resource_name(self) -> str:
        own = self.vendor.ray_resource
        if own and ray.is_initialized():
            resources = ray.cluster_resources()
            if resources.get(own) and not resources.get("GPU"):
                return own
        return "GPU"

    def ray_noset_envvars(self) -> list[str]:
        """verl sets these for rollout servers, so that Ray leaves their masks alone."""
        masks = self.vendor.ray_masks or (self.vendor.mask_variable,)
        return [f"RAY_EXPERIMENTAL_NOSET_{mask}" for mask in masks]

    def prepare_pool(self, pool: Any) -> None:
        """Called before one of verl's resource pools reserves its devices."""

    def worker_env_vars(self, pool: Any, rank: int) -> dict[str, str]:
        """For one worker of a resource pool."""
        # Ray would overrule a scheduler's mask with this one, and count from device 0.
        stronger = self.vendor.stronger_mask
        return {f"RAY_EXPERIMENTAL_NOSET_{stronger}": "1"} if stronger else {}

    def pci_address(self) -> str | None:
        """That of the current device, such as 0000:3a:00.0. With it, a worker keeps to the nearest cores."""
        return None

    def is_ipc_supported(self) -> bool:
        return self.vendor.ipc

    def cudart(self) -> Any:
        return None

    def torch_profiler_activity(self) -> torch.profiler.ProfilerActivity | None:
        # Loading an extension adds its name for PrivateUse1, the activity that torch keeps for extensions.
        self.vendor.runtime_problem()
        activities = torch.profiler.ProfilerActivity
        return getattr(activities, self.device_name.upper(), activities.PrivateUse1)

    def torch_profiler_content_name(self) -> str | None:
        return self.device_name

    @contextmanager
    def nvtx_range(self, msg: str) -> Iterator[None]:
        with torch.profiler.record_function(msg):
            yield

    def profiler_start(self) -> None:
        activity = self.torch_profiler_activity()
        trace.start(self.vendor.name, torch.profiler.ProfilerActivity.CUDA if activity is None else activity)

    def profiler_stop(self) -> None:
        trace.stop()


class CudaCompatiblePlatform(VendorPlatform):
    """For hardware that is driven through torch.cuda."""

    def is_platform_available(self, use_smi_check: bool = False) -> bool:
        return (use_smi_check or self.vendor.is_torch_build()) and super().is_platform_available(
            use_smi_check
        )

    def cudart(self) -> Any:
        return torch.cuda.cudart() if self.is_available() else None

    def get_collective_module(self) -> Any:
        try:
            return importlib.import_module("cupy.cuda.nccl")
        except ImportError:
            return None

    # verl's own choice, CUDA, is the right one.
    def torch_profiler_activity(self) -> None:
        return None

    def torch_profiler_content_name(self) -> None:
        return None

    @contextmanager
    def nvtx_range(self, msg: str) -> Iterator[None]:
        with (torch.cuda.nvtx.range if self.is_available() else nullcontext)(msg), super().nvtx_range(msg):
            yield

    def profiler_start(self) -> None:
        super().profiler_start()
        # For a tool like Nsight that is attached from outside.
        if self.is_available():
            torch.cuda.profiler.start()

    def profiler_stop(self) -> None:
        super().profiler_stop()
        if self.is_available():
            torch.cuda.profiler.stop()
