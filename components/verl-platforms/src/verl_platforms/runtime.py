"""A device module with the functions that verl calls and the real one lacks."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch


class Runtime(ModuleType):
    """Looks in `replaced`, then in the real module, then in `missing`. The real one stays as it is."""

    def __init__(self, real: ModuleType, *, replaced: dict[str, Any], missing: dict[str, Any]) -> None:
        super().__init__(real.__name__)
        vars(self).update(replaced)
        self._real, self._missing = real, missing

    def __getattr__(self, name: str) -> Any:
        if name in self._missing and not hasattr(self._real, name):
            return self._missing[name]
        return getattr(self._real, name)


def nothing(*_: object) -> None:
    pass


def substitutes(name: str, used: Callable[[], int], free_and_total: Callable[[], Any]) -> dict[str, Any]:
    """For a device with no allocator or random numbers of its own. verl only logs the memory figures."""
    counts = ("memory_allocated", "memory_reserved", "max_memory_allocated", "max_memory_reserved")
    return dict.fromkeys(counts, lambda *_: used()) | {
        "mem_get_info": lambda *_: free_and_total(),
        "reset_peak_memory_stats": nothing,
        "empty_cache": nothing,
        "get_device_name": lambda *_: name,
        "get_rng_state": torch.get_rng_state,
        "set_rng_state": torch.set_rng_state,
        "manual_seed": torch.manual_seed,
        "manual_seed_all": torch.manual_seed,
    }
