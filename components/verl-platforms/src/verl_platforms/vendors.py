"""Every platform of this package: a declaration, and the code in which the vendor differs."""

from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar

from verl.plugin.platform import PlatformRegistry

from verl_platforms import level_zero, settings
from verl_platforms.base import CudaCompatiblePlatform, VendorPlatform
from verl_platforms.cpu import Cpu
from verl_platforms.declaration import Vendor
from verl_platforms.empty_cache import EmptyCacheAfterBatch
from verl_platforms.flaggems import FlagGems
from verl_platforms.log import warning_on_failure
from verl_platforms.sum_reduction import SumReduction
from verl_platforms.tpu.platform import Tpu


def _cuda_compatible(name: str, *, smi: str = "", torch_build: str = "") -> Vendor:
    mask = "CUDA_VISIBLE_DEVICES"
    return Vendor(
        name=name, device="cuda", backend="nccl", mask_variable=mask, smi=smi, torch_build=torch_build
    )


class Intel(VendorPlatform):
    vendor = Vendor(
        name="intel",
        device="xpu",
        backend="xccl",
        mask_variable="ZE_AFFINITY_MASK",
        # Every torch has torch.xpu, so its presence says nothing.
        torch_build="xpu",
        smi="xpu-smi discovery",
        # Older Ray sets the second.
        ray_masks=("ZE_AFFINITY_MASK", "ONEAPI_DEVICE_SELECTOR"),
        ipc=False,
    )
    engine_mixin = SumReduction
    backend_mixins: ClassVar = {"veomni": EmptyCacheAfterBatch}

    def set_allocator_settings(self, settings: str) -> None:
        """verl's settings are meant for CUDA's allocator."""

    def get_device_capability(self, device_index: int = 0) -> tuple[None, None]:
        """torch.xpu's function of this name gives a table of features, and no version."""
        return None, None

    def pci_address(self) -> str:
        return level_zero.pci_address(self.device_module.get_device_properties(self.current_device()).uuid)


class Cambricon(VendorPlatform):
    vendor = Vendor(
        name="cambricon",
        device="mlu",
        backend="cncl",
        mask_variable="MLU_VISIBLE_DEVICES",
        extension="torch_mlu",
        smi="cnmon info",
        stronger_mask="CN_VISIBLE_DEVICES",
        ray_masks=("MLU_VISIBLE_DEVICES", "CN_VISIBLE_DEVICES"),
        ray_resource="MLU",
        own_builds=("apex", "flash-linear-attention", "megatron-bridge", "megatron-core"),
    )
    checkpoint_engines: ClassVar = {"cnixl": "verl_platforms.weights.nixl.NixlEngine"}


class MetaX(CudaCompatiblePlatform):
    vendor = _cuda_compatible("metax", smi="mx-smi", torch_build="metax")


class Iluvatar(CudaCompatiblePlatform):
    vendor = _cuda_compatible("iluvatar", smi="ixsmi", torch_build="corex")


class Enflame(VendorPlatform):
    vendor = Vendor(
        name="enflame",
        device="gcu",
        backend="eccl",
        mask_variable="TOPS_VISIBLE_DEVICES",
        extension="torch_gcu",
        smi="efsmi",
    )

    @property
    def device_module(self) -> ModuleType:
        runtime = super().device_module
        # verl calls it after each transfer of weights, and torch_gcu lacks it.
        if not hasattr(runtime, "ipc_collect"):
            runtime.ipc_collect = lambda: None  # type: ignore[attr-defined]
        # FlagCX and vLLM read a stream's handle under CUDA's name.
        stream: Any = getattr(runtime, "Stream", None)
        if stream is not None and not hasattr(stream, "cuda_stream"):
            stream.cuda_stream = property(lambda self: self.gcu_stream)
        return runtime

    def rollout_env_vars(self) -> dict[str, str]:
        return {
            "NCCL_CUMEM_ENABLE": "0",
            "TORCHDYNAMO_DISABLE": "1",
            "TORCHGCU_INDUCTOR_ENABLE": "0",
            "TORCH_ECCL_AVOID_RECORD_STREAMS": "1",
            "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
        }


class MooreThreads(VendorPlatform):
    vendor = Vendor(
        name="musa",
        engine_vendor="moore_threads",
        device="musa",
        backend="mccl",
        mask_variable="MUSA_VISIBLE_DEVICES",
        extension="torch_musa",
        smi="mthreads-gmi",
    )


class Biren(VendorPlatform):
    vendor = Vendor(
        name="biren",
        device="supa",
        backend="bccl",
        mask_variable="SUPA_VISIBLE_DEVICES",
        extension="torch_supa",
        smi="brsmi",
        ray_masks=("CUDA_VISIBLE_DEVICES",),
    )


class FlagOS(CudaCompatiblePlatform):
    """Software on top of the host's CUDA-compatible platform. It has no hardware to detect."""

    vendor = _cuda_compatible("flagos")
    engine_mixin = FlagGems

    @cached_property
    def host(self) -> Any:
        for name in PlatformRegistry.registered_names():
            with warning_on_failure(f"ask {name} whether it is the host of flagos"):
                platform = PlatformRegistry.get(name)()
                if platform.device_name == "cuda" and platform.is_platform_available(use_smi_check=True):
                    return platform
        return PlatformRegistry.get("nvidia")()

    def communication_backend_name(self) -> str:
        return "flagcx" if settings.switch("USE_FLAGCX") else str(self.host.communication_backend_name())

    def visible_devices_envvar(self) -> str:
        return str(self.host.visible_devices_envvar())

    def ray_noset_envvars(self) -> list[str]:
        return list(self.host.ray_noset_envvars())

    def rollout_env_vars(self) -> dict[str, str]:
        return dict(self.host.rollout_env_vars())

    def is_ipc_supported(self) -> bool:
        return bool(self.host.is_ipc_supported())


PLATFORMS: list[type[VendorPlatform]] = [
    Intel,
    Cambricon,
    MetaX,
    Iluvatar,
    Enflame,
    MooreThreads,
    Biren,
    FlagOS,
    Tpu,
    Cpu,
]
