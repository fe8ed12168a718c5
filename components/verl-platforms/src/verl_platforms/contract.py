"""What verl expects of a platform, as checks that a vendor can run with or without a device.

    assert violations(MyPlatform) == []

They cover the constructor, the names, availability, Ray's resources, seeding and the allocator, profiling,
the engines, and the runtime's functions. Running them fixes verl's platform for the process.
"""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from verl.plugin.platform import PlatformBase

from verl_platforms.base import VendorPlatform
from verl_platforms.engines import resolve_engines
from verl_platforms.log import describe

# verl calls these on `device_module` directly, whatever the rollout and checkpoint engines.
_RUNTIME_FUNCTIONS = (
    "device_count empty_cache get_device_name get_rng_state is_available max_memory_allocated "
    "max_memory_reserved mem_get_info memory_allocated memory_reserved set_device set_rng_state synchronize"
)


class _Violation(Exception):
    pass


def violations(platform_class: type) -> list[str]:
    """One line for each check that the class fails. It may be any PlatformBase."""
    try:
        platform = _construct(platform_class)
    except Exception as error:
        return [_line("constructor", error)]
    found = []
    for check in _CHECKS:
        try:
            check(platform)
        except Exception as error:
            found.append(_line(check.__name__.strip("_").replace("_", " "), error))
    return found


def _line(subject: str, error: Exception) -> str:
    return f"{subject}: {error if isinstance(error, _Violation) else describe(error)}"


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise _Violation(complaint)


def _require_text(member: str, value: object, pattern: str) -> None:
    is_right = isinstance(value, str) and re.fullmatch(pattern, value)
    _require(is_right, f"{member} gives {value!r}, which is not a string of the form {pattern}")


def _construct(platform_class: type) -> Any:
    def state() -> dict[str, object]:
        return {
            "imports modules": set(sys.modules),
            "changes the environment": dict(os.environ),
            "patches torch.distributed": {name: id(value) for name, value in vars(torch.distributed).items()},
        }

    _require(issubclass(platform_class, PlatformBase), "the class is no PlatformBase")
    before = state()
    platform = platform_class()
    for effect, value in state().items():
        _require(value == before[effect], f"it {effect}, but verl constructs platforms on others' hosts too")
    return platform


def _names(platform: Any) -> None:
    _require_text("device_name", platform.device_name, "[a-z_]+")
    _require_text("vendor_name", platform.vendor_name, r"\w+")
    _require_text("communication_backend_name", platform.communication_backend_name(), "[a-z0-9_]+")
    _require_text("visible_devices_envvar", platform.visible_devices_envvar(), "[A-Z0-9_]+")


def _availability(platform: Any) -> None:
    answers = {
        "is_available": platform.is_available(),
        "is_platform_available": platform.is_platform_available(use_smi_check=True),
        "is_ipc_supported": platform.is_ipc_supported(),
    }
    for member, answer in answers.items():
        _require(isinstance(answer, bool), f"{member} gives {answer!r}, which is no bool")
    count = platform.device_count()
    _require((count > 0) == answers["is_available"], f"device_count gives {count}, against is_available")


def _capability(platform: Any) -> None:
    answer = platform.get_device_capability()
    is_version = isinstance(answer, tuple) and [type(part) for part in answer] == [int, int]
    _require(is_version or answer == (None, None), f"{answer!r} is neither (major, minor) nor (None, None)")


def _ray(platform: Any) -> None:
    resource = platform.ray_resource_name()
    own = [platform.vendor.ray_resource] if isinstance(platform, VendorPlatform) else []
    _require(resource in ("GPU", "NPU", *own), f"verl counts a cluster's {resource} resources as zero")
    options = platform.ray_resource_options(2)
    is_two = options in ({"num_gpus": 2}, {"resources": {resource: 2}})
    _require(is_two or resource == "CPU", f"{options} is not two of {resource}")
    for name in platform.ray_noset_envvars():
        _require_text("ray_noset_envvars", name, "RAY_EXPERIMENTAL_NOSET_[A-Z0-9_]+")
    for name, value in platform.rollout_env_vars().items():
        _require_text(f"rollout_env_vars[{name!r}]", value, ".*")


def _housekeeping(platform: Any) -> None:
    platform.manual_seed(0)
    platform.manual_seed_all(0)
    platform.set_allocator_settings("expandable_segments:False")
    platform.empty_cache()
    platform.get_collective_module()
    platform.cudart()


def _profiler_hooks(platform: Any) -> None:
    activity = getattr(platform, "torch_profiler_activity", lambda: None)()
    keyword = getattr(platform, "torch_profiler_content_name", lambda: None)()
    _require((activity is None) == (keyword is None), "verl ignores one of the two without the other")
    if activity is not None:
        _require(
            isinstance(activity, torch.profiler.ProfilerActivity), f"{activity!r} is no ProfilerActivity"
        )
        _require(keyword not in ("cuda", "cpu", "memory", "shapes", "stack"), f"{keyword} is verl's keyword")


def _profiling(platform: Any) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with mock.patch.dict(os.environ, VERL_PLATFORMS_TRACE_DIR=folder, VERL_PLATFORMS_TRACE_CONTENTS=""):
            # verl repeats both.
            try:
                platform.profiler_start()
                platform.profiler_start()
                with platform.nvtx_range("contract"):
                    torch.ones(1)
            finally:
                platform.profiler_stop()
            platform.profiler_stop()
        if type(platform).profiler_start is VendorPlatform.profiler_start:
            _require(list(Path(folder).iterdir()), "profiler_start and profiler_stop wrote no trace")


def _engines(platform: Any) -> None:
    key = {"VERL_ENGINE_DEVICE": platform.device_name, "VERL_ENGINE_VENDOR": platform.vendor_name}
    with mock.patch.dict(os.environ, key):
        engines = resolve_engines()
    lacking = [" ".join(use) for use, engine in engines.items() if isinstance(engine, Exception)]
    _require(not lacking, f"verl finds none for {', '.join(lacking)}")


def _device(platform: Any) -> None:
    if not platform.is_available():
        return
    needed = _RUNTIME_FUNCTIONS.split() + (["ipc_collect"] if platform.is_ipc_supported() else [])
    lacking = [name for name in needed if not hasattr(platform.device_module, name)]
    _require(not lacking, f"device_module lacks {', '.join(lacking)}, which verl calls")
    # A process has one CPU device, and one TPU chip.
    if platform.device_name in ("cpu", "tpu"):
        return
    first, last = platform.current_device(), platform.device_count() - 1
    platform.set_device(last)
    try:
        _require(platform.current_device() == last, f"set_device({last}) does not change current_device")
        platform.synchronize()
        platform.synchronize(last)
    finally:
        platform.set_device(first)


_CHECKS: list[Callable[[Any], None]] = [
    _names,
    _availability,
    _capability,
    _ray,
    _housekeeping,
    _profiler_hooks,
    _profiling,
    _engines,
    _device,
]
