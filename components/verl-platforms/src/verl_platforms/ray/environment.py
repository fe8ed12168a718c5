"""Passes the driver's settings on to Ray's workers, which on an existing cluster inherit none of them."""

import functools
import json
import os
from typing import Any

from verl.plugin.platform import get_platform

from verl_platforms import settings
from verl_platforms.base import VendorPlatform

# Not FLAGCX_, whose variables name a node's own paths and NICs.
_PREFIXES = (
    "ROLLOUT_FLAGGEMS_",
    "TE_FL_",
    "TRAINING_FL",
    "USE_FLAGCX",
    "USE_FLAGGEMS",
    "VERL_ENGINE_",
    "VERL_PLATFORM",
    "VERL_USE_EXTERNAL_",
    "VLLM_FL_",
)


def platform_settings() -> dict[str, str]:
    """Nothing, where verl uses nothing of ours."""
    if not isinstance(get_platform(), VendorPlatform) and settings.text("VERL_ENGINE_VENDOR") != "flagos":
        return {}
    return {name: value for name, value in os.environ.items() if name.startswith(_PREFIXES)}


def adapt_job(module: Any) -> None:
    original = module.get_ppo_ray_runtime_env

    @functools.wraps(original)
    def with_settings(*args: Any, **kwargs: Any) -> Any:
        runtime_env = original(*args, **kwargs)
        # Ray refuses a variable that both `ray job submit` and the driver give.
        job = json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}"))
        submitted = (job.get("runtime_env") or {}).get("env_vars") or {}
        for name, value in platform_settings().items():
            if name not in submitted:
                runtime_env["env_vars"].setdefault(name, value)
        return runtime_env

    module.get_ppo_ray_runtime_env = with_settings
