"""The `tpu` platform. A chip belongs to one process, which sees no other."""

import math
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar

from verl_platforms import runtime
from verl_platforms.base import VendorPlatform
from verl_platforms.declaration import Vendor
from verl_platforms.sum_reduction import SumReduction
from verl_platforms.tpu import slices
from verl_platforms.tpu.torchtitan import TorchTitanOnTpu

_THROUGH_THE_HOST = "verl_platforms.weights.broadcast.HostBroadcastEngine"


class Tpu(VendorPlatform):
    vendor = Vendor(
        name="tpu",
        engine_vendor="google",
        device="tpu",
        backend="tpu_dist",
        mask_variable="TPU_VISIBLE_CHIPS",
        extension="torch_tpu",
        ipc=False,
        ray_resource="TPU",
    )
    engine_mixin = SumReduction
    backend_mixins: ClassVar = {"torchtitan": TorchTitanOnTpu}
    # Trainer and rollout are two meshes, and no collective spans both.
    checkpoint_engines: ClassVar = {"collectives": _THROUGH_THE_HOST, "tpu": _THROUGH_THE_HOST}

    @cached_property
    def device_module(self) -> ModuleType:
        # torch_tpu keeps no count of its memory.
        missing = runtime.substitutes("TPU", used=lambda: 0, free_and_total=lambda: (0, 0))
        return runtime.Runtime(
            self.vendor.runtime(), replaced={"set_device": runtime.nothing}, missing=missing
        )

    def synchronize(self, device_index: int | None = None) -> None:
        self.device_module.synchronize()

    def set_allocator_settings(self, settings: str) -> None:
        """verl's settings are meant for CUDA's allocator."""

    def ray_resource_options(self, num_gpus: float) -> dict[str, Any]:
        # verl asks for a part of a device, so that workers can share it.
        options: dict[str, Any] = super().ray_resource_options(math.ceil(num_gpus))
        return options

    def prepare_pool(self, pool: Any) -> None:
        if self.ray_resource_name() != "TPU":
            raise RuntimeError(
                "platform tpu: the Ray cluster must have TPU resources and declare no GPU, "
                "as only then does Ray give each worker a chip"
            )
        slices.keep_on_one_slice(pool)

    def worker_env_vars(self, pool: Any, rank: int) -> dict[str, str]:
        # Only Ray's mask can give a process its chip.
        return slices.mesh_variables(pool, rank) | {"RAY_EXPERIMENTAL_NOSET_TPU_VISIBLE_CHIPS": ""}
