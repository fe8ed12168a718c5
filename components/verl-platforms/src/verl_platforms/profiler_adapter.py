"""Makes a verl that lacks the two profiler hooks act on them.

The hooks are a platform's `torch_profiler_activity` and `torch_profiler_content_name`, which verl 0.9.1 does
not call. If `contents` is empty or has that name, the platform's activity is traced in place of CUDA's.

verl's own functions still do all the work. The platform is looked up when they are called, because asking
for it any sooner would fix it.
"""

import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch
from verl.plugin.platform import PlatformBase, get_platform

from verl_platforms.after_import import after_import
from verl_platforms.log import warn


def verl_calls_hooks() -> bool:
    return hasattr(PlatformBase, "torch_profiler_activity")


def hooks_of(platform: Any) -> tuple[Any, str] | None:
    """The platform's activity and keyword, if it gives both."""
    activity = getattr(platform, "torch_profiler_activity", lambda: None)()
    keyword = getattr(platform, "torch_profiler_content_name", lambda: None)()
    return None if activity is None or keyword is None else (activity, keyword)


def install() -> None:
    if not verl_calls_hooks():
        after_import("verl.utils.profiler.config", "adapt verl's profiler settings", _adapt_validation)
        after_import("verl.utils.profiler.torch_profile", "adapt verl's torch profiler", _adapt_activities)


def _step_aside(finding: str) -> None:
    if hooks_of(get_platform()):
        warn(
            f"this verl is not recognised ({finding}), so its torch profiler may miss the device; "
            "the nsys profiler tool still gives a trace"
        )


def _adapt_validation(module: ModuleType) -> None:
    config_class: Any = getattr(module, "TorchProfilerToolConfig", None)
    validate = getattr(config_class, "__post_init__", None)
    if validate is None or "contents" not in getattr(config_class, "__dataclass_fields__", ()):
        _step_aside("no TorchProfilerToolConfig validates `contents`")
        return

    @functools.wraps(validate)
    def validate_all_but_the_keyword(config: Any) -> None:
        contents = config.contents
        hooks = hooks_of(get_platform()) if contents and isinstance(contents, list) else None
        # The class forbids assignment.
        if hooks:
            vars(config)["contents"] = [word for word in contents if word != hooks[1]]
        try:
            validate(config)
        finally:
            if hooks:
                vars(config)["contents"] = contents

    config_class.__post_init__ = validate_all_but_the_keyword


def _adapt_activities(module: Any) -> None:
    build = getattr(module, "get_torch_profiler", None)
    if build is None or "contents" not in inspect.signature(build).parameters:
        _step_aside("no get_torch_profiler takes `contents`")
        return

    @functools.wraps(build)
    def build_for_the_platform(*args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(build).bind(*args, **kwargs)
        contents = list(call.arguments.get("contents") or [])
        hooks = hooks_of(get_platform())
        if hooks is None or (contents and hooks[1] not in contents):
            return build(*args, **kwargs)
        activity, keyword = hooks
        if keyword != "cuda" and "cuda" in contents:
            warn(
                f'profiler contents name both "{keyword}" and "cuda"; torch traces one, so "cuda" is ignored'
            )
        call.arguments["contents"] = ["cuda" if word == keyword else word for word in contents]
        return _with_cuda_replaced(activity, lambda: build(*call.args, **call.kwargs))

    module.get_torch_profiler = build_for_the_platform


def _with_cuda_replaced(activity: Any, build: Callable[[], Any]) -> Any:
    """torch picks the device in the profiler's constructor, so changing the result would come too late."""
    cuda, profile_class = torch.profiler.ProfilerActivity.CUDA, torch.profiler.profile
    replaced = False

    def construct(**options: Any) -> Any:
        nonlocal replaced
        if cuda in (options.get("activities") or ()):
            options["activities"] = [activity if each == cuda else each for each in options["activities"]]
            replaced = True
        return profile_class(**options)

    torch.profiler.profile = construct
    try:
        profile = build()
    finally:
        torch.profiler.profile = profile_class
    if not replaced:
        _step_aside("get_torch_profiler did not give torch.profiler.profile the CUDA activity")
    return profile
