"""Training engines under verl's (device, vendor) keys. Calling anything here fixes the platform."""

import importlib
from collections.abc import Iterator

from verl_platforms.base import VendorPlatform
from verl_platforms.log import warning_on_failure

_HEADS = {"language_model": "LMHead", "value_model": "ValueHead"}
_FAMILIES = {"FSDP": ["fsdp", "fsdp2"], "Megatron": ["megatron"]}
# Few install these, so their absence is not worth a word.
_RARE_FAMILIES = {"VeOmni": ["veomni"], "TorchTitan": ["torchtitan"]}


def stock_engines() -> Iterator[tuple[str, list[str], type | None]]:
    """verl's own engine for each model type and its backends, or None where verl could not import it."""
    engines = importlib.import_module("verl.workers.engine")
    for family, backends in (_FAMILIES | _RARE_FAMILIES).items():
        for model_type, head in _HEADS.items():
            engine = None
            if getattr(engines, f"{family}Engine", None) is not None:
                module = importlib.import_module(f"verl.workers.engine.{family.lower()}.transformer_impl")
                engine = getattr(module, f"{family}EngineWith{head}", None)
            if engine is not None or family in _FAMILIES:
                yield model_type, backends, engine


def register_engines(platform: type[VendorPlatform]) -> None:
    from verl.workers.engine import EngineRegistry

    instance = platform()
    device, vendor = instance.device_name, instance.vendor_name
    for model_type, backends, stock in stock_engines():
        for backend in backends:
            mixins = tuple(filter(None, (platform.backend_mixins.get(backend), platform.engine_mixin)))
            # verl's lookup falls back to its own engines for cuda.
            if stock is None or (device == "cuda" and not mixins):
                continue
            name = platform.__name__ + stock.__name__
            engine = type(name, (*mixins, stock), {"__module__": __name__}) if mixins else stock
            with warning_on_failure(f"register the {backend} engine of {vendor} for {model_type}"):
                EngineRegistry.register(model_type, backend, device=device, vendor=vendor)(engine)


def resolve_engines() -> dict[tuple[str, str], type | Exception | None]:
    """What verl's lookup gives for each model type and backend. None: verl could not import that backend."""
    from verl.workers.engine import EngineRegistry

    found: dict[tuple[str, str], type | Exception | None] = {}
    for model_type, backends, stock in stock_engines():
        for backend in backends:
            try:
                found[model_type, backend] = stock and EngineRegistry.get_engine_cls(model_type, backend)
            except ValueError as error:
                found[model_type, backend] = error
    return found
