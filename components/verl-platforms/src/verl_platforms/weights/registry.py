"""Adds the platform's checkpoint engines to verl's registry, when verl first looks one up."""

import pkgutil
from collections.abc import Callable
from typing import Any

from verl_platforms.base import VendorPlatform
from verl_platforms.wrapping import wrap

_BROADCAST = "verl_platforms.weights.broadcast.BroadcastEngine"


def engine_names(platform: VendorPlatform) -> dict[str, str]:
    """Each value of `checkpoint_engine.backend`, and its class. verl's asynchronous recipes say `nccl`."""
    main = platform.checkpoint_engines.get("collectives", _BROADCAST)
    names = (platform.communication_backend_name(), "collectives", "nccl")
    return dict.fromkeys(names, main) | dict(platform.checkpoint_engines)


def adapt_registry(module: Any) -> None:
    registry = module.CheckpointEngineRegistry

    def look_up(platform: VendorPlatform, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        for name, engine in engine_names(platform).items():
            # verl has its own `nccl` wherever cupy is installed, but that drives only torch.cuda.
            taken = registry._registry.get(name)
            is_cuda_only = taken is not None and taken.__name__ == "NCCLCheckpointEngine"
            if taken is None or (is_cuda_only and platform.device_name != "cuda"):
                registry.register(name)(pkgutil.resolve_name(engine))
        return original(*args, **kwargs)

    wrap(registry, "get", look_up)
    wrap(registry, "new", look_up)
